"""Needless holds, corrections of reworded mail, and the list of all that was learned."""

import json
import time

import pytest
from typer.testing import CliRunner

from cases.errors import Refused
from cases.events import Happened
from cases.model import Mail, new_id, now
from cases.storage import keys
from cases.storage.examples import Example, Examples
from cases.storage.lessons import Gist, Lesson, Lessons
from cases.storage.reviewers import Reviewers
from desk import learned, teaching
from desk.cli import build_app
from desk.commands import examples as commands
from desk.unlearning import call_needless, may_be_needless
from desk.web.app import create_app
from judgement.holds.rules import Message, OwnRules
from judgement.intent import Classifier, classifier, training
from judgement.intent.model_cache import shipped_model
from judgement.verdict import judge
from tests.desk.web.test_web import PASSWORD, hidden_fields, log_in
from tests.support.basics import make_mail
from worker.upkeep.backup import back_up, restore
from worker.upkeep.forgetting import forget
from worker.upkeep.housekeeping import keep_house

MAYA = "maya@customer.example"
HARMLESS = "What do you recommend to prevent data loss when I move to a new laptop?"
REWORDED = "I'm switching to a new laptop. How do I avoid data loss?"
MERGE, COMBINE = "How do we merge two workspaces into one?", "We have two workspaces and want to combine them. How?"
SHOUTED = "URGENT: emoji picker broken, need a fix immediately."


def holds(office, text, own=None):
    return judge(Message("", text), Classifier(office.redis), own or OwnRules()).final_holds


def held(office, text, own=None):
    case = office.store.add(Mail(key=new_id(), sender=MAYA, text=text), b"")
    return office.store.update(case.id, lambda case: case.holds.update(holds(office, text, own)))


def needless(office, case, hold=""):
    return call_needless(office.store, office.settings, case, "ann", hold)


@pytest.fixture
def lagging(monkeypatch):
    """As on a worker while another trains."""
    model = shipped_model()
    monkeypatch.setattr(classifier, "current_model", lambda *_, **__: model)
    monkeypatch.setattr(training, "train", lambda *_: pytest.fail("somebody waited for training"))


def test_the_button_teaches_the_workers_and_leaves_the_case_waiting(office):
    case = office.handle(make_mail(("New laptop", HARMLESS)))
    Reviewers(office.redis).add("ann", PASSWORD)
    log_in(ann := create_app(office.store, office.settings).test_client())
    page, address = ann.get(f"/cases/{case.id}"), f"/cases/{case.id}/needless"
    assert "Needless: data loss" in page.text
    form = hidden_fields(page) | {"hold": "data_loss"}
    for wrong, status in (({"csrf_token": ""}, 403), ({"mail": "older"}, 409), ({"hold": "legal"}, 409)):
        assert ann.post(address, data=form | wrong).status_code == status
    assert "Called needless: data loss" in ann.post(address, data=form, follow_redirects=True).text
    ann.post(address, data=form)
    after = office.settle(case)
    assert (after.status, after.holds, after.revision) == ("parked", case.holds, case.revision)
    assert [(e.by, e.hold) for e in after.events if e.kind == Happened.NEEDLESS] == [("ann", "data_loss")]
    assert "data_loss" not in office.handle(make_mail(("New laptop", REWORDED), "bo@x.example")).holds


def test_only_a_rewording_is_held_less_and_only_until_the_example_is_removed(office):
    needless(office, held(office, HARMLESS))
    assert holds(office, REWORDED) == {}
    for text in (
        "I suffered data loss when I moved to a new laptop, and nothing is left.",
        f"{HARMLESS} All of our customer records are gone.",
        "Does your firewall offer data loss prevention?",
    ):
        assert "data_loss" in holds(office, text)
    assert "own_rule" in holds(office, REWORDED, OwnRules(phrases=("laptop",)))
    learned.remove(office.redis, [learned.listed(office.redis)[0].id[:6]])
    assert "data_loss" in holds(office, REWORDED)


def test_no_button_is_offered_for_a_precise_hold(office):
    case = held(office, "I am furious. I want a refund.")
    assert "money" in case.holds and {"money", "upset"} & {*may_be_needless(case)} == {"upset"}


def test_urgency_and_doubt_can_be_unlearned(office):
    pin = "I entered a wrong PIN and now I'm locked out. When can I retry?"
    for text, hold in ((SHOUTED, "urgent"), (pin, "unsure")):
        needless(office, held(office, text), hold)
        assert hold not in holds(office, text)
    assert "urgent" not in holds(office, "The emoji picker doesn't work, this is an emergency, fix it now!")
    assert "urgent" in holds(office, f"{SHOUTED} Also, it is urgent that our staff can get to work right now!")


