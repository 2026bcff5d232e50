"""What the team does with a case is learned with no extra click, and moves the search for similar mail only."""

import shutil
import time

import pytest

from backends.knowledge.citing import Catalogue, article_names, link_names
from cases.conversation import add_colleagues_reply
from cases.model import Reply, now
from cases.storage.lessons import Lessons
from embedded import sample
from judgement.learned.teaching import Exchange, lesson_from
from tests.support.basics import QUESTION, make_mail
from tests.support.stored_data import keys_holding
from worker.setup.services import open_docs
from worker.upkeep.backup import back_up, restore
from worker.upkeep.forgetting import forget
from worker.upkeep.housekeeping import keep_house

ACCOUNTANT = ("Year end", "Our accountant wants last year's figures for the tax return. Where do I get them?")
REWORDED = "Tax return\nMy accountant needs the figures from last year. How can I get those?"
EXPORT, LINK = "export-bookings.md", "See https://help.fernleaf.example/export-bookings#excel for that."


def learned(office):
    office.learn()
    lessons = Lessons(office.redis)
    return [(lesson.origin, lesson.articles) for lesson in lessons.each(lessons.ids())]


def teach(office, content, answer, senders):
    exchanges = [Exchange(*content, answer, now(), f"{sender}@customer.example") for sender in senders]
    Lessons(office.redis).put(lesson_from(exchange, office.services.docs) for exchange in exchanges)


def first(office, question=REWORDED):
    """As a worker on another machine sees it."""
    found = open_docs(office.settings, office.redis).search(question)
    return found.sources[0].article, found.strong


def test_an_automatic_reply_teaches_nothing(office):
    assert office.handle(make_mail(QUESTION)).status == "sent" and learned(office) == []


def test_each_kind_of_decision_is_a_lesson(office):
    office.restart(mode="review")
    ann, cases = office.reviewer(), [office.handle(make_mail(QUESTION, f"{n}@customer.example")) for n in range(4)]
    ann.approve(cases[0])
    ann.reply(cases[1], "Open Settings, choose Team and click Invite, then pick a role for your colleague.")
    ann.reject(cases[2])
    named = [cases[3].mail.message_id]
    reply = Reply(answers="", message_id="<1@team>", to=[], text=LINK, by="bo", references=named, state="sent")
    office.store.update(cases[3].id, lambda case: add_colleagues_reply(case, reply))
    office.settle()
    expected = [("approved", [EXPORT]), ("colleague", [EXPORT]), ("edited", ["invite-staff.md"]), ("rejected", [])]
    assert sorted(learned(office)) == sorted(learned(office)) == expected


def test_a_chosen_article_is_drafted_from_and_holds_for_reworded_mail(office):
    case = office.handle(make_mail(ACCOUNTANT))
    other = case.suggestions[1]
    case = office.settle(office.reviewer().redraft(case, "", article=other.article))
    assert case.status == "parked" and other.url in case.draft and "no_docs" not in case.holds
    assert learned(office) == [("chosen", [other.article])] and first(office) == (other.article, False)


def test_one_customers_lessons_send_nothing_unseen_and_leave_other_mail_alone(office):
    asked = "\n".join(QUESTION)
    before = office.services.docs.search("How can I add a colleague to my team?").confidence
    for number in range(5):
        teach(office, ACCOUNTANT, f"{LINK} {number}", ["eve"])
    teach(office, QUESTION, "https://help.fernleaf.example/reset-password", ["eve"])
    assert first(office, "\n".join(ACCOUNTANT)) == (EXPORT, False) and first(office, asked)[0] == EXPORT
    assert office.services.docs.search("How can I add a colleague to my team?").confidence == pytest.approx(
        before, abs=0.01
    )
    teach(office, ACCOUNTANT, LINK, "abcdef")
    assert first(office, "\n".join(ACCOUNTANT)) == (EXPORT, True)


def test_lessons_follow_a_renamed_article_and_are_harmless_once_it_is_gone(office, tmp_path):
    office.restart(docs=(docs := shutil.copytree(sample.DOCS, tmp_path / "docs")))
    teach(office, ACCOUNTANT, LINK, "abc")
    (docs / EXPORT).rename(docs / "csv.md")
    assert first(office)[0] == "csv.md"
    (docs / "csv.md").unlink()
    assert not office.services.docs.search(REWORDED).answerable


@pytest.mark.parametrize(
    ("link", "place"),
    [
        ("http://help.acme.example/hc/de/articles/360012345-Buchungen-exportieren#h_01", 0),
        ("https://old.acme-support.example/kb/Export-your-bookings.html?utm_source=mail", 0),
        ("www.acme.example/fr/billing/", 1),
        ("https://bank.example/billing", None),
        ("https://[broken", None),
    ],
)
def test_an_old_or_translated_link_leads_to_its_article(link, place):
    zendesk = "https://help.acme.example/hc/en-us/articles/360012345-Export-your-bookings"
    articles = [("a.md", "Exports", zendesk), ("b.md", "Billing", "https://docs.acme.example/en/billing")]
    assert Catalogue([article_names(*article) for article in articles]).place(link_names(link)) == place


def test_backup_forget_and_retention_cover_lessons(office, tmp_path, monkeypatch):
    teach(office, ACCOUNTANT, LINK, ["zoe", "bo"])
    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    assert office.services.docs.search(REWORDED).confidence < 0.2
    restore(office.redis, tmp_path / "backup")
    assert office.services.docs.search(REWORDED).confidence > 0.3
    assert forget(office.redis, office.settings, "zoe@customer.example").examples == 1
    assert not keys_holding(office.redis, "zoe@") and len(learned(office)) == 1
    office.restart(retention_days=1)
    later = time.time() + 2 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    keep_house(office.redis, office.settings)
    assert learned(office) == [] and office.services.docs.search(REWORDED).confidence < 0.2


def test_a_complaint_is_answered_from_the_article_with_which_the_team_answers_it(office):
    broken = ("Export is broken", "When I click Export CSV to export my bookings, I get an error and no file.")
    assert "maybe_bug" in office.handle(make_mail(broken)).holds
    teach(office, broken, LINK, "abcd")
    case = office.handle(make_mail(broken, "zoe@customer.example"))
    assert (case.status, case.ticket) == ("sent", None)


def test_a_rejection_does_not_make_the_runner_up_sure(office, tmp_path):
    office.restart(docs=(docs := shutil.copytree(sample.DOCS, tmp_path / "docs")))
    (docs / "sheets.md").write_text(
        "# Bookings in Google Sheets\n\nTo export bookings to a spreadsheet, connect Sheets."
    )
    office.restart(mode="review")
    case = office.settle(office.reviewer().reject(office.handle(make_mail(QUESTION))))
    assert learned(office) == [("rejected", [])]
    article, sure = first(office, "\n".join(QUESTION))
    assert article != case.sources[0].article and not sure
