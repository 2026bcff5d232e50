"""Every draft is kept with what became of it, and only the reasons that still apply are shown."""

import shutil

from cases.conversation import add_colleagues_reply
from cases.model import Reply
from desk import teaching, views
from embedded import sample
from tests.support.basics import BILLING, OUTAGE, QUESTION, UNDOCUMENTED, both_savers, make_mail


def fates(case):
    return [(draft.writer, draft.by, draft.outcome) for draft in case.drafts]


def follow_up(case, content):
    return make_mail(content, In_Reply_To=case.mail.message_id)


def test_an_automatic_reply_keeps_its_draft_with_its_sources_and_its_writer(office):
    case = office.handle(make_mail(QUESTION))
    (draft,) = views.details(case)["drafts"]
    assert (draft["outcome"], draft["model"], draft["text"]) == ("sent", office.settings.model, case.draft)
    assert [source["article"] for source in draft["sources"]] == ["export-bookings.md"]


def test_a_draft_outlasts_a_redraft_a_follow_up_and_an_edit(office):
    office.restart(mode="review")
    first = office.handle(make_mail(QUESTION))
    second = office.settle(office.reviewer().redraft(first, "Say that it takes a minute."))
    third = office.handle(follow_up(second, QUESTION))
    case = office.settle(office.reviewer().reply(third, "My own words."))
    ours = [("article", "triage", "redrafted"), ("model", "triage", "voided"), ("article", "triage", "edited")]
    assert fates(case) == [*ours, ("person", "ann", "sent")]
    assert [draft.text for draft in case.drafts] == [first.draft, second.draft, third.draft, "My own words."]
    assert case.drafts[2].instead == "My own words."
    assert [(event.draft, event.verdict) for event in case.events if event.verdict] == [(2, "edited")]


def test_in_shadow_mode_the_draft_stands_beside_the_colleagues_answer(office):
    office.restart(mode="shadow")
    parked = office.handle(make_mail(QUESTION))
    named = [parked.mail.message_id]
    reply = Reply(
        answers="", message_id="<1@team>", to=[], text="Use Reports.", by="bo", references=named, state="sent"
    )
    case = office.store.update(parked.id, lambda case: add_colleagues_reply(case, reply))
    assert [(d.text, d.outcome, d.instead) for d in case.drafts] == [(parked.draft, "answered_otherwise", reply.text)]
    assert [heading for heading, _ in views.earlier_drafts(case)] == [
        f"Draft by {office.settings.model}, answered otherwise"
    ]


def test_a_rejected_draft_is_kept(office):
    case = office.settle(office.reviewer().reject(office.handle(make_mail(BILLING))))
    assert [draft.outcome for draft in case.drafts] == ["rejected"]


@both_savers
def test_a_reason_that_no_longer_applies_is_not_shown_and_the_case_stays_held(office, tmp_path, smtp):
    office.restart(docs=shutil.copytree(sample.DOCS, tmp_path / "docs"))
    case = office.handle(make_mail(UNDOCUMENTED))
    assert list(case.holds) == ["no_docs"]
    (tmp_path / "docs/locks.md").write_text("# Pair smart locks\n\nTo pair the smart locks on your doors, open Doors.")
    case = office.settle(office.reviewer().redraft(case, "Be brief."))
    assert (case.status, list(case.holds), list(case.past_holds)) == ("parked", ["held_before"], ["no_docs"])
    case = office.handle(follow_up(case, UNDOCUMENTED))
    assert (case.status, list(case.holds), smtp.mails) == ("parked", ["held_before"], [])


def test_a_corrected_intent_does_not_freeze_the_urgency(office, monkeypatch):
    monkeypatch.setattr(teaching, "learn", lambda *_: 0)
    case = teaching.correct(office.store, office.handle(make_mail(UNDOCUMENTED)), "ann", "feature", "low")
    case = office.settle(office.reviewer().redraft(case, "Be brief."))
    assert (case.intent, case.urgency) == ("feature", "low")
    case = office.handle(follow_up(case, OUTAGE))
    assert case.intent == "feature" and case.urgency in ("high", "critical")
