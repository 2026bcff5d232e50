"""Which bugs there are, who reported them, and what became of their tickets."""

import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from redis import Redis
from redis.client import Pipeline

from backends.bugs.incidents import IncidentRule
from backends.bugs.records import Bug, BugRecords, Reporter, StoredWording
from backends.bugs.report import BugReport, Filing
from backends.bugs.ticketing import CLOCK_MARGIN, PAUSE_SECONDS, Ticketing
from backends.bugs.tracker import Missing, State, Tracker
from cases.errors import NeedsPerson, Refused, Transient
from cases.storage import keys
from cases.storage.connection import atomically, texts

if TYPE_CHECKING:
    from backends.bugs.matching import Matcher

log = logging.getLogger(__name__)

_WRITES_PER_SYNC = 3  # well under GitHub's 500 an hour, and over in a few seconds


class Ledger:
    def __init__(self, redis: Redis, tracker: Tracker, rule: IncidentRule, pause: float = PAUSE_SECONDS) -> None:
        self._redis, self._tracker, self._rule = redis, tracker, rule
        self._bugs = BugRecords(redis)
        self._ticketing = Ticketing(self._bugs, tracker, pause)

    def file(self, report: BugReport) -> Filing:
        """The report is counted first, so it is kept even if the tracker is down."""
        bug = self._ticketing.ensure(self._matcher.record(report))
        return Filing(ticket=cast(str, bug.ticket), reporters=bug.reporters, incident=bug.incident)

    def count(self, report: BugReport) -> Bug:
        """The part of filing that asks no tracker."""
        return self._matcher.record(report)

    def in_incident(self, ticket: str) -> bool:
        return any(bug.incident for bug in self._bugs.of_tickets([ticket]))

    def check(self) -> str:
        return self._tracker.check()

    def tickets(self, *, closed_too: bool = False) -> list[Bug]:
        """Most reporters first. A bug that the tracker has not taken yet has no `ticket`."""
        bugs = [bug for bug in self._bugs.listed(keys.BUGS) if bug.state == "open" or (closed_too and bug.ticket)]
        return sorted(bugs, key=lambda bug: (-bug.reporters, bug.created_at))

    def find(self, ticket: str) -> Bug:
        for bug in self._bugs.of_tickets([ticket.strip().upper()]):
            return bug
        raise Refused(f"There is no ticket {ticket!r}. `triage bugs --all` lists them.")

    def reporters(self, bug: Bug) -> list[Reporter]:
        return self._bugs.reporters(bug.id)

    def close(self, ticket: str, state: State) -> Bug:
        bug = self.refreshed(self.find(ticket))

        def require_open(bug: Bug) -> None:
            if bug.state != "open":
                raise Refused(f"{bug.ticket} is already closed ({bug.state.replace('_', ' ')}).")

        require_open(bug)
        if bug.tracker == self._tracker.name:
            self._tracker.close(cast(str, bug.ticket), state)
        return self._bugs.update(bug.id, lambda bug: bug.enter(state))

    def refreshed(self, bug: Bug) -> Bug:
        """With the state that the tracker gives now."""
        asked_at = time.time()
        if not bug.ticket or bug.tracker != self._tracker.name:
            return bug
        try:
            ticket = self._tracker.read(bug.ticket)
        except Missing:
            self._tracker.check()  # raises if it is the whole tracker that we cannot see
            return self._note_state(bug, "gone", asked_at)
        return self._note_state(bug, ticket.state, asked_at) if ticket else bug

    def sync(self) -> None:
        """Read closings, then write a few of the tickets and counts that are owed. Safe to run twice."""
        self._read_changes()
        unfiled = self._shuffled(keys.BUGS_UNFILED)[: _WRITES_PER_SYNC - 1]  # leaves a turn for the counts
        owed = [partial(self._ticketing.ensure, bug) for bug in unfiled]
        owed += [partial(self._show_reporters, bug) for bug in self._shuffled(keys.BUGS_COUNT_OWED)]
        for write in owed[:_WRITES_PER_SYNC]:
            try:
                write()
            except Transient:
                raise
            except NeedsPerson as error:
                log.warning("A ticket was not written: %s", error)

    def settle_notices(self, settle: Callable[[Bug], None]) -> None:
        """Call `settle` for each bug that became fixed or stopped being so. After a crash it is called again."""

        def done(seen: Bug, bug: Bug) -> None:
            bug.notices_owed &= bug.state_at != seen.state_at

        for bug in self._bugs.listed(keys.BUGS_NOTICES_OWED):
            settle(bug)
            self._bugs.update(bug.id, partial(done, bug))

    def forget(self, address: str) -> int:
        """Erase a reporter's address, mail and words. Returns how many bugs they had reported."""
        who, ids = address.strip().lower(), texts(self._redis.smembers(keys.BUGS))
        with self._redis.pipeline(transaction=False) as pipe:
            for bug_id in ids:
                pipe.hexists(keys.bug_reporters(bug_id), who)
            theirs = [bug_id for bug_id, reported in zip(ids, pipe.execute(), strict=True) if reported]
        return sum(atomically(self._bugs.redis, partial(self._erase, bug_id, who)) for bug_id in theirs)

    @cached_property
    def _matcher(self) -> "Matcher":
        from backends.bugs.matching import Matcher  # slow to import, and only filing needs it

        return Matcher(self._bugs, self._tracker.name, self._rule)

    def _read_changes(self) -> None:
        asked_at, name = time.time(), self._tracker.name
        if stored := self._redis.hget(keys.BUGS_READ_UP_TO, name):
            since = float(stored)
        elif ours := [bug.created_at for bug in self._bugs.listed(keys.BUGS) if bug.tracker == name]:
            since = min(ours) - CLOCK_MARGIN
        else:
            return
        changed, read_up_to = self._tracker.changes(since)
        states = {ticket.id: ticket.state for ticket in changed}
        for bug in self._bugs.of_tickets(list(states)):
            if bug.tracker == name and bug.state != (state := states[cast(str, bug.ticket)]):
                self._note_state(bug, state, asked_at)
        self._redis.hset(keys.BUGS_READ_UP_TO, name, read_up_to)

    def _note_state(self, seen: Bug, state: State, asked_at: float) -> Bug:
        def change(bug: Bug) -> None:
            if bug.state_at <= asked_at:  # otherwise we have learned something newer meanwhile
                bug.enter(state)

        return self._bugs.update(seen.id, change)

    def _shuffled(self, index: str) -> list[Bug]:
        """So that a ticket which always fails cannot keep the others waiting."""
        bugs = [bug for bug in self._bugs.listed(index) if bug.tracker == self._tracker.name or not bug.ticket]
        return random.sample(bugs, len(bugs))

    def _show_reporters(self, seen: Bug) -> Bug:
        with suppress(Missing):
            self._tracker.show_reporters(cast(str, seen.ticket), seen.id, seen.reporters)
            return self._bugs.update(seen.id, lambda bug: setattr(bug, "reporters_shown", seen.reporters))
        return self.refreshed(seen)

    def _erase(self, bug_id: str, who: str, pipe: Pipeline) -> bool:
        before = self._bugs.watch(pipe, bug_id)
        if not pipe.hexists(keys.bug_reporters(bug_id), who):
            return False
        others = {id_: reporter for id_, reporter in before.wordings.items() if reporter != who}
        bug = before.model_copy(update={"wordings": others, "reporters": before.reporters - 1, "title": "(erased)"})
        if others:
            stored = cast(bytes, pipe.hget(keys.BUGS_WORDINGS, next(iter(others))) or b"")
            bug.title = StoredWording.model_validate_json(stored).title if stored else bug.title
        elif not bug.ticket:
            bug.enter("gone")  # nothing is left to file
        arrivals = texts(pipe.zrange(keys.bug_arrivals(bug_id), 0, -1))
        pipe.multi()
        pipe.hdel(keys.bug_reporters(bug_id), who)
        for wording_id in before.wordings.keys() - others.keys():
            pipe.hdel(keys.BUGS_WORDINGS, wording_id)
        for arrival in arrivals:
            if arrival.split(" ", 1)[1] == who:
                pipe.zrem(keys.bug_arrivals(bug_id), arrival)
        self._bugs.write(pipe, bug, before)
        return True
