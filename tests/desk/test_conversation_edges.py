"""Several replies to one mail, when bounces, colleagues, outages and restores come between them."""

import pytest

from cases.conversation import add_colleagues_reply
from cases.errors import Refused
from cases.model import Reply, Status
from desk.actions import Sending
from tests.desk.test_conversation import LOOKING, texts
from tests.support.basics import BILLING, QUESTION, bounce_of, make_mail
from tests.support.scripted_ollama import sensible_answer
from tests.worker.test_reprocessing import NO_MODEL, rerun
from worker.upkeep.backup import back_up, restore

FIRST, OPEN, CLOSING = "<first@customer.example>", Sending(keep_open=True), Sending()


@pytest.fixture
def case(office):
    return office.handle(make_mail(BILLING, Message_ID=FIRST))


def reply(office, case, text, how=CLOSING):
    return office.settle(office.reviewer().reply(office.store.get(case.id), text, how=how))


def colleague_answers(office, case):
    theirs = Reply(answers="", message_id="<bo@example.com>", to=[case.mail.reply_to], text="Done.", by="bo")
    theirs.state, theirs.references = "sent", [FIRST]
    return office.store.update(case.id, lambda case: add_colleagues_reply(case, theirs))


def test_a_late_bounce_offers_the_reply_that_bounced_and_the_case_can_be_answered(office, case, smtp):
    reply(office, case, LOOKING, OPEN)
    reply(office, case, "It is refunded.")
    office.receive(bounce_of(smtp.envelopes[0].original_content))
    bounced = office.settle(case)
    assert reply(office, case, "Did you get our mails?").status is Status.SENT
    assert (bounced.status, bounced.draft) == (Status.PARKED, LOOKING)
    assert texts(smtp) == [LOOKING, "It is refunded.", "Did you get our mails?"]


def test_a_case_that_is_kept_open_can_be_answered_though_a_colleague_wrote_during_the_send(office, case, smtp):
    accept = smtp.handle_DATA

    async def after_the_colleague(*given):
        colleague_answers(office, case)
        return await accept(*given)

    smtp.handle_DATA = after_the_colleague
    kept = reply(office, case, LOOKING, OPEN)
    assert (kept.status, len(kept.replies)) == (Status.PARKED, 2)
    assert reply(office, case, "It is refunded.").status is Status.SENT


def test_a_reply_in_doubt_is_settled_before_a_case_that_a_colleague_closed_gets_another(office, case, smtp):
    smtp.at_data = ["cut"]
    reply(office, case, "It is refunded.")
    handled = colleague_answers(office, case)
    with pytest.raises(Refused, match="may already have gone out"):
        reply(office, case, "It is refunded.", Sending(again=True))
    assert (reopened := office.settle(office.reviewer().reopen(handled))).status is Status.UNCONFIRMED
    assert office.settle(office.reviewer().resolve(reopened, was_sent=True)).status is Status.PARKED
    assert reply(office, case, "Anything else?").status is Status.SENT
    assert texts(smtp) == ["It is refunded.", "Anything else?"]


def test_after_a_restore_an_interim_reply_in_sent_does_not_close_its_case(office, account, smtp, tmp_path):
    office.restart(**account.settings)
    office.poll()
    account.deliver(make_mail(BILLING, Message_ID=FIRST))
    office.poll()
    case = office.settle(office.cases()[0])
    back_up(office.redis, tmp_path / "backup")
    reply(office, case, LOOKING, OPEN)
    account.deliver(smtp.envelopes[0].original_content, folder="Sent")
    office.redis.flushall()
    restore(office.redis, tmp_path / "backup")
    office.restart()
    office.poll()
    found = office.settle(case)
    assert (found.status, [sent.text for sent in found.replies]) == (Status.PARKED, [LOOKING])
    assert reply(office, case, "It is refunded.").status is Status.SENT


def test_after_an_outage_no_automatic_reply_goes_out_on_a_case_that_a_person_has_taken(office, ollama, smtp):
    ollama.answer = lambda _: NO_MODEL
    cases = [office.handle(make_mail(QUESTION, f"p{n}@customer.example")) for n in range(5)]
    ollama.answer = sensible_answer
    snoozed, noted, assigned, undone, untouched = cases
    ann = office.reviewer()
    ann.snooze(snoozed), ann.note(noted, "I will ring her."), ann.assign(assigned, "ann")
    ann.undo(ann.approve(undone, how=Sending(undoable=True)))
    rerun(office, "retry", *cases)
    office.settle()
    assert [case.id for case in office.store.with_status(Status.SENT)] == [untouched.id] and len(smtp.mails) == 1
