"""How long a case has been the team's to answer."""

from collections.abc import Iterator

from basics.business_hours import BusinessHours
from cases.events import DECISIONS, Happened
from cases.holds import Hold
from cases.model import Case

# Whatever moves a case ends its snooze, and logs one of these.
_WAKING = {
    *DECISIONS.values(),
    *(Happened.WOKEN, Happened.FOLLOW_UP, Happened.BOUNCED, Happened.REMARKED, Happened.PARKED, Happened.RESTORED),
}


def waited(case: Case, hours: BusinessHours, until: float) -> float:
    """In seconds of these hours, less those that it slept."""
    since = _clock_started(case)
    asleep = sum(hours.between(max(start, since), min(end, until)) for start, end in _snoozes(case))
    return hours.between(since, until) - asleep


def is_kept_open(case: Case) -> bool:
    """A reviewer has answered its newest mail, and nothing has gone wrong since. So it is no news to the team."""
    last = case.replies[-1] if case.replies else None
    answered = last is not None and (last.answers, last.state) == (case.mail.key, "sent") and not last.refused
    return answered and Hold.KEPT_OPEN in case.holds and Hold.SEND_FAILED not in case.holds


def _clock_started(case: Case) -> float:
    """A customer who writes again does not set it back."""
    interim = (reply.at for reply in case.replies if reply.state == "sent" and not reply.final)
    reopened = (event.at for event in case.events if event.kind == Happened.REOPEN)
    return max([case.unanswered[0].received_at, *interim, *reopened]).timestamp()


def _snoozes(case: Case) -> Iterator[tuple[float, float]]:
    start = None
    for event in case.events:
        if event.kind == Happened.SNOOZED:
            start = start or event.at.timestamp()
        elif start and event.kind in _WAKING:
            yield start, event.at.timestamp()
            start = None
