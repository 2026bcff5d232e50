"""Which cases a list holds, and in what order: the same for the page, the command and the API."""

import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import date
from typing import get_args

from cases.errors import SettingsError
from cases.holds import Hold
from cases.model import UNTIL_RESUMED, Case, Intent, Status, Urgency
from cases.storage.snoozed import snoozed_ids, wake_snoozed
from cases.storage.store import CaseStore, most_urgent_first

UNASSIGNED = "unassigned"
VIEWS = ("all", "snoozed", "stuck")
CHOICES = {"status": (*VIEWS, *Status), "intent": get_args(Intent), "urgency": get_args(Urgency), "hold": tuple(Hold)}
LONGEST_FILTER = 200


@dataclass(frozen=True)
class Filters:
    status: str = ""  # empty for what needs a person; with `q`, `ticket` or `customer`, for all
    intent: str = ""
    urgency: str = ""
    hold: str = ""
    q: str = ""
    mailbox: str = ""
    assignee: str = ""  # a name, or UNASSIGNED
    ticket: str = ""
    customer: str = ""  # an address
    since: str = ""  # the first and the last day on which its first mail came, as 2027-01-31
    until: str = ""

    def check(self) -> None:
        for name, value in self.given.items():
            if len(value) > LONGEST_FILTER:
                raise SettingsError(f"Shorten the filter {name} to {LONGEST_FILTER} characters.")
            if name in CHOICES and value not in CHOICES[name]:
                raise SettingsError(f"There is no {name} {value!r}. Choose from: {', '.join(CHOICES[name])}.")
        if self.since and self.until and _day("since", self.since) > _day("until", self.until):
            raise SettingsError(f"The first day, {self.since}, is after the last, {self.until}. Swap them.")
        for name in {"since", "until"} & self.given.keys():
            _day(name, self.given[name])

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in asdict(self).items() if value}

    @property
    def view(self) -> str:
        return self.status or ("all" if self.q or self.ticket or self.customer else "")


@dataclass(frozen=True)
class Page:
    cases: list[Case]
    total: int  # of all pages
    next: str  # the `after` of the next page; empty on the last


def find_cases(store: CaseStore, filters: Filters, *, after: str = "", limit: int = 50) -> Page:
    filters.check()
    wake_snoozed(store)
    found = sorted(_scan(store, filters), key=lambda case: _place(filters, case))
    try:
        start = (float(after.partition("_")[0]), after.partition("_")[2]) if after else None
    except ValueError:
        raise SettingsError("That is no place in a list. Give `after` as the last page gave it, or omit it.") from None
    rest = [case for case in found if not start or _place(filters, case) > start]
    return Page(rest[:limit], len(found), "{:.0f}_{}".format(*_place(filters, rest[limit - 1])) if rest[limit:] else "")


def following(store: CaseStore, filters: Filters, case: Case) -> Case | None:
    """The next one down the reviewer's list that needs a person, and after the last the first."""
    here = _place(filters, case)
    others = [other for other in _scan(store, filters) if other.needs_person and other.id != case.id]
    others.sort(key=lambda other: (_place(filters, other) < here, _place(filters, other)))
    # One whose new draft a reviewer has asked for can wait until it is written.
    return next((other for other in others if not (other.decision and other.status is Status.DRAFTING)), None)


def is_stuck(case: Case) -> bool:
    """Its reply waits on a failing server or a pause, or no worker has picked it up."""
    late = case.wake_at is not None and (case.wake_at == UNTIL_RESUMED or case.wake_at < time.time() - 30)
    return case.status is Status.SENDING and (late or case.failing_since is not None)


def _place(filters: Filters, case: Case) -> tuple[float, str]:
    return -case.mails[0].came_at.timestamp() if filters.view else most_urgent_first(case), case.id


def _scan(store: CaseStore, filters: Filters) -> Iterator[Case]:
    view = filters.view
    statuses = [status for status in Status if view in (status, "all") or (view, status) == ("stuck", "sending")]
    ids = snoozed_ids(store) if view == "snoozed" else store.ids(statuses) if view else store.needing_person_ids()
    for case in store.each(ids):
        day = case.mails[0].came_at.astimezone().date().isoformat()
        text = " ".join([case.id, *(f"{m.sender} {m.sender_name} {m.subject} {m.text}" for m in case.mails)]).casefold()
        if (
            (view != "stuck" or is_stuck(case))
            and filters.intent in ("", case.intent)
            and filters.urgency in ("", case.urgency)
            and filters.hold in ("", *case.holds)
            and filters.mailbox in ("", case.mailbox)
            and filters.assignee in ("", case.assignee or UNASSIGNED)
            and filters.ticket in ("", *case.tickets)
            and filters.customer in ("", *(mail.customer for mail in case.mails))
            and filters.since <= day <= (filters.until or day)
            and all(word in text for word in filters.q.casefold().split())
        ):
            yield case


def _day(name: str, text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise SettingsError(f"Give {name} as a day such as 2027-01-31, not {text!r}.") from None
