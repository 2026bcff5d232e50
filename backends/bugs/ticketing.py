"""Gets a bug its ticket, once, from a tracker that would file the same request twice."""

import logging
import time
from contextlib import suppress

from backends.bugs.records import Bug, BugRecords, StoredWording
from backends.bugs.tracker import MaybeDone, NewTicket, Ticket, Tracker
from cases.errors import NeedsPerson, Transient
from cases.holds import Hold
from cases.storage import keys

log = logging.getLogger(__name__)

PAUSE_SECONDS = 45.0  # by then a request that got no answer has ended, and its ticket would be listed
CLOCK_MARGIN = 3600  # seconds by which our clock may be ahead of the tracker's
_WAIT_SECONDS = 3.0  # for another worker's request


class _Overtaken(Exception):
    """Another worker has asked for this ticket since we looked."""


class Ticketing:
    def __init__(self, bugs: BugRecords, tracker: Tracker, pause: float) -> None:
        self._bugs, self._tracker, self._pause = bugs, tracker, pause

    def ensure(self, bug: Bug) -> Bug:
        """The bug with its ticket."""
        if bug.ticket:
            return bug
        if self._tracker.creates_once:
            return self._record(bug, self._tracker.create(self._new_ticket(bug), lambda: None))
        for _ in range(2):
            if (bug := self._wait_for_another_worker(bug)).ticket:
                return bug
            with suppress(_Overtaken):
                return self._record(bug, self._look_for_an_earlier_try(bug) or self._create(bug))
            bug = self._bugs.get(bug.id)
        raise Transient(Hold.TRACKER_UNAVAILABLE, "Another worker is filing this bug.")

    def _wait_for_another_worker(self, bug: Bug) -> Bug:
        until = min(bug.posted_at or 0, time.time()) + min(_WAIT_SECONDS, self._pause)
        while bug.posted_at and not bug.ticket and time.time() < until:
            time.sleep(0.02)
            bug = self._bugs.get(bug.id)
        return bug

    def _look_for_an_earlier_try(self, bug: Bug) -> Ticket | None:
        if bug.posted_at is None:
            return None
        # Judged before the look: only one that starts after the pause proves that there is no ticket.
        too_early = time.time() < bug.posted_at + self._pause
        found = self._tracker.find(bug.id, bug.created_at - CLOCK_MARGIN)
        if too_early and not found:
            raise Transient(Hold.TRACKER_UNAVAILABLE, "The tracker has not said whether it filed this bug.")
        return found

    def _create(self, seen: Bug) -> Ticket:
        new, ours = self._new_ticket(seen), seen.posted_at

        def note_posting(at: float | None) -> None:
            nonlocal ours

            def change(bug: Bug) -> None:
                if bug.ticket or bug.posted_at != ours:
                    raise _Overtaken
                bug.posted_at = at

            ours = self._bugs.update(seen.id, change).posted_at

        note_posting(time.time())
        try:
            # Noted again at the last moment, so a worker that stalled meanwhile finds that it was overtaken.
            return self._tracker.create(new, lambda: note_posting(time.time()))
        except MaybeDone:
            raise
        except NeedsPerson:
            note_posting(seen.posted_at)  # nothing was filed, so the next try need not pause
            raise

    def _new_ticket(self, bug: Bug) -> NewTicket:
        stored = next(filter(None, (self._bugs.redis.hget(keys.BUGS_WORDINGS, id_) for id_ in bug.wordings)), None)
        if not stored:
            raise NeedsPerson(Hold.TRACKER_UNAVAILABLE, "The report was erased before it was filed.")
        words = StoredWording.model_validate_json(stored)
        if words.confidential:
            words.title, words.description = "A confidential report", f"Read it with: triage show {words.case_id}"
        return NewTicket(bug.id, words.title, words.description, bug.urgency, words.case_id)

    def _record(self, seen: Bug, ticket: Ticket) -> Bug:
        def change(bug: Bug) -> None:
            if not bug.ticket:
                bug.ticket, bug.url, bug.tracker, bug.posted_at = ticket.id, ticket.url, self._tracker.name, None
                bug.enter(ticket.state)

        bug = self._bugs.update(seen.id, change)
        if bug.ticket != ticket.id:  # our request was held up for longer than the pause, and got through after all
            log.warning("%s repeats %s, so it is being closed", ticket.id, bug.ticket)
            with suppress(NeedsPerson):
                self._tracker.close(ticket.id, "duplicate")
        return bug
