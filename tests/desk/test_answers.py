"""Saved answers: searched beside the articles, proposed from the team's replies, and used only once approved."""

import json

import pytest
from typer.testing import CliRunner

from cases.errors import Refused, SettingsError
from cases.events import Happened
from cases.model import now
from cases.storage.lessons import Gist, Lesson, Lessons
from cases.storage.reviewers import Reviewers
from desk.answers import AnswerDesk
from desk.commands import answers as command
from desk.web.app import create_app
from judgement.learned.teaching import lesson_id
from judgement.proposals.reusing import as_question, marked
from tests.desk.web.test_web import PASSWORD, hidden_fields, log_in
from tests.support.basics import QUESTION, make_mail
from tests.support.stored_data import keys_holding
from tests.worker.learning.test_daily import teach
from worker.setup.services import open_docs
from worker.upkeep.backup import back_up, restore
from worker.upkeep.forgetting import forget

TEXT = "We do not sell gift vouchers ourselves.\n\nYour own till can issue them, and you note the code on the booking."
VOUCHERS = {"title": "Gift vouchers", "text": TEXT, "questions": ["Can I sell gift vouchers to my clients?"]}
ASKED = ("Gift vouchers", "Is there a way to sell gift vouchers to our clients?")
READER = "Card readers ship from our warehouse within five working days, and the courier sends a tracking code."


@pytest.fixture
def desk(office):
    return AnswerDesk(office.store, office.settings)


def told(office, names, text=READER, **fields):
    Lessons(office.redis).put(
        Lesson(
            id=lesson_id(name, text, str(number)),
            origin="past",
            at=now(),
            subject="Card reader",
            body=f"When does the {name.lower()}ish card reader arrive?",
            answer=f"Hi {name},\n\n{text.format(name=name, n=number)}\n\nBest regards,\nBo\nFernleaf support",
            sender=(sender := f"{name.lower()}@customer.example"),
            gist=Gist(vector=b"", terms=b"", voter=lesson_id(sender)),
            **fields,
        )
        for number, name in enumerate(names, 1)
    )


@pytest.mark.parametrize("settings", [{}, {"docs": None}, {"model_profile": "capable"}])
def test_a_draft_is_the_whole_answer_and_needs_no_model(office, desk, settings):
    office.restart(**settings)
    answer = desk.add(VOUCHERS | {"text": f"Hello,\n{TEXT}\nKind regards,\nBo"}, "ann")
    case = office.waiting_for_draft(make_mail(ASKED))
    assert case.status == "sent" and case.sources[0].article == case.suggestions[0].article == answer.name
    assert case.draft.partition("\n\n")[2] == f"{TEXT}\n\n{office.settings.signature}"


@pytest.mark.parametrize("question", ["How do I refund a gift voucher?", "Can I sell products to my clients?"])
def test_another_question_on_its_subject_is_not_answered_unseen(office, desk, question):
    desk.add(VOUCHERS, "ann")
    assert not office.services.docs.search(f"\n{question}").strong


def test_replies_in_its_words_teach_where_it_fits(office, desk):
    answer, mail = desk.add(VOUCHERS, "ann"), ("Christmas", "A regular wants to treat her sister to a massage. How?")
    assert not office.services.docs.search("\n".join(mail)).answerable
    teach(office, mail, f"Hi,\n\n{TEXT}", "abcdef")
    found = office.services.docs.search("\n".join(mail))
    assert found.answerable and found.sources[0].article == answer.name


def test_every_worker_follows_changes_and_leaves_other_mail_alone(office, desk):
    docs, asked = office.services.docs, "\n".join(ASKED)
    before = docs.search("\n".join(QUESTION))
    answer = desk.add(VOUCHERS, "ann")
    assert not open_docs(office.settings).search(asked).answerable  # it shares the index file, but not Redis
    assert docs.search(asked).sections == (TEXT,)
    assert docs.search("\n".join(QUESTION)).confidence == pytest.approx(before.confidence, abs=0.02)
    assert docs.basis_of(f"Hi Jo, sorry! {TEXT} https://help.fernleaf.example/invoices").articles == [answer.name]
    desk.edit(answer.name, {"text": "Gift vouchers are under Sales."}, "bo")
    assert docs.search(asked).sections == ("Gift vouchers are under Sales.",)
    with pytest.raises(Refused, match="bo changed"):
        desk.edit(answer.id, {"title": "Vouchers"}, "ann", answer.revision)
    desk.set_retired(answer.id, True, "ann")
    assert not docs.search(asked).answerable


def test_it_goes_before_an_article_that_says_the_same_and_costs_no_confidence(office, desk):
    before = office.services.docs.search(asked := "\n".join(QUESTION))
    answer = desk.add({"title": "Exporting bookings", "text": before.sections[0]}, "ann")
    found = office.services.docs.search(asked)
    assert [source.article for source in found.sources[:2]] == [answer.name, before.sources[0].article]
    assert found.strong and found.confidence > before.confidence - 0.03


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"text": " \n"}, "no text"),
        ({"text": "a" * 4001}, "Shorten it to 4,000"),
        ({"title": "a" * 121}, "Shorten it to 120"),
        ({"questions": list(map(str, range(21)))}, "21 questions"),
    ],
)
def test_limits(desk, change, complaint):
    with pytest.raises(SettingsError, match=complaint):
        desk.add(VOUCHERS | change, "ann")


