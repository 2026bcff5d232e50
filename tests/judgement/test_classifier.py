import json
import subprocess
import sys
from typing import get_args

import pytest

from cases.model import Intent, Mail, Urgency
from cases.storage import keys
from cases.storage.examples import Example, Examples
from cases.storage.store import CaseStore
from desk import teaching
from judgement.intent import Classifier, model_cache, training
from judgement.intent.features import gist
from judgement.intent.shipped import shipped_examples
from judgement.saved import unpacked

JARGON = [
    Example("", f"{start} the zorblat {end}", "billing")
    for start in ("Please look at", "About", "We saw", "I noticed")
    for end in ("for March", "on our account", "again")
]


@pytest.fixture
def redis(redis_server):
    return redis_server.client


@pytest.fixture
def no_training(monkeypatch):
    return lambda: monkeypatch.setattr(training, "train", lambda *_: pytest.fail("trained again"))


@pytest.mark.parametrize(
    ("body", "intent"),
    [
        ("Hi,\n\nHow can I change the name of my workspace?\n\nThanks,\nMaya", "question"),
        ("The editor crashes whenever I paste a table.", "bug"),
        ("You billed me two times this month and I want one refunded.", "billing"),
        ("It would be great if you added a calendar view.", "feature"),
    ],
)
def test_plain_mail_is_judged_surely(body, intent):
    judged = Classifier(None).judge("", body)
    assert (judged.intent, judged.sure) == (intent, True)
    assert judged.urgency in ("low", "medium")
    assert judged.confidence == max(judged.probabilities.values())
    assert sum(judged.probabilities.values()) == pytest.approx(1, abs=1e-5)


def test_an_outage_is_pressing():
    judged = Classifier(None).judge("Down", "Production is offline and none of our staff can work. Urgent!")
    assert judged.urgency in ("high", "critical")


@pytest.mark.parametrize("body", ["", " \n", "test test", "wibble frob znork", "🙂", "\ud800", "How do I grow leeks?"])
def test_mail_that_asks_support_nothing_is_unsure(body):
    assert not Classifier(None).judge("", body).sure


def test_a_huge_mail_is_judged_by_its_start():
    assert Classifier(None).judge("Crash", "The app crashes when I save. " * 200_000).intent == "bug"


def test_greeting_and_signature_are_left_out_but_a_late_question_is_not():
    assert gist("Re: Export", "Hi team,\nIt fails.\n\nBest regards,\nAl\nAcme Ltd") == "Export\nIt fails."
    assert "Where" in gist("", "Got it.\nThanks\nWhere is the export?")


def test_the_shipped_examples_have_every_label():
    examples = shipped_examples().values()
    assert {e.intent for e in examples} == set(get_args(Intent))
    assert {e.urgency for e in examples} == set(get_args(Urgency))


def test_a_running_classifier_notices_what_is_learned_and_generalises(redis):
    classifier, mail = Classifier(redis), ("", "Could you check the zorblat for April")
    assert classifier.judge(*mail) == Classifier(None).judge(*mail)
    assert classifier.judge(*mail).intent != "billing"
    Examples(redis).add(JARGON)
    assert classifier.judge(*mail).intent == "billing"
    assert [example in JARGON for example in classifier.nearest(*mail, 3)] == [True] * 3


def test_the_later_label_wins_and_a_repeat_changes_nothing(redis):
    examples = Examples(redis)
    assert examples.add([Example("A", "b  c", "bug", "high"), Example("a", "B c", "feature")]) == 1
    version = examples.version()
    assert examples.add([Example("a", "B c", "feature")]) == 0
    assert (examples.all(), examples.version()) == ([Example("a", "B c", "feature", "high")], version)


def test_the_model_does_not_depend_on_the_order_of_learning(redis):
    teaching.learn(redis, JARGON)
    at_once = model_cache.current_model(redis).weights
    redis.flushall()
    teaching.learn(redis, JARGON[:5:-1])
    teaching.learn(redis, JARGON[:6])
    assert (model_cache.current_model(redis).weights == at_once).all()


