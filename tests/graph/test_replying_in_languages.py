"""From an article that was found to the reply. What is found, and what is held, is tested elsewhere."""

import json
from dataclasses import replace

import pytest

from backends.knowledge import KnowledgeBase
from cases.evidence import Entry
from cases.model import Grounds
from cases.storage.evidence import add_entries
from cases.storage.receipts import note_receipts
from desk.autonomy_view import overview
from desk.frames import frame_for
from graph.nodes import classifying
from judgement.answering.voice import shipped
from mail.reading.parse import parse_mail
from tests.support.basics import BUG, QUESTION, make_mail, text_of
from worker.lines import Lines
from worker.setup.bugs import open_bugs
from worker.upkeep.fixed_notices import settle_notices, waiting_notices

GERMAN = "Öffnen Sie die Berichte und klicken Sie dann auf die Schaltfläche für den Export."
EXPORT = "export-bookings.md"


@pytest.fixture
def ask(office, monkeypatch):
    """An English question that nothing holds stands in for one in any language, so no further encoder is loaded."""
    search = KnowledgeBase.search

    def ask(language, article_in="en"):
        def found(*given, **more):
            result = search(*given, **more)
            source = result.sources[0].model_copy(update={"language": "de", "text": GERMAN})
            return replace(result, sources=[source], sections=(GERMAN,)) if article_in == "de" else result

        monkeypatch.setattr(KnowledgeBase, "search", found)
        monkeypatch.setattr(classifying, "_language", lambda *_: language)
        return office.handle(make_mail(QUESTION, f"Maya <maya{len(office.cases())}@customer.example>"))

    office.restart(languages="de")
    return ask


def test_a_small_model_is_spared_and_the_reply_says_that_the_article_is_english(ask, office, smtp, ollama):
    office.restart(tone="warm", texts={"de": {"signature": "Ihr Fernleaf-Team"}})
    assert ask("de").status == "sent" and ollama.requests == []
    paragraphs = text_of(smtp.mails[0]).strip().split("\r\n\r\n")
    assert paragraphs[:2] == ["Guten Tag Maya,", "Der folgende Hilfeartikel ist auf Englisch."]
    assert paragraphs[-2:] == ["Ihr Fernleaf-Team", shipped("de")["automatic_notice"]]
    assert '<html lang="de" dir="ltr">' in smtp.mails[0].get_body(("html",)).get_content()


def test_an_answer_that_quotes_a_translated_notice_is_known_for_one(office):
    mail = make_mail(("Frage", f"Und nun?\n\n> {shipped('de')['automatic_notice']}"))
    assert "wrote_back" in parse_mail(mail, office.settings.ours).holds


def test_an_article_in_the_customers_language_is_quoted_even_by_a_capable_model(ask, office, ollama):
    office.restart(model_profile="capable")
    case = ask("de", "de")
    assert (case.status, ollama.requests) == ("sent", []) and GERMAN in case.draft and "Englisch" not in case.draft


@pytest.mark.parametrize(
    ("language", "article_in", "reply", "called", "link_ends"),
    [("de", "en", GERMAN, "German", "(Englisch)"), ("en", "de", "Open the reports.", "English", "(German)")],
)
def test_a_translation_waits_for_a_person_who_is_told_why(
    ask, office, ollama, smtp, language, article_in, reply, called, link_ends
):
    office.restart(model_profile="capable")
    ollama.answer = lambda request: json.dumps({"reply": reply})
    case = ask(language, article_in)
    assert (list(case.faults), smtp.mails, len(ollama.requests)) == (["unchecked_language"], [], 1)
    assert "nothing has checked" in case.holds["draft_faults"] and f"reply in {called}." in ollama.prompts
    assert reply in case.draft and f"export-bookings {link_ends}" in case.draft


def test_a_translation_with_an_invented_number_gives_way_to_the_quotation(ask, office, ollama):
    office.restart(model_profile="capable")
    ollama.answer = lambda request: json.dumps({"reply": f"{GERMAN} Das kostet 99 Euro."})
    case = ask("de")
    assert len(ollama.requests) == 2 and "99" not in case.draft and "auf Englisch" in case.draft


def test_a_note_that_a_small_model_cannot_follow_is_said_to_be_so(ask, office, ollama):
    office.restart(mode="review")
    office.reviewer().redraft(case := ask("de"), "Shorter.")
    case = office.settle(case)
    assert ollama.requests == [] and "note was not followed" in case.holds["draft_faults"] and case.draft


def test_the_receipt_and_the_empty_frame_are_in_the_customers_language(ask, office, smtp):
    office.restart(mode="review", receipt=True, texts={"fr": {"receipt": ""}})
    note_receipts(office.redis, "main", on=True)
    case, _ = ask("de"), ask("fr")
    office.advancer.receipts.send_due(Lines(office.redis, office.waker, 2))
    assert [text_of(mail).strip() for mail in smtp.mails] == [shipped("de")["receipt"]]
    assert frame_for(case, office.settings) == f"Guten Tag Maya,\n\n\n\n{shipped('de')['signature']}"


def test_each_language_earns_for_itself_and_a_wrong_reply_withdraws_all(ask, office):
    def note(sign, count, topic):
        grounds = Grounds(topics=office.services.autonomy.versions([topic]))
        add_entries(office.redis, [Entry(sign=sign, grounds=grounds)] * count)

    def states():
        office.services.autonomy.keep_books()
        return {row["topic"]: row["state"] for row in overview(office.redis, office.settings).topics}

    office.restart(mode="earned", spot_check_share=0)
    note("approved", 47, EXPORT)
    note("approved", 5, f"{EXPORT} [de]")
    assert list((case := ask("de")).holds) == ["not_earned"]
    assert list(case.drafts[-1].grounds.topics) == [f"{EXPORT} [de]"]
    assert states() == {EXPORT: "earned", f"{EXPORT} [de]": "learning"}
    note("approved", 42, f"{EXPORT} [de]")
    assert ask("de").status == "sent"
    note("wrong", 1, EXPORT)
    assert set(states().values()) == {"withdrawn"}


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({}, "Das von Ihnen gemeldete Problem, BUG-1, ist jetzt behoben."),
        ({"fixed_notice": "We have now fixed the problem with {ticket}."}, "Die folgende Antwort ist auf Englisch."),
    ],
)
def test_a_reporter_is_thanked_and_told_of_the_fix_in_their_language(office, monkeypatch, own, said):
    office.restart(languages="de", **own)
    monkeypatch.setattr(classifying, "_language", lambda *_: "de")
    draft = office.handle(make_mail(BUG)).draft
    assert shipped("de")["bug_acknowledgement"] in draft and "Ihre Meldung hat die Nummer BUG-1." in draft
    (ledger := open_bugs(office.settings, office.redis)).close("BUG-1", "fixed")
    settle_notices(ledger, office.store, office.settings)
    (notice,) = waiting_notices(office.store)
    assert (notice.language, notice.draft.split("\n\n")[1]) == ("de", said)
