"""More than one reply to a mail, and what colleagues arrange about a case."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from cases.errors import Refused, SettingsError
from cases.model import Status
from cases.storage.evidence import entries_from
from cases.storage.snoozed import wake_snoozed
from desk.actions import Sending
from desk.moments import read_moment
from tests.support.basics import BILLING, make_mail

LOOKING = "We are looking into it."


def texts(smtp):
    return [mail.get_body(("plain",)).get_content().strip().replace("\r", "") for mail in smtp.mails]


@pytest.fixture
def case(office):
    """Parked, with a draft that only the mode holds."""
    office.restart(mode="review")
    return office.handle(make_mail(Message_ID="<first@customer.example>"))


def signs(office):
    return [entry.sign for entry in entries_from(office.redis, 0)]


def test_a_reply_can_keep_the_case_open_and_its_draft_is_still_there_to_approve(office, case, smtp):
    kept = office.settle(office.reviewer().reply(case, LOOKING, how=Sending(keep_open=True)))
    assert (kept.status, kept.draft, office.store.needing_person_ids()) == (Status.PARKED, case.draft, [case.id])
    with pytest.raises(Refused, match="at revision"):
        office.reviewer("bo").approve(case)
    with pytest.raises(Refused, match="already gone out"):
        office.reviewer().reply(kept, LOOKING)
    assert office.settle(office.reviewer().approve(kept)).status is Status.SENT
    assert texts(smtp) == [LOOKING, case.draft] and "not_approved" not in signs(office)


def test_a_resent_reply_still_keeps_the_case_open(office, case, smtp):
    smtp.at_data = ["cut"]
    in_doubt = office.settle(office.reviewer().reply(case, LOOKING, how=Sending(keep_open=True)))
    assert office.settle(office.reviewer().resolve(in_doubt, was_sent=False)).status is Status.PARKED


def test_a_closed_case_is_written_to_again_only_on_purpose_and_once(office, case, smtp):
    sent = office.settle(office.reviewer().approve(case))
    with pytest.raises(Refused, match="already sent"):
        office.reviewer().reply(sent, "One more thing.")
    assert office.settle(office.reviewer().reply(sent, "One more thing.", how=Sending(again=True))).status == "sent"
    with pytest.raises(Refused, match="at revision"):
        office.reviewer("bo").reply(sent, "And another.", how=Sending(again=True))
    assert texts(smtp) == [case.draft, "One more thing."]


def test_a_case_that_was_rejected_by_mistake_is_reopened_with_its_draft(office, case, smtp):
    reopened = office.reviewer().reopen(office.settle(office.reviewer().reject(case)))
    assert (office.settle(reopened).status, reopened.draft, smtp.mails) == (Status.PARKED, case.draft, [])
    office.settle(office.reviewer().approve(reopened))
    assert texts(smtp) == [case.draft]


def test_a_reply_that_is_taken_back_is_not_sent_and_earns_nothing(office, case, smtp):
    waiting = office.settle(office.reviewer().approve(case, how=Sending(undoable=True)))
    back = office.settle(office.reviewer().undo(waiting))
    assert (back.status, back.draft, smtp.mails, signs(office)) == (Status.PARKED, case.draft, [], [])
    office.restart(undo_seconds=0.001)
    office.reviewer().approve(back, how=Sending(undoable=True))
    time.sleep(office.settings.undo_seconds)
    sent = office.settle(back)
    assert (texts(smtp), signs(office).count("approved")) == ([case.draft], 1)
    with pytest.raises(Refused, match="too late"):
        office.reviewer().undo(sent)


def test_a_snooze_ends_at_its_time_or_when_the_customer_writes(office, case, monkeypatch):
    office.reviewer().snooze(case, datetime.now(UTC) + timedelta(hours=1))
    wake_snoozed(office.store)
    assert office.store.needing_person_ids() == []
    with monkeypatch.context() as later:
        in_an_hour = time.time() + 3601
        later.setattr(time, "time", lambda: in_an_hour)
        wake_snoozed(office.store)
    assert office.store.needing_person_ids() == [case.id]
    office.reviewer().snooze(case)
    office.receive(make_mail(BILLING, In_Reply_To="<first@customer.example>"))
    assert office.store.needing_person_ids() == [case.id]
    with pytest.raises(Refused):
        office.reviewer().snooze(office.settle(case), revision=case.revision)


def test_the_commands_assign_note_snooze_and_reply_and_a_note_is_never_sent(office, case, triage, smtp):
    assert triage.json("assign", case.id, "--to", "Bo")[0]["assignee"] == "Bo"
    assert triage("note", case.id, "She was rude on the phone.").returncode == 0
    assert triage.json("snooze", case.id, "--until", "2h")[0]["snoozed"]
    assert triage("reply", case.id, "--keep-open", "--file", "-", input=LOOKING).returncode == 0
    office.settle(office.reviewer().redraft(office.settle(case), "Shorter"))
    office.settle(office.reviewer().approve(office.store.get(case.id)))
    assert triage.json("reopen", case.id)[0]["status"] == "parked"
    assert [note.detail for note in office.store.get(case.id).notes] == ["She was rude on the phone."]
    assert len(smtp.mails) == 2 and "rude" not in str(texts(smtp))


@pytest.mark.parametrize("typed", ["2027-07-01", "2027-07-01 09:00", "2027-07-01t07:00z"])
def test_a_moment_is_read_in_the_reviewers_zone(typed):
    assert read_moment(typed, ZoneInfo("Europe/Berlin")) == datetime(2027, 7, 1, 7, tzinfo=UTC)


@pytest.mark.parametrize("typed", ["01/07/2027", "soon", "", "999999 weeks"])
def test_what_is_no_moment_is_refused(typed):
    with pytest.raises(SettingsError, match="is no time"):
        read_moment(typed)
