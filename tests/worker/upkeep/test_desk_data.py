"""Notes, receipts, reply files and snoozes are erased, expired and restored with their case."""

from datetime import UTC, datetime, timedelta

import pytest

from cases.model import Reply, Request, Status
from cases.storage import keys
from desk.actions import Sending
from desk.attaching import File
from tests.support.basics import BILLING, make_mail
from tests.support.stored_data import keys_holding
from worker.upkeep.backup import back_up, restore
from worker.upkeep.forgetting import forget
from worker.upkeep.housekeeping import _remove_closed_cases

MAYA, FIRST = "maya@customer.example", "<first@customer.example>"


@pytest.fixture
def case(office):
    """Snoozed, with a receipt, a note, and the file of a reply that was taken back."""
    case = office.handle(make_mail((BILLING[0], f"{BILLING[1]} Quokka."), Message_ID=FIRST, Cc="bo@customer.example"))

    def as_if_worked_on(case):
        case.requests = [Request(text="Quokka?"), Request(text="And a refund?")]
        case.receipt = Reply(answers=case.mail.key, message_id="<r@x>", to=[MAYA], text="Got it.", by="triage")

    office.store.update(case.id, as_if_worked_on)
    ann = office.reviewer()
    ann.note(case, f"Rang {MAYA} today.")
    files = (File("invoice.txt", f"Wombat for {MAYA}".encode()),)
    case = ann.undo(ann.reply(case, "Here it is.", how=Sending(undoable=True, files=files)))
    return ann.snooze(case, datetime.now(UTC) + timedelta(days=1))


def test_forget_takes_all_of_it_with_their_case(office, case):
    assert len(keys_holding(office.redis, "wombat")) == 1
    forget(office.redis, office.settings, MAYA)
    assert keys_holding(office.redis, MAYA, "quokka", "wombat") == [] == office.redis.zrange(keys.SNOOZED, 0, -1)


def test_forget_takes_it_out_of_a_case_that_someone_else_has_carried_on(office, case):
    joined = office.receive(make_mail(BILLING, "bo@customer.example", In_Reply_To=FIRST))
    assert (joined.id, joined.first_requests[0].text) == (case.id, "Quokka?")
    forget(office.redis, office.settings, MAYA)
    assert keys_holding(office.redis, MAYA, "quokka", "wombat") == []
    left = office.store.get(case.id)
    assert (left.notes[0].detail, left.receipt.to) == ("Rang [erased] today.", ["[erased]"])


def test_retention_spares_a_snoozed_case_and_takes_all_of_a_closed_one(office, case):
    later = (datetime.now(UTC) + timedelta(days=9)).timestamp()
    _remove_closed_cases(office.store, later)
    assert office.store.get(case.id) == case
    office.settle(office.reviewer().reject(case))
    _remove_closed_cases(office.store, later)
    assert keys_holding(office.redis, MAYA, "quokka", "wombat") == []


def test_a_restore_brings_all_of_it_back_and_ends_the_snooze(office, case, smtp, tmp_path):
    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    restore(office.redis, tmp_path / "backup")
    office.restart()
    back = office.store.get(case.id)
    assert (back.notes, back.receipt, back.needs_person, office.redis.zrange(keys.SNOOZED, 0, -1)) == (
        case.notes,
        case.receipt,
        True,
        [],
    )
    assert office.redis.ttl(keys.upload(back.files[0].id)) == -1
    assert office.settle(office.reviewer().approve(back)).status is Status.SENT
    assert [part.get_filename() for part in smtp.mails[0].iter_attachments()] == ["invoice.txt"]