def test_another_process_judges_alike_without_training(redis_server, redis):
    teaching.learn(redis, JARGON)
    script = (
        "import sys, redis; from judgement.intent import Classifier;"
        "print(Classifier(redis.Redis.from_url(sys.argv[1])).judge('', 'A zorblat?'), 'scipy' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, redis_server.url], text=True)
    assert printed.strip() == f"{Classifier(redis).judge('', 'A zorblat?')} False"


def test_mail_does_not_wait_while_another_process_trains(redis, no_training):
    Classifier(None).prepare()
    Examples(redis).add(JARGON)
    redis.set(keys.EXAMPLES_TRAINING, "elsewhere")
    no_training()
    assert Classifier(redis).judge("", JARGON[0].body).intent == "billing"


def test_a_damaged_model_is_trained_again(redis):
    teaching.learn(redis, JARGON)
    redis.hset(keys.EXAMPLES_MODEL, "arrays", redis.hget(keys.EXAMPLES_MODEL, "arrays")[:1000])
    model_cache._current.clear()
    assert Classifier(redis).judge("", "The zorblat for May").intent == "billing"
    assert unpacked(redis.hget(keys.EXAMPLES_MODEL, "arrays"))


def test_erasing_a_person_removes_their_mail_and_the_model(redis):
    teaching.learn(redis, [Example("", "My zorblat", "bug", sender="Maya@customer.example"), JARGON[0]])
    assert Examples(redis).erase("maya@customer.example") == 1
    assert (Examples(redis).all(), redis.exists(keys.EXAMPLES_MODEL)) == ([JARGON[0]], 0)
    assert all(example.body != "My zorblat" for example in Classifier(redis).nearest("", "My zorblat", 5))


def test_correct_relabels_the_case_and_the_same_mail_next_time(office, redis, triage):
    mail = Mail(key="k", sender="maya@customer.example", subject="Password", text="How do I reset my password?")
    case = CaseStore(redis).add(mail, b"")
    assert triage.json("correct", case.id, "--intent", "complex", "--urgency", "high")[0]["intent"] == "complex"
    case = CaseStore(redis).get(case.id)
    assert (case.corrected, case.urgency, case.events[-1].kind) == (True, "high", "corrected")
    assert case.events[-1].by != "triage"
    judged = Classifier(redis).judge(mail.subject, mail.text)
    assert (judged.intent, judged.urgency, judged.sure) == ("complex", "high", True)
    assert Examples(redis).all()[0].sender == mail.sender
    assert triage("correct", case.id, "--intent", "spam").returncode == 2


def test_learn_takes_a_whole_file_or_nothing(office, redis, triage, tmp_path):
    file = tmp_path / "mail.csv"
    file.write_text("Subject;Body;Intent\nZorblat;It is late;Billing\nHm;What now;praise\n")
    result = triage("learn", file)
    assert (result.returncode, "line 3" in result.stderr, Examples(redis).all()) == (2, True, [])
    file.write_text("Subject;Body;Intent\nZorblat;It is late;Billing\n")
    assert triage.json("learn", file) == [{"rows": 1, "learned": 1, "intents": {"billing": 1}}]


def test_learn_needs_no_daemon_and_no_mailbox(triage, tmp_path):
    triage.values = {"home": tmp_path / "home"}
    (file := tmp_path / "mail.jsonl").write_text(json.dumps({"body": "The zorblat", "intent": "bug"}))
    assert [triage.json("learn", file)[0]["learned"] for _ in range(2)] == [1, 0]


@pytest.mark.parametrize("text", ["body,intent\nIt broke,bug", '{"body": "It broke", "intent": "bug"}'])
def test_a_file_may_keep_the_fence_that_it_was_pasted_with(text, tmp_path):
    (file := tmp_path / "mail.txt").write_text(f"```text\n{text}\n```\n")
    assert teaching.read_examples(file) == [Example("", "It broke", "bug")]
