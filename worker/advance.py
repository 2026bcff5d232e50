"""What the two queues do: move a case on, under its lease."""

import logging
import time
from collections.abc import Callable

from redis import Redis

from cases.errors import LeaseLost, Refused
from cases.model import Case
from cases.storage.checkpoints import open_saver
from cases.storage.format import require_format
from cases.storage.lease import leased
from cases.storage.mode import announce_mode
from cases.storage.store import CaseStore
from cases.storage.threads import Threads
from graph.runner import Queue, Runner, mark_failed
from graph.wiring import build_graph
from judgement.warming import warm_up
from mail.transport.outbox import Outbox, RecordingOutbox, SmtpOutbox
from worker.gate import LiveGate
from worker.queues import Waker
from worker.setup.bugs import open_bugs
from worker.setup.services import Services

log = logging.getLogger(__name__)

MAX_CRASHES = 3
_RUNS_IN_ONE_TURN = 10  # more than follow-ups can start while one worker holds a case


class Advancer:
    def __init__(self, services: Services, redis: Redis, waker: Waker) -> None:
        self._services, self._redis, self._waker = services, redis, waker
        require_format(redis)
        self._graph, self._threads = build_graph(open_saver(redis)), Threads(redis)
        settings = services.settings
        announce_mode(redis, settings.mode)
        self._bugs = open_bugs(settings, redis)
        self._gate = LiveGate(CaseStore(redis), settings)
        self._outbox: Outbox = RecordingOutbox() if settings.mode == "shadow" else SmtpOutbox(settings.smtp, redis)

    def warm_up(self) -> None:
        warm_up(self._services.classifier)

    def advance(self, case_id: str) -> None:
        """Everything that needs no language model."""
        self._under_lease(case_id, "fast", lambda runner: runner.advance(case_id))

    def advance_most_urgent(self) -> None:
        """One model step. The store keeps the order, so a wake-up names no case and may be sent twice."""
        for case_id in CaseStore(self._redis).model_queue(limit=32):
            if self._under_lease(case_id, "model", lambda runner, id_=case_id: runner.advance(id_)):  # type: ignore[misc]
                return

    def give_up_on_model(self, case_id: str, detail: str) -> None:
        self._under_lease(case_id, "fast", lambda runner: runner.give_up_on_model(case_id, detail))

    def _under_lease(self, case_id: str, queue: Queue, work: Callable[[Runner], Case]) -> bool:
        with leased(self._redis, case_id) as lease:
            if lease is None:
                return False
            store = CaseStore(self._redis, lease)
            if not (seen := store.peek(case_id)):
                return False  # a late wake-up for a case that was removed
            context = self._services.context(store, self._bugs, self._outbox, self._gate)
            runner = Runner(self._graph, context, queue=queue, patience=self._services.settings.retry_seconds)
            try:
                if lease.crashes >= MAX_CRASHES:
                    reason = f"Its worker died {MAX_CRASHES} times."
                    done = store.update(case_id, lambda case: mark_failed(case, reason))
                else:
                    done = work(runner)
            except (LeaseLost, Refused):
                log.warning("case=%s was taken over while this worker stalled", case_id)
                self._drop_late_checkpoints(seen)
                return True
            self._drop_ended_runs(done, keep_steps=True)
        # Read after the release: a wake-up that came while we held the lease was dropped.
        if not (case := store.peek(case_id)):
            return True
        log.info("case=%s status=%s holds=%s", case.id, case.status, ",".join(case.holds))
        if case.wake_at is not None and case.wake_at <= time.time():
            self._waker.case_under_way(case_id)
        elif case.model_wait_since:
            self._waker.model_queue()
        return True

    def _drop_late_checkpoints(self, seen: Case) -> None:
        """Checkpoints are written without a look at the lease, so ours may have outlived the case."""
        if not (case := CaseStore(self._redis).peek(seen.id)):
            self._threads.drop(seen.id, seen.run + _RUNS_IN_ONE_TURN, keep_steps=False)
        else:
            self._drop_ended_runs(case, keep_steps=False)

    def _drop_ended_runs(self, case: Case, *, keep_steps: bool) -> None:
        """Also while the case is open: each run holds the text of all the unanswered mail before it."""
        if last_ended := case.run if case.finished else case.run - 1:
            self._threads.drop(case.id, last_ended, keep_steps=keep_steps)
