"""Which cases a list holds, and in what order: the same for the page, the command and the API."""

import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, fields
from datetime import date, datetime
from itertools import islice
from typing import get_args

from redis import ResponseError

from cases.errors import SettingsError
from cases.facets import UNASSIGNED as UNASSIGNED
from cases.facets import Facet, facets_of, is_held_up, time_step
from cases.holds import Hold
from cases.model import Case, Intent, Status, Urgency
from cases.searching import Wanted
from cases.storage import lookup
from cases.storage.indexing import index_backlog
from cases.storage.snoozed import wake_snoozed
from cases.storage.store import CaseStore, most_urgent_first

VIEWS = ("all", "snoozed", "stuck")
CHOICES = {"status": (*VIEWS, *Status), "intent": get_args(Intent), "urgency": get_args(Urgency), "hold": tuple(Hold)}
LONGEST_FILTER = 200
_FACETS = ("intent", "urgency", "hold", "mailbox", "assignee", "ticket", "customer")
_RANKS = [("rank", str(rank)) for rank in range(len(get_args(Urgency)))]
_PICKED_UP_WITHIN = 30  # seconds
_CURSOR = re.compile(r"(-?\d{1,15})_(\w{1,40})", re.ASCII)

Place = tuple[float, str]  # in a list's order. It keeps its meaning when its case has gone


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
        return {name: value for name, value in vars(self).items() if value and name in FILTER_NAMES}

    @property
    def view(self) -> str:
        return self.status or ("all" if self.q or self.ticket or self.customer else "")


FILTER_NAMES = [field.name for field in fields(Filters)]


@dataclass(frozen=True)
class Page:
    cases: list[Case]
    total: int  # of all pages
    next: str  # the `after` of the next page; empty on the last
    before: int = 0  # how many the earlier pages hold
    unindexed: int = 0  # cases that may be missing, since they are still being indexed after an upgrade

    @property
    def warning(self) -> str:
        words = f"{self.unindexed:,} older cases are still being indexed, so this list may lack some. The daemon does it."
        return words if self.unindexed else ""


def find_cases(store: CaseStore, filters: Filters, *, after: str = "", limit: int = 50) -> Page:
    """What needs a person comes most urgent first, and any other list newest first."""
    filters.check()
    if not (cursor := _CURSOR.fullmatch(after)) and after:
        raise SettingsError("That is no place in a list. Give it as the last page gave it, or begin at the first.")
    wake_snoozed(store)
    if (unindexed := lookup.unindexed(store.redis) if _narrows(filters) else 0) > 0:
        with suppress(ResponseError):  # a Redis that refuses writes can still be read
            index_backlog(store.redis, seconds=0.2)
        unindexed = lookup.unindexed(store.redis)
    listed = _listed(store, filters)
    before, rest = listed.after((float(cursor[1]), cursor[2]) if cursor else None, limit + 1)
    found = list(islice(rest, limit + 1))
    last = "{:.0f}_{}".format(*found[limit - 1][0]) if found[limit:] else ""
    return Page([case for _, case in found[:limit]], listed.total, last, before, unindexed)


def following(store: CaseStore, filters: Filters, case: Case) -> Case | None:
    """The next one down the reviewer's list that needs a person, and after the last the first."""
    try:
        filters.check()
    except SettingsError:  # a mistyped address must not stand in the way of a decision
        return None
    listed = _listed(store, filters, needing_person=True)
    for start in (listed.place_of(case), None):
        for _, other in listed.after(start, 3)[1]:
            # One whose new draft a reviewer has asked for can wait until it is written.
            if other.id != case.id and not (other.decision and other.status is Status.DRAFTING):
                return other
    return None


def other_cases(store: CaseStore, case: Case, limit: int = 5) -> Page:
    """The same customer's, newest first."""
    if not (customer := customer_of(case)):
        return Page([], 0, "")
    listed = _Filtered(store, Filters(customer=customer), without=case)
    return Page([other for _, other in islice(listed.after(None, limit)[1], limit)], listed.total, "")


def customer_of(case: Case) -> str:
    return case.mails[0].customer or case.mails[0].sender


def is_stuck(case: Case) -> bool:
    """Its reply waits on a failing server or a pause, or no worker has picked it up."""
    late = case.wake_at is not None and case.wake_at < time.time() - _PICKED_UP_WITHIN
    return is_held_up(case) or (case.status is Status.SENDING and late)


def stuck_count(store: CaseStore) -> int:
    return _stuck(store).bit_count()


