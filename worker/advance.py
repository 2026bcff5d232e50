"""What the queues do: move a case on, under its lease."""

import logging
import time
from collections.abc import Callable

from redis import Redis

from cases.conversation import mark_unconfirmed
from cases.errors import LeaseLost, Refused
from cases.holds import Hold
from cases.model import IN_PROGRESS, Case
from cases.storage import keys
from cases.storage.checkpoints import open_saver
from cases.storage.connection import texts
from cases.storage.format import require_format
from cases.storage.lease import leased
from cases.storage.mode import announce_mode
from cases.storage.store import CaseStore
from cases.storage.threads import Threads
from graph.outside_calls import Errands
from graph.progress import park
from graph.runner import Queue, Runner, mark_failed
from graph.wiring import build_graph
from judgement.warming import warm_up
from mail.transport.outbox import Outbox, RecordingOutbox, SmtpOutbox
from worker.gate import LiveGate
from worker.lines import Lines
from worker.queues import Waker
from worker.receipts import Receipts
from worker.setup.bugs import open_bugs
from worker.setup.services import Services
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

MAX_CRASHES = 3
_URGENT_IN_ONE_TURN = 10
_HANDOVERS = 10  # more than a run has
_RUNS_IN_ONE_TURN = 10  # more than follow-ups can start while one worker holds a case


def _park_without_mailbox(case: Case) -> None:
    if case.has_claim:
        mark_unconfirmed(case, "The worker stopped while sending.")
    elif case.status in IN_PROGRESS:
        case.hold(Hold.MAILBOX_GONE, f"Put [mailboxes.{case.mailbox}] back, or answer from a mail client.")
        park(case)
    else:
        case.stop_waiting()


class Advancer:
    def __init__(self, services: Services, redis: Redis, waker: Waker) -> None:
        self._services, self._redis, self._waker = services, redis, waker
        require_format(redis)
        self._graph, self._threads = build_graph(open_saver(redis)), Threads(redis)
        self._store, self._bugs = CaseStore(redis), open_bugs(services.settings, redis)
        self._ways_out: dict[str, tuple[Outbox, LiveGate]] = {}
        self.receipts = Receipts(self._store, services.settings, self._way_out)
        for settings in services.settings.each_mailbox():
            announce_mode(redis, settings.mode, settings.mailbox_name)

    def warm_up(self) -> None:
        warm_up(self._services.classifier)

    def advance(self, case_id: str) -> None:
        """Everything that needs no language model, in this one process."""
        for _ in range(_HANDOVERS):
            if not (case := self._store.peek(case_id)):
                return
            step = case.outside_step
            case = self._under_lease(case_id, "outside" if step else "fast")
            if not (case and case.is_due() and case.outside_step != step):
                break
        self._pass_on(case)

    def judge(self, case_id: str) -> None:
        """A fast worker's part. Whichever case a wake-up names, those that look urgent come first."""
        for urgent in texts(self._redis.zrangebyscore(keys.DUE_FIRST, "-inf", time.time(), 0, _URGENT_IN_ONE_TURN)):
            self._judge(urgent)
        self._judge(case_id)

    def _judge(self, case_id: str) -> None:
        # A lease costs writes to disk, and many wake-ups are doubles.
        if (case := self._store.peek(case_id)) and case.is_due():
            self._pass_on(case if case.outside_step else self._under_lease(case_id, "fast"))

    def call_out(self, case_id: str, lines: Lines) -> None:
        """An outside worker's part: a send, or a call to the tracker or the customer lookup."""
        if (case := self._store.peek(case_id)) and case.outside_step:
            lines.serve(case, self._call_out)

    def _call_out(self, case_id: str) -> None:
        if (case := self._store.peek(case_id)) and case.outside_step and case.is_due():
            self._pass_on(self._under_lease(case_id, "outside"))

    def advance_most_urgent(self) -> None:
        """One model step. The store keeps the order, so a wake-up names no case and may be sent twice."""
        for case_id in self._store.model_queue(limit=32):
            if case := self._under_lease(case_id, "model"):
                self._pass_on(case)
                return

    def give_up_on_model(self, case_id: str, detail: str) -> None:
        self._pass_on(self._under_lease(case_id, "fast", lambda runner, id_: runner.give_up_on_model(id_, detail)))

    def _under_lease(
        self, case_id: str, queue: Queue, work: Callable[[Runner, str], Case] = Runner.advance
    ) -> Case | None:
        """The case as it is afterwards. None if it is another worker's, or gone."""
        with leased(self._redis, case_id) as lease:
            if lease is None:
                return None
            store = CaseStore(self._redis, lease)
            if not (seen := store.peek(case_id)):
                return None  # a late wake-up for a case that was removed
            try:
                if lease.crashes >= MAX_CRASHES:
                    reason = f"Its worker died {MAX_CRASHES} times."
                    done = store.update(case_id, lambda case: mark_failed(case, reason))
                elif seen.mailbox not in self._services.settings.mailbox_names:
                    done = store.update(case_id, _park_without_mailbox)
                else:
                    done = work(self._runner(seen, store, queue), case_id)
            except (LeaseLost, Refused):
                log.warning("case=%s was taken over while this worker stalled", case_id)
                self._drop_late_checkpoints(seen)
                return None
            self._drop_ended_runs(done, keep_steps=True)
        # Read after the release: a wake-up that came while we held the lease was dropped.
        if case := store.peek(case_id):
            log.info("case=%s status=%s holds=%s", case.id, case.status, ",".join(case.holds))
        return case

    def _pass_on(self, case: Case | None) -> None:
        if case and case.wake_at is not None and case.wake_at <= time.time():
            (self._waker.outside if case.outside_step else self._waker.case_under_way)(case.id)
        elif case and case.model_wait_since:
            self._waker.model_queue()

    def _runner(self, case: Case, store: CaseStore, queue: Queue) -> Runner:
        services, errands = self._services.of_mailbox(case.mailbox), Errands()
        settings = services.settings
        context = services.context(store, self._bugs, *self._way_out(settings))
        if queue != "outside":
            remote_bugs = self._bugs if settings.github_repo else None
            context = errands.guarding(context, remote_customers=bool(settings.customers_url), remote_bugs=remote_bugs)
        return Runner(self._graph, context, queue=queue, patience=settings.retry_seconds, errands=errands)

    def _way_out(self, settings: Settings) -> tuple[Outbox, LiveGate]:
        if settings.mailbox_name not in self._ways_out:
            outbox: Outbox = RecordingOutbox() if settings.mode == "shadow" else SmtpOutbox(settings.smtp, self._redis)
            self._ways_out[settings.mailbox_name] = outbox, LiveGate(self._store, settings)
        return self._ways_out[settings.mailbox_name]

    def _drop_late_checkpoints(self, seen: Case) -> None:
        """Checkpoints are written without a look at the lease, so ours may have outlived the case."""
        if not (case := self._store.peek(seen.id)):
            self._threads.drop(seen.id, seen.run + _RUNS_IN_ONE_TURN, keep_steps=False)
        else:
            self._drop_ended_runs(case, keep_steps=False)

    def _drop_ended_runs(self, case: Case, *, keep_steps: bool) -> None:
        """Also while the case is open: each run holds the text of all the unanswered mail before it."""
        if last_ended := case.run if case.finished else case.run - 1:
            self._threads.drop(case.id, last_ended, keep_steps=keep_steps)
