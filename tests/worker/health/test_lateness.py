"""Which alerts are due, by the calendar. 1 January 2027 is a Friday."""

from datetime import datetime

import pytest

from cases.events import Happened
from cases.holds import Hold
from cases.model import Case, Mail, Reply, Status
from worker.health.alerts.due import tell_of_cases
from worker.health.alerts.memory import Told
from worker.setup.settings_file import validated

OFFICE_HOURS = {"business_hours": "Mon-Fri 09:00-17:00", "time_zone": "Asia/Tokyo"}
NOW, DIGEST, LATE = "need a person now", "waiting for review", "past their time limit"


def at(day_and_time):
    return datetime.fromisoformat(f"2027-01-{day_and_time}+09:00")


def parked(came, urgency="high", **more):
    return Case(mails=[Mail(key="k", received_at=at(came))], status=Status.PARKED, urgency=urgency, **more)


def alerts(case, times, **values):
    """The kinds that go out at each of these times."""
    settings, told, kinds = validated(values), Told(), []
    for moment in times:
        sent = []
        tell_of_cases(lambda alert, sent=sent: not sent.append(alert), told, [case], settings, at(moment).timestamp())
        kinds.append([kind for kind in (NOW, DIGEST, LATE) for alert in sent if kind in alert.title])
    return kinds


def test_digests_and_reminders_wait_for_the_office_and_count_its_hours():
    times = ["01 17:30", "03 12:00", "04 09:00", "04 10:29", "04 10:30", "04 12:29", "04 12:30"]
    assert alerts(parked("01 16:30"), times, **OFFICE_HOURS) == [[], [], [DIGEST], [], [LATE], [], [LATE]]


def test_critical_mail_does_not_wait():
    times = ["02 03:00", "02 03:29", "02 03:30"]
    assert alerts(parked("02 03:00", "critical"), times, **OFFICE_HOURS) == [[NOW], [], [LATE]]


def test_a_mailbox_has_its_own_hours():
    further = {"night": {"address": "night@x.example", "business_hours": "daily 22:00-06:00"}}
    case = parked("01 23:00", mailbox="night")
    assert alerts(case, ["02 01:00", "04 10:00"], **OFFICE_HOURS, mailboxes=further) == [[DIGEST, LATE], []]


@pytest.mark.parametrize("end", [Happened.WOKEN, Happened.FOLLOW_UP])
def test_time_asleep_is_not_lateness(end):
    case = parked("01 09:00")
    for kind, moment in [(Happened.SNOOZED, "01 10:00"), (Happened.NOTED, "02 10:00"), (end, "05 10:00")]:
        case.log(kind, at=at(moment))
    assert alerts(case, ["05 10:59", "05 11:00"]) == [[DIGEST], [LATE]]


def test_a_reply_that_keeps_it_open_starts_the_clock_again_and_is_no_news():
    reply = Reply(answers="k", message_id="<1@x>", to=[], text="Soon.", by="ann", state="sent", final=False)
    reply.at = at("01 15:00")
    case = parked("01 09:00", "critical", replies=[reply], holds={Hold.KEPT_OPEN: ""})
    assert alerts(case, ["01 15:01", "01 15:30"]) == [[], [LATE]]


def test_an_alert_names_the_assignee():
    sent = []
    tell_of_cases(sent.append, Told(), [parked("01 09:00", assignee="bo")], validated({}), at("02 09:00").timestamp())
    assert len(sent) == 2 and all("assigned to bo" in str(alert) for alert in sent)