def test_a_proposal_needs_several_customers_and_no_article(office, desk):
    told(office, ["Zoe", "Zoe", "Zoe", "Kai"])
    told(office, ["Al", "Ed", "Jo"], TEXT, articles=["invoices.md"])
    told(office, ["Al", "Ed", "Jo"], office.services.docs.search("\n".join(QUESTION)).sections[0])
    assert desk.proposals() == []
    told(office, ["Uma"], f"{READER} I have added a free month as an apology.")
    (proposal,) = desk.proposals()
    assert (proposal.text, proposal.customers) == (READER, 3)
    assert not office.services.docs.search("When does the card reader arrive?").answerable
    desk.dismiss(proposal.id)
    told(office, ["Al", "Ed", "Jo"], READER.replace("ship", "are shipped out"))
    assert desk.proposals() == []


def test_what_is_personal_is_marked_and_bars_approval(office, desk):
    told(office, ["Zoe", "Kai", "Xyla"], READER + " Order A-1000{n} for {name} costs £2{n} and leaves on {n} March.")
    (proposal,) = desk.proposals()
    assert not any(word in proposal.text for word in ("Zoe", "Kai", "Xyla", "1000", "£", "March", "Bo"))
    with pytest.raises(Refused, match=r"\[\[number\]\].*\[\[amount\]\], \[\[date\]\]"):
        desk.approve(proposal.id, {}, "ann")
    answer = desk.approve(proposal.id, {"text": "Card readers arrive in a week."}, "ann")
    assert answer.title == answer.text
    assert office.services.docs.search("When will my card reader come?").sources[0].article == answer.name
    assert desk.proposals() == []


def test_marks():
    text = "Ask Sarah Jones or zoe@x.example, Quist, at https://x.example/r?t=1 or https://x.example/123456."
    assert marked(text, ["Zoe Quist"]) == (
        "Ask [[name: Sarah Jones]] or [[email]], [[name]], at [[link: https://x.example/r?t=1]] or "
        "https://x.example/123456."
    )
    assert (
        as_question("Re: Order #4711", "Hi,\nMy name is Sarah and it is late.") == "Order : My name is and it is late."
    )


def test_forget_and_backup_cover_them(office, desk, tmp_path):
    told(office, ["Zoe", "Kai", "Uma", "Ed", "Al"])
    assert "edish" in str(desk.proposals())
    forget(office.redis, office.settings, "ed@customer.example")
    assert "edish" not in str(desk.proposals())
    answer = desk.approve(desk.proposals()[0].id, {}, "ann")
    desk.add({"text": "Write to zoe@customer.example about that."}, "ann")
    forget(office.redis, office.settings, "zoe@customer.example")
    assert not keys_holding(office.redis, "zoe")
    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    restore(office.redis, tmp_path / "backup")
    assert [(kept.id, len(kept.questions)) for kept in desk.answers.listed()] == [(answer.id, 3)]


def test_the_command(office, monkeypatch):
    monkeypatch.setattr(command, "load_settings", lambda: office.settings)

    def run(*arguments, **options):
        return CliRunner().invoke(command.app, arguments, catch_exceptions=False, **options).output

    id_ = json.loads(run("add", "--file", "-", "--title", "[red]A\x1b[2J", "--json", input=TEXT))["id"]
    assert "[red]A[2J" in run() and "Why?" in run("edit", id_, "--question", "Why?") and "till" in run("show", id_)
    assert "retired" in run("retire", id_) and run("--json") == "" and id_ in run("--all")
    told(office, ["Zoe", "Kai", "Uma"])
    assert "told to 3 customers" in run("proposals")
    assert "warehouse" in run("approve", json.loads(run("proposals", "--json"))["id"])
    case = office.handle(make_mail(ASKED))
    with pytest.raises(Refused, match="No person has replied"):
        run("save", case.id)
    office.settle(office.reviewer().reply(case, f"Hello,\n\n{TEXT}\n\nCheers\nAnn"))
    assert json.loads(run("save", case.id, "--json"))["text"] == TEXT


def test_the_page_saves_the_reply_that_was_just_written(office, desk):
    Reviewers(office.redis).add("ann", PASSWORD)
    log_in(ann := create_app(office.store, office.settings).test_client())
    case = office.handle(make_mail(ASKED))
    address = f"/cases/{case.id}/answer"
    assert address not in ann.get(f"/cases/{case.id}").text
    office.reviewer().reply(case, f"Hi,\n\n{TEXT} It costs £5.")
    assert address in ann.get(f"/cases/{case.id}").text and address in ann.get(f"/?after={case.id}").text
    form = ann.get(address)
    assert "[[amount: £5]]" in form.text and ASKED[1] in form.text
    refused = ann.post(address, data=hidden_fields(form) | {"text": "Mine: [[amount: £5]]"})
    assert refused.status_code == 409 and "Mine: " in refused.text
    page = ann.post(address, data=hidden_fields(form) | {"text": "<b>No</b>."}, follow_redirects=True)
    assert "&lt;b&gt;No" in page.text and "<b>" not in page.text
    assert Happened.SAVED_ANSWER in [event.kind for event in office.settle(case).events]
    assert office.store.get(case.id).status == "sent"
    address = f"/answers/{desk.answers.listed()[0].id}"
    fields = hidden_fields(ann.get(address)) | {"text": TEXT}
    assert [ann.post(address, data=fields).status_code for _ in range(2)] == [303, 409]
    assert ann.post(f"{address}/retire", data=fields).status_code == 303 and desk.answers.listed() == []
