import time

from cases.model import Status
from cases.storage import pause
from tests.support.basics import BILLING, QUESTION, make_mail, text_of
from worker.health.probes import probe_services


def resume(office):
    pause.resume(office.redis, "bob")
    pause.release_replies(office.store)
    office.settle()


def test_a_pause_holds_automatic_and_approved_replies_asleep_and_resume_sends_each_once(office, triage, smtp):
    assert triage("pause", "--note", "wrong prices", TRIAGE_REVIEWER="ann").returncode == 0
    automatic, held = office.handle(make_mail(QUESTION)), office.handle(make_mail(BILLING, "tom@x.example"))
    office.settle(office.reviewer().reply(held, "Refunded."))
    assert [case.status for case in office.cases()] == [Status.SENDING] * 2 and smtp.mails == []
    assert office.store.due(time.time() + 10 * 365 * 86_400, 10) == []
    assert office.redis.keys("triage:limit:*") == []
    warning = triage("list").stderr
    assert "paused by ann at" in warning and "wrong prices" in warning

    assert "waited: 2" in triage("resume", TRIAGE_REVIEWER="bob").stdout
    office.settle()
    resume(office)
    assert [case.status for case in office.cases()] == [Status.SENT] * 2 and len(smtp.mails) == 2
    assert ("resumed", "bob") in [(event.kind, event.by) for event in office.store.get(automatic.id).events]


def test_a_pause_during_the_smtp_dialogue_stops_the_reply_before_its_claim(office, smtp):
    class PausesWhenRead(list):
        def pop(self, index):
            pause.pause(office.redis, "ann")
            return super().pop(index)

    smtp.at_rcpt = PausesWhenRead(["250 OK"])
    case = office.handle(make_mail(QUESTION))
    assert (case.status, case.replies, case.failing_since, smtp.mails) == (Status.SENDING, [], None, [])
    resume(office)
    assert len(smtp.mails) == 1


def test_a_backlog_is_capped_by_the_hour_it_came_in_and_leaves_the_live_cap_alone(office, smtp):
    office.restart(auto_replies_per_hour=1)
    pause.pause(office.redis, "ann")
    for number, hours_ago in enumerate([5, 3, 3]):
        case = office.handle(make_mail(QUESTION, f"c{number}@x.example"))
        came = case.mail.received_at.fromtimestamp(1_700_000_000 - hours_ago * 3600, case.mail.received_at.tzinfo)
        office.store.update(case.id, lambda case, came=came: setattr(case.mail, "received_at", came))
    resume(office)
    assert len(smtp.mails) == 2
    assert [list(case.holds) for case in office.store.needing_person()] == [["reply_cap"]]
    assert office.handle(make_mail(QUESTION, "live@x.example")).status is Status.SENT


def test_a_pause_does_not_use_up_the_time_for_retries_and_the_schedule_finishes_a_cut_off_resume(office, smtp):
    pause.pause(office.redis, "ann")
    case = office.handle(make_mail(QUESTION))
    office.store.update(case.id, lambda case: setattr(case, "failing_since", 1.0))
    probe_services(office.redis, office.settings)
    assert office.store.get(case.id).wake_at == pause.UNTIL_RESUMED
    pause.resume(office.redis, "bob")
    probe_services(office.redis, office.settings)
    assert office.store.get(case.id).failing_since is None
    assert office.settle(case).status is Status.SENT


def test_an_automatic_reply_can_be_withdrawn_or_replaced_during_a_pause(office, smtp):
    pause.pause(office.redis, "ann")
    wrong, mended = (office.handle(make_mail(QUESTION, f"{name}@x.example")) for name in "ab")
    office.reviewer().reject(wrong)
    office.settle(office.reviewer().reply(mended, "Use the new Export page."))
    resume(office)
    assert [text_of(mail).strip() for mail in smtp.mails] == ["Use the new Export page."]