@pytest.mark.parametrize(
    ("text", "hold", "remedy"),
    [
        ("I want a refund.", "money", "precise rule"),
        ("My account was hacked.", "security", "precise rule"),
        ("My lawyer will write.", "legal", "precise rule"),
        ("The charger caught fire.", "safety", "precise rule"),
        ("My account was hacked.", "urgent", "follows from security"),
        ("How do I book an audit?", "own_rule", "hold_phrases"),
        ("You billed me two times this month.", "billing", "triage correct"),
        ("wibble frob znork", "unsure", "triage correct"),
        (HARMLESS, "press", "Its holds are"),
    ],
)
def test_what_cannot_be_unlearned_is_refused_with_the_remedy(office, text, hold, remedy):
    with pytest.raises(Refused, match=remedy):
        needless(office, held(office, text, OwnRules(phrases=("audit",))), hold)
    assert learned.listed(office.redis) == []


def test_a_correction_holds_for_rewordings_at_once_and_lifts_no_precise_hold(office, lagging):
    teaching.correct(office.store, held(office, MERGE), "ann", "complex", "high")
    assert holds(office, COMBINE).keys() == {"complex", "urgent"}
    assert holds(office, "How do I rename a workspace?") == {}
    teaching.correct(office.store, held(office, "My account was hacked."), "ann", "question", "low")
    assert {"security", "urgent"} <= holds(office, "My account has been hacked.").keys()


def test_one_customers_corrections_are_outvoted(office, lagging):
    theirs = [Example("", f"{COMBINE} {end}", "feature", sender=MAYA) for end in ("Tell me.", "Say.", "Quick.")]
    others = [MERGE, "Can two workspaces be merged?"]
    Examples(office.redis).add(theirs + [Example("", text, "complex", sender=f"{len(text)}@x") for text in others])
    assert Classifier(office.redis).judge("", COMBINE).intent == "complex"


@pytest.fixture
def taught(office):
    needless(office, held(office, HARMLESS), "data_loss")
    teaching.correct(office.store, held(office, MERGE), "ann", "complex")
    gist = Gist(vector=b"", terms=b"", voter="")
    lesson = Lesson(id="abc1", origin="past", at=now(), subject="Laptop", body="Which?", sender=MAYA, gist=gist)
    Lessons(office.redis).put([lesson])
    undated = {"subject": "", "body": "Old", "intent": "bug", "urgency": None, "sender": "di@x.example"}
    office.redis.hset(keys.EXAMPLES, Example(**undated).key, json.dumps(undated))


def test_every_kind_is_listed_and_removed(office, taught, monkeypatch):
    monkeypatch.setattr(commands, "load_settings", lambda: office.settings)
    app = build_app()

    def run(*words):
        printed = CliRunner().invoke(app, ["examples", *words, "--json"], catch_exceptions=False).stdout
        return [json.loads(line) for line in printed.splitlines()]

    rows = run()
    assert sorted(row["kind"] for row in rows) == ["intent", "intent", "lesson", "needless"]
    assert (rows[-1]["body"], rows[-1]["at"]) == ("Old", None)
    assert {row["kind"] for row in run("--search", "LAPTOP")} == {"lesson", "needless"}
    assert len(run("--kind", "intent")) == 2 and run("--limit", "1") == rows[:1]
    assert "There are more" in CliRunner().invoke(app, ["examples", "--limit", "3"]).stdout
    with pytest.raises(Refused, match="nothing was removed"):
        run("remove", "abc1", "zz")
    assert len(run("remove", *(row["id"][:8] for row in rows))) == 4 and run() == []


def test_forget_erases_every_kind(office, taught):
    assert forget(office.redis, office.settings, MAYA).examples == 3
    assert [each.body for each in learned.listed(office.redis)] == ["Old"]


def test_a_backup_restores_every_kind_with_its_date(office, taught, lagging, tmp_path):
    before = learned.listed(office.redis)
    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    restore(office.redis, tmp_path / "backup")
    assert learned.listed(office.redis) == before
    assert "data_loss" not in holds(office, REWORDED) and "complex" in holds(office, COMBINE)


def test_retention_spares_only_what_has_no_date_and_the_model_is_trained_ahead(office, taught, monkeypatch):
    office.restart(retention_days=1)
    later = time.time() + 2 * 86_400
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: later)
        keep_house(office.redis, office.settings)
    assert [each.body for each in learned.listed(office.redis)] == ["Old"]
    assert office.redis.hget(keys.EXAMPLES_MODEL, "version").decode() == Examples(office.redis).version()
