"""Which cases a list holds, and in what order: the same for the page, the command and the API."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice
from threading import Event

from redis import RedisError, ResponseError

from basics.progress import progress_bar
from cases.errors import SettingsError
from cases.facets import UNASSIGNED as UNASSIGNED
from cases.model import Case, Status
from cases.storage import lookup
from cases.storage.indexing import index_backlog
from cases.storage.snoozed import wake_snoozed
from cases.storage.store import CaseStore
from desk.filters import CHOICES as CHOICES
from desk.filters import LONGEST_FILTER as LONGEST_FILTER
from desk.filters import Filters as Filters
from desk.lists import Filtered, Place, Queue
from desk.lists import is_stuck as is_stuck

_CURSOR = re.compile(r"(\d{1,15}(?:\.\d{1,20})?)_(\w{1,40})", re.ASCII)
_AT_ONCE = 200
_INDEXING_SECONDS = 0.1


@dataclass(frozen=True)
class Page:
    cases: list[Case]
    total: int  # of all pages
    next: str = ""  # the `after` of the next page; empty on the last
    before: int = 0  # how many the earlier pages hold
    previous: str = ""  # the `after` of the page before; empty if that is the first
    unindexed: int = 0  # cases that may be missing, since they are still being indexed after an upgrade

    @property
    def warning(self) -> str:
        words = f"{self.unindexed:,} older cases are still being indexed, so this list may lack some."
        return words if self.unindexed else ""


def find_cases(
    store: CaseStore, filters: Filters, *, after: str = "", limit: int = 50, zone: tzinfo | None = None
) -> Page:
    """What needs a person comes most urgent first, and any other list newest first. Days are those of `zone`."""
    filters.check()
    if not (cursor := _CURSOR.fullmatch(after)) and after:
        raise SettingsError("That is no place in a list. Go on after the last page, or begin at the first.")
    wake_snoozed(store)
    unindexed = _catch_up(store) if filters.given else 0
    listed = _listed(store, filters, zone)
    before, rest = listed.after((float(cursor[1]), cursor[2]) if cursor else None, min(limit + 1, _AT_ONCE))
    found = list(islice(rest, limit + 1))
    last = _cursor(found[limit - 1][0]) if found[limit:] else ""
    previous = _cursor(listed.place_at(before - limit - 1)) if before > limit else ""
    return Page([case for _, case in found[:limit]], listed.total, last, before, previous, unindexed)


def every_case(store: CaseStore, filters: Filters, zone: tzinfo | None = None) -> Page:
    """On one page. With a status alone they come most urgent first. After an upgrade, a search waits for the index."""
    statuses = [status for status in Status if filters.status in (status, "all")]
    if statuses and filters.given.keys() == {"status"}:
        return Page(cases := store.with_status(*statuses), len(cases))
    filters.check()
    if filters.view and (left := lookup.unindexed(store.redis)):
        _finish_index(store, left)
    return find_cases(store, filters, limit=2**31, zone=zone)


def keep_indexing(store: CaseStore, stop: Event) -> None:
    """For a process that serves searches, which the daemon's few seconds a minute would leave incomplete for long."""
    with suppress(RedisError):  # the daemon goes on with it
        while _catch_up(store) and not stop.wait(_INDEXING_SECONDS):
            pass


def way_back_to(
    store: CaseStore, filters: Filters, case: Case, limit: int, zone: tzinfo | None = None
) -> tuple[str, str]:
    """The `after` of the page that has the case, and its id. If it has left the list, those of the one in its place."""
    filters.check()
    listed = _listed(store, filters, zone)
    before, rest = listed.after(listed.place_of(case), 1)
    here, index = (case, before - 1) if listed.admits(case) else (next((other for _, other in rest), case), before)
    first = min(index, listed.total - 1) // limit * limit
    return _cursor(listed.place_at(first - 1)) if first > 0 else "", here.id


def following(store: CaseStore, filters: Filters, case: Case, zone: tzinfo | None = None) -> Case | None:
    """The next one down the reviewer's list that needs a person, and after the last the first."""
    try:
        filters.check()
    except SettingsError:  # a mistyped address must not stand in the way of a decision
        return None
    listed = _listed(store, filters, zone, needing_person=True)
    for start in (listed.place_of(case) if listed.admits(case) else None, None):
        for _, other in listed.after(start, 2)[1]:
            # One whose new draft a reviewer has asked for can wait until it is written.
            if other.id != case.id and not (other.decision and other.status is Status.DRAFTING):
                return other
    return None


def other_cases(store: CaseStore, case: Case, limit: int = 5) -> Page:
    """The same customer's, newest first."""
    if not (filters := same_customer(case)).customer:
        return Page([], 0)
    listed = Filtered(store, filters)
    others = list(islice((other for _, other in listed.after(None, limit + 1)[1] if other.id != case.id), limit))
    return Page(others, max(listed.total - 1, len(others)))


def same_customer(case: Case) -> Filters:
    """A contact form that is not in `form_senders` writes for many people, whom only Reply-To tells apart."""
    customer, reply_to = case.mails[0].customer or case.mails[0].sender, case.mails[0].reply_to
    return Filters(customer=customer, q="" if reply_to == customer else reply_to)


def _listed(
    store: CaseStore, filters: Filters, zone: tzinfo | None, *, needing_person: bool = False
) -> Queue | Filtered:
    return Filtered(store, filters, zone, needing_person=needing_person) if filters.given else Queue(store)


def _catch_up(store: CaseStore) -> int:
    """Lends the daemon a hand with the cases from before the index. Returns how many are left."""
    if not lookup.unindexed(store.redis):
        return 0
    with suppress(ResponseError):  # a Redis that refuses writes can still be read
        index_backlog(store.redis, _INDEXING_SECONDS)
    return lookup.unindexed(store.redis)


def _finish_index(store: CaseStore, left: int) -> None:
    """As far as it goes: a Redis may refuse writes, and a migration may wait for an old worker."""
    with progress_bar() as bar:
        task = bar.add_task("Indexing older cases", total=left)
        while 0 < (now_left := _catch_up(store)) < left:
            bar.advance(task, left - now_left)
            left = now_left


def _cursor(place: Place | None) -> str:
    return f"{place[0]}_{place[1]}".replace(".0_", "_") if place else ""
