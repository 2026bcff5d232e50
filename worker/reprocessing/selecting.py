"""From a command's selection to its batch."""

import math
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from typing import get_args

from cases.errors import SettingsError
from cases.model import Case, Intent, Status
from cases.storage.arrivals import came_between
from cases.storage.batches import Batch, Batches, Kind
from cases.storage.store import CaseStore


@dataclass(frozen=True)
class Selection:
    """A case must fit each part that is given."""

    ids: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    intents: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None

    @classmethod
    def checked(
        cls,
        ids: list[str],
        statuses: list[str],
        intents: list[str],
        since: str | None,
        until: str | None,
        zone: tzinfo | None = None,
    ) -> "Selection":
        """Days are those of `zone`, or else of this machine."""
        start, end = _midnight("--since", since, zone, days_later=0), _midnight("--until", until, zone, days_later=1)
        if start is not None and end is not None and start >= end:
            raise SettingsError("--since is later than --until. Swap them.")
        return cls(
            tuple(sorted({id_.strip().lower() for id_ in ids})),
            _among("--status", statuses, tuple(Status)),
            _among("--intent", intents, get_args(Intent)),
            start,
            end,
        )

    @property
    def is_empty(self) -> bool:
        return self == Selection()

    def case_ids(self, store: CaseStore) -> list[str]:
        if self.ids:
            return [case.id for case in map(store.find, self.ids) if self._fits(case)]
        statuses = [Status.PARKED, Status.FAILED] if self.is_empty else map(Status, self.statuses or Status)
        ids = store.ids(statuses, self.since)  # a mail is stored after it came, but perhaps long after
        if self.since is not None or self.until is not None:
            within = set(came_between(store, self.since or 0, math.inf if self.until is None else self.until))
            ids = [id_ for id_ in ids if id_ in within]
        return [case.id for case in store.each(ids) if self._fits(case)] if self.intents else ids

    def _fits(self, case: Case) -> bool:
        came_at = case.began_at.timestamp()
        return (
            (not self.statuses or case.status in self.statuses)
            and (not self.intents or case.intent in self.intents)
            and (self.since is None or came_at >= self.since)
            and (self.until is None or came_at < self.until)
        )


def start_or_join(store: CaseStore, selection: Selection, kind: Kind, by: str) -> tuple[Batch, bool] | None:
    """The batch and whether it is new: the same command joins its unfinished batch. None if no case fits."""
    batches = Batches(store.redis)
    for batch in batches.unfinished():
        if (batch.kind, batch.selection) == (kind, repr(selection)):
            return batch, False
    if ids := selection.case_ids(store):
        return batches.start(Batch(kind=kind, by=by, selection=repr(selection)), ids), True
    return None


def _among(option: str, given: list[str], known: tuple[str, ...]) -> tuple[str, ...]:
    names = {name.strip().lower() for value in given for name in value.split(",")}
    if wrong := names - set(known):
        raise SettingsError(f"{option} cannot be {min(wrong)!r}. Give one of {', '.join(known)}.")
    return tuple(sorted(names))


def _midnight(option: str, day: str | None, zone: tzinfo | None, days_later: int) -> float | None:
    if day is None:
        return None
    try:
        return datetime.combine(date.fromisoformat(day.strip()) + timedelta(days_later), time(), zone).timestamp()
    except (ValueError, OverflowError):
        raise SettingsError(f"{option} cannot be {day!r}. Write a date such as 2026-01-31.") from None
