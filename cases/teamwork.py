"""What colleagues arrange about a case among themselves. None of it outdates a draft or reaches the customer."""

import time
from datetime import UTC, datetime

from cases.decisions import require_revision
from cases.errors import Refused
from cases.events import Happened
from cases.model import SYSTEM, UNTIL_THEY_WRITE, Case, Status


def assign(case: Case, to: str, by: str) -> None:
    """To nobody, if `to` is empty."""
    if case.assignee != to:
        case.assignee = to
        case.log(Happened.ASSIGNED, f"to {to or 'nobody'}", by)


def add_note(case: Case, text: str, by: str) -> None:
    case.log(Happened.NOTED, text, by)


def snooze(case: Case, until: float, by: str, revision: int) -> None:
    """Whatever moves the case ends it, so a customer who writes is never kept waiting."""
    if case.status not in (Status.PARKED, Status.FAILED):
        raise Refused(f"Case {case.id} is {case.status}. Only a parked or failed one can be snoozed.")
    require_revision(case, revision)
    case.snoozed_until = until
    end = (
        "the customer writes"
        if until == UNTIL_THEY_WRITE
        else f"{datetime.fromtimestamp(until, UTC):%Y-%m-%d %H:%M} UTC"
    )
    case.log(Happened.SNOOZED, f"until {end}", by)


def end_snooze(case: Case, by: str) -> None:
    if not case.snoozed_until:
        raise Refused(f"Case {case.id} is not snoozed.")
    case.snoozed_until = None
    case.log(Happened.WOKEN, by=by)


def end_snooze_if_due(case: Case) -> None:
    if case.snoozed_until and case.snoozed_until <= time.time():
        end_snooze(case, SYSTEM)