class _Queue:
    """All that needs a person. It does without the search index, so that it is whole at any time."""

    def __init__(self, store: CaseStore) -> None:
        self._store, self.total = store, store.needing_person_count()

    def place_of(self, case: Case) -> Place | None:
        return (most_urgent_first(case), case.id) if case.needs_person else None

    def after(self, start: Place | None, at_once: int) -> tuple[int, Iterator[tuple[Place, Case]]]:
        """How many come up to `start`, and the rest."""
        before, first = self._store.needing_person_after(start or (-1, ""), at_once)

        def rest(places: list[Place]) -> Iterator[tuple[Place, Case]]:
            while places:
                by_id = {place[1]: place for place in places}
                yield from ((by_id[case.id], case) for case in self._store.each(by_id))
                places = self._store.needing_person_after(places[-1], at_once)[1]

        return before, rest(first)


class _Filtered:
    """The index proposes, and each case that is loaded has the last word. A place is a rank and a case's number."""

    def __init__(
        self, store: CaseStore, filters: Filters, *, needing_person: bool = False, without: Case | None = None
    ) -> None:
        self._store, self._newest_first, self._wanted = store, bool(filters.view), Wanted.all_of(filters.q)
        self._facets: set[Facet] = {(name, value.casefold()) for name, value in filters.given.items() if name in _FACETS}
        self._facets.add(("status", Status.SENDING.value if filters.view == "stuck" else filters.view or "all"))
        found = self._found(filters) & ~lookup.with_ids(store.redis, [without.id] if without else [])
        self._groups = [found]
        if needing_person or not filters.view:
            ranks = [found & rank for rank in lookup.with_each(store.redis, _RANKS)]
            self._groups = [sum(ranks)] if filters.view else ranks
        self.total = sum(group.bit_count() for group in self._groups)

    def _found(self, filters: Filters) -> int:
        redis = self._store.redis
        found = lookup.with_all(redis, self._facets) if self._wanted or not filters.q else 0
        if filters.view == "stuck":
            found &= _stuck(self._store)
        for wanted in self._wanted:
            found &= lookup.likely_with(redis, wanted)
        if filters.since or filters.until:
            first, last = _day("since", filters.since or "0001-01-01"), _day("until", filters.until or "9999-01-01")
            begun, ended = lookup.came_from(redis, found, _midnight(first.toordinal()), _midnight(last.toordinal() + 1))
            found = begun & ~ended
        return found

    def place_of(self, case: Case) -> Place | None:
        number = lookup.number_of(self._store.redis, case.id)
        return (0 if self._newest_first else case.rank, str(number)) if self._admits(case) else None

    def after(self, start: Place | None, at_once: int) -> tuple[int, Iterator[tuple[Place, Case]]]:
        groups = list(self._groups)
        if start:
            if not (start[1].isdigit() and 0 <= start[0] < len(groups)):
                raise SettingsError("That place is in another list. Keep the filters, or begin at the first page.")
            rank = int(start[0])
            number = min(int(start[1]), groups[rank].bit_length())
            groups[:rank] = [0] * rank
            groups[rank] &= (1 << number) - 1 if self._newest_first else -1 << (number + 1)
        return self.total - sum(group.bit_count() for group in groups), self._each(groups, at_once)

    def _each(self, groups: list[int], at_once: int) -> Iterator[tuple[Place, Case]]:
        places = (
            (rank, number)
            for rank, group in enumerate(groups)
            for number in lookup.numbers_in(group, newest_first=self._newest_first)
        )
        while chunk := list(islice(places, at_once)):
            by_id = dict(zip(lookup.ids_of(self._store.redis, [number for _, number in chunk]), chunk, strict=True))
            for case in self._store.each(by_id):
                if self._admits(case):
                    yield (by_id[case.id][0], str(by_id[case.id][1])), case
                else:
                    self.total -= 1

    def _admits(self, case: Case) -> bool:
        return self._facets <= facets_of(case) and all(wanted.is_in(case) for wanted in self._wanted)


def _narrows(filters: Filters) -> bool:
    return any(getattr(filters, name) for name in FILTER_NAMES)


def _listed(store: CaseStore, filters: Filters, *, needing_person: bool = False) -> _Queue | _Filtered:
    return _Filtered(store, filters, needing_person=needing_person) if _narrows(filters) else _Queue(store)


def _stuck(store: CaseStore) -> int:
    """Only the replies that nothing is known to hold up are read, and those are few."""
    sending, held_up = lookup.with_each(store.redis, [("status", Status.SENDING.value), ("status", "stuck")])
    others = lookup.ids_of(store.redis, list(lookup.numbers_in(sending & ~held_up, newest_first=False)))
    return held_up | lookup.with_ids(store.redis, [case.id for case in store.each(others) if is_stuck(case)])


def _midnight(ordinal: int) -> int:
    within = min(max(ordinal, date(1970, 1, 2).toordinal()), date(2100, 1, 1).toordinal())
    return time_step(datetime.fromordinal(within).timestamp())


def _day(name: str, text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise SettingsError(f"Give {name} as a day such as 2027-01-31, not {text!r}.") from None
