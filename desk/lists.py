"""The two kinds of list behind `desk.listing`. Each counts its cases, and loads only those that are asked for."""

import time
from collections.abc import Iterator
from datetime import tzinfo
from itertools import islice
from typing import get_args

from cases.errors import SettingsError
from cases.facets import Facet, facets_of, is_held_up, time_step
from cases.model import Case, Status, Urgency
from cases.searching import Wanted
from cases.storage import lookup
from cases.storage.store import CaseStore, most_urgent_first
from desk.filters import Filters

_FACETS = ("intent", "urgency", "hold", "mailbox", "assignee", "ticket", "customer")
_RANKS = [("rank", str(rank)) for rank in range(len(get_args(Urgency)))]
_PICKED_UP_WITHIN = 30  # seconds

Place = tuple[float, str]  # in a list's order. It keeps its meaning when its case has gone


def is_stuck(case: Case) -> bool:
    """Its reply waits on a failing server or a pause, or no worker has picked it up."""
    late = case.wake_at is not None and case.wake_at < time.time() - _PICKED_UP_WITHIN
    return is_held_up(case) or (case.status is Status.SENDING and late)


class Queue:
    """All that needs a person. It does without the search index, so that it is whole at any time."""

    def __init__(self, store: CaseStore) -> None:
        self._store, self.total = store, store.needing_person_count()

    def admits(self, case: Case) -> bool:
        return case.needs_person

    def place_of(self, case: Case) -> Place:
        """Where it stands, or would stand."""
        return most_urgent_first(case), case.id

    def place_at(self, index: int) -> Place | None:
        return self._store.needing_person_at(index)

    def after(self, start: Place | None, at_once: int) -> tuple[int, Iterator[tuple[Place, Case]]]:
        """How many come up to `start`, and the rest."""
        before, first = self._store.needing_person_after(start or (-1, ""), at_once)

        def rest(places: list[Place]) -> Iterator[tuple[Place, Case]]:
            while places:
                by_id = {place[1]: place for place in places}
                yield from ((by_id[case.id], case) for case in self._store.each(by_id))
                places = self._store.needing_person_after(places[-1], at_once)[1]

        return before, rest(first)


class Filtered:
    """The index proposes, and each case that is loaded has the last word. A place is a rank and a case's number."""

    def __init__(
        self, store: CaseStore, filters: Filters, zone: tzinfo | None = None, *, needing_person: bool = False
    ) -> None:
        self._store, self._newest_first, self._wanted = store, bool(filters.view), Wanted.all_of(filters.q)
        self._facets: set[Facet] = {
            (name, value.casefold()) for name, value in filters.given.items() if name in _FACETS
        }
        self._facets.add(("status", Status.SENDING.value if filters.view == "stuck" else filters.view or "all"))
        found = self._found(filters, zone)
        self._groups = [found]
        if needing_person or not filters.view:
            ranks = [found & rank for rank in lookup.with_each(store.redis, _RANKS)]
            self._groups = [sum(ranks)] if filters.view else ranks
        self.total = sum(group.bit_count() for group in self._groups)

    def _found(self, filters: Filters, zone: tzinfo | None) -> int:
        redis = self._store.redis
        found = lookup.with_all(redis, self._facets) if self._wanted or not filters.q else 0
        if filters.view == "stuck":
            found &= _stuck(self._store)
        for wanted in self._wanted:
            found &= lookup.likely_with(redis, wanted)
        if filters.since or filters.until:
            begun, ended = lookup.came_from(redis, found, *map(time_step, filters.period(zone)))
            found = begun & ~ended
        return found

    def place_of(self, case: Case) -> Place:
        return 0 if self._newest_first else case.rank, str(lookup.number_of(self._store.redis, case.id))

    def place_at(self, index: int) -> Place | None:
        return next(((rank, str(number)) for rank, number in islice(self._places(self._groups), index, None)), None)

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

    def _places(self, groups: list[int]) -> Iterator[tuple[int, int]]:
        for rank, group in enumerate(groups):
            yield from ((rank, number) for number in lookup.numbers_in(group, newest_first=self._newest_first))

    def _each(self, groups: list[int], at_once: int) -> Iterator[tuple[Place, Case]]:
        places = self._places(groups)
        while chunk := list(islice(places, at_once)):
            by_id = dict(zip(lookup.ids_of(self._store.redis, [number for _, number in chunk]), chunk, strict=True))
            for case in self._store.each(by_id):
                if self.admits(case):
                    yield (by_id[case.id][0], str(by_id[case.id][1])), case
                else:
                    self.total -= 1

    def admits(self, case: Case) -> bool:
        return self._facets <= facets_of(case) and all(wanted.is_in(case) for wanted in self._wanted)


def _stuck(store: CaseStore) -> int:
    """Only the replies that nothing is known to hold up are read, and those are few."""
    sending, held_up = lookup.with_each(store.redis, [("status", Status.SENDING.value), ("status", "stuck")])
    others = lookup.ids_of(store.redis, list(lookup.numbers_in(sending & ~held_up, newest_first=False)))
    return held_up | lookup.with_ids(store.redis, [case.id for case in store.each(others) if is_stuck(case)])
