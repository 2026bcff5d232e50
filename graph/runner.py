"""Takes one case as far as it can go now. The caller holds the case's lease.

The store owns the truth. Each turn compares the case with its checkpoint and takes the one step that follows, so
it does not matter where an earlier worker stopped.
"""

import logging
import math
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, cast

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command, StateSnapshot
from langsmith import tracing_context
from redis import RedisError

from cases.conversation import mark_unconfirmed
from cases.errors import LeaseLost, NeedsPerson, Postponed, Superseded, Transient
from cases.events import Happened
from cases.holds import Hold, for_new_pass
from cases.lifecycle import Move
from cases.model import IN_PROGRESS, Case, Status
from graph.context import Context
from graph.outside_calls import Errands
from graph.progress import park, record_findings, record_labels
from graph.state import State, model_failed
from graph.wiring import MODEL_NODES, Graph

log = logging.getLogger(__name__)

Queue = Literal["fast", "model", "outside"]

_MAX_TURNS = 80
_LONGEST_BACK_OFF = 30.0
_WAITING_NODES = ("review", "ask_customer")
_BEFORE_QUOTING = {"consult", "rephrase"}


def thread_config(case: Case) -> RunnableConfig:
    # The thread id alone: a config that carries a checkpoint id would replay from there, and send again.
    return {"configurable": {"thread_id": case.thread_id}, "recursion_limit": 30}


def mark_failed(case: Case, reason: str, details: str = "") -> None:
    if case.has_claim:
        mark_unconfirmed(case, reason)
    elif case.status in IN_PROGRESS:
        case.move(Move.BROKE)
        case.error = details or reason
        case.hold(Hold.ERROR, reason)
        case.log(Happened.FAILED, reason)
    else:
        case.stop_waiting()


class Runner:
    def __init__(
        self, graph: Graph, context: Context, *, queue: Queue | None, patience: float, errands: Errands | None = None
    ) -> None:
        """`queue`: the one that we run on, or None to do everything. `patience`: seconds that a service may fail.

        With `errands`, sending and the calls that they stop are left to the outside queue.
        """
        self._errands = errands
        self._graph, self._context, self._records = graph, context, context.records
        self._queue, self._patience, self._asked_model = queue, patience, False

    def advance(self, case_id: str) -> Case:
        return self._guarded(case_id, lambda: self._turns(case_id))

    def give_up_on_model(self, case_id: str, detail: str) -> Case:
        def divert() -> None:
            if (case := self._records.get(case_id)).model_wait_since:
                self._divert_to_review(case, {Hold.MODEL_UNAVAILABLE.value: detail})
            self._turns(case_id)

        return self._guarded(case_id, divert)

    def _guarded(self, case_id: str, work: Callable[[], None]) -> Case:
        try:
            # LANGSMITH_TRACING in the environment would otherwise upload customers' mail.
            with tracing_context(enabled=False):
                work()
        except (LeaseLost, RedisError):
            raise  # nothing can be recorded now; the sweep brings the case back
        except Exception as error:
            if outage := _redis_failure_behind(error):
                raise outage from None
            reason, details = f"Unexpected {type(error).__name__}.", traceback.format_exc()
            log.error("case=%s failed with %s; `triage show` has the traceback", case_id, type(error).__name__)
            self._records.update(case_id, lambda case: mark_failed(case, reason, details))
        return self._records.get(case_id)

    def _turns(self, case_id: str) -> None:
        for _ in range(_MAX_TURNS):
            case = self._records.get(case_id)
            if not case.model_wait_since and not case.is_due():
                return
            try:
                if not self._turn(case):
                    return
            except Superseded:
                continue
            except Postponed as postponed:
                self._sleep(case, postponed.until)
            except NeedsPerson as error:
                self._wait_or_park(case, error)
        raise RuntimeError(f"The case did not come to rest in {_MAX_TURNS} turns.")

    def _turn(self, case: Case) -> bool:
        """Take one step. False when the case must now wait its turn on a queue."""
        if case.has_claim:
            self._records.update(case.id, lambda case: mark_unconfirmed(case, "The worker stopped while sending."))
            return True
        snapshot = self._graph.get_state(thread_config(case))
        if case.decision and case.decision.id != snapshot.values.get("decision", {}).get("id"):
            self._deliver_decision(case, snapshot)
        elif snapshot.created_at is None:
            self._invoke(case, self._first_state(case))
        else:
            return self._go_on(case, snapshot)
        return True

    def _deliver_decision(self, case: Case, snapshot: StateSnapshot) -> None:
        assert case.decision
        if snapshot.interrupts:
            self._invoke(case, Command(resume={snapshot.interrupts[0].id: case.decision.model_dump()}))
        else:  # the reviewer did not wait for the draft
            self._divert_to_review(case, case.holds)

    def _go_on(self, seen: Case, snapshot: StateSnapshot) -> bool:
        state = cast(State, snapshot.values)
        # Not `snapshot.next`, which is empty when a node's result was saved but the following checkpoint was not.
        upcoming = {task.name for task in snapshot.tasks}
        needs_model = not upcoming.isdisjoint(MODEL_NODES)
        outside_step = "send" if "send" in upcoming else self._call_owed(seen, snapshot)
        must_wait = not self._may_run(needs_model, outside_step)

        def change(case: Case) -> None:
            _require_unchanged(case, seen)
            if case.status is not Status.REJECTED:
                record_findings(case, state, at_review=bool(snapshot.interrupts))
            case.outside_step = outside_step if self._errands else ""
            if snapshot.interrupts:
                park(case, state)
            elif not upcoming:
                _finish(case, state)
            elif needs_model:
                case.move(Move.NEEDS_MODEL)
                case.wake_at, case.model_wait_since = None, case.model_wait_since or time.time()
            else:
                if "send" in upcoming:
                    case.move(Move.CLEARED)
                case.wake_at, case.model_wait_since = case.wake_at or time.time(), None

        self._records.update(seen.id, change)
        if upcoming and not snapshot.interrupts and not must_wait:
            self._asked_model |= needs_model
            self._invoke(seen, None)
        return not must_wait

    def _call_owed(self, case: Case, snapshot: StateSnapshot) -> str:
        wanted = self._errands and (self._errands.wanted or case.outside_step)
        return wanted if wanted and wanted in snapshot.next else ""

    def _may_run(self, needs_model: bool, outside_step: str) -> bool:
        if self._queue == "outside":
            return bool(outside_step)
        if outside_step and self._errands:
            return False
        if self._queue == "model":
            # One call a turn lets more urgent mail in between, and a slow mail server must not hold up the model.
            return not (outside_step or (needs_model and self._asked_model))
        return self._queue is None or not needs_model

    def _wait_or_park(self, seen: Case, error: NeedsPerson) -> None:
        failing_for = time.time() - (seen.failing_since or time.time())
        # Waiting for the model would keep mail from people who can answer it without one.
        if not isinstance(error, Transient) or error.hold is Hold.MODEL_UNAVAILABLE or failing_for >= self._patience:
            may_pass = isinstance(error, Transient) and seen.failing_since is not None
            self._records.update(seen.id, lambda case: setattr(case, "failure_may_pass", may_pass))
            self._divert_to_review(seen, {error.hold.value: str(error)})
            return

        wait = max(min(failing_for, error.worth_a_try_in, _LONGEST_BACK_OFF), 3)
        self._sleep(seen, time.time() + wait, failure=str(error))

    def _sleep(self, seen: Case, until: float, failure: str = "") -> None:
        def change(case: Case) -> None:
            if (case.run, case.decision) == (seen.run, seen.decision) and case.wake_at is not None:
                case.wake_at, case.wait_began = until, time.time()
                if failure and case.failing_since is None:
                    case.log(Happened.WILL_RETRY, failure)
                if failure:  # no later than now, since the clock may have stepped back
                    case.failing_since = min(case.failing_since or math.inf, time.time())

        self._records.update(seen.id, change)

    def _divert_to_review(self, case: Case, holds: dict[str, str]) -> None:
        """Drop whatever the run was about to do, and stop it at the review interrupt."""
        update: State = {**self._first_state(case), "holds": for_new_pass(case.holds) | holds, "route": "review"}
        config, after = thread_config(case), "check"
        if model_failed(holds) and {task.name for task in self._graph.get_state(config).tasks} & _BEFORE_QUOTING:
            update["route"], after = "check", "prepare"  # which quotes the articles, and goes on to review
        self._graph.update_state(config, update, as_node=after)
        self._invoke(case, None)

    @staticmethod
    def _first_state(case: Case) -> State:
        return {"case_id": case.id, "run": case.run, "holds": for_new_pass(case.holds)}

    def _invoke(self, case: Case, given: State | Command[Any] | None) -> None:
        # An outside worker has no encoders, so it stops before all but a decision's own nodes.
        stops = (
            self._graph.builder.nodes.keys() - _WAITING_NODES if self._queue == "outside" else {*MODEL_NODES, "send"}
        )
        steps = self._graph.stream(
            given,
            thread_config(case),
            context=self._context,
            durability="sync",  # by default a node may start before the checkpoint that allows it is written
            interrupt_before=list(stops),
            stream_mode="updates",
        )
        for step in steps:
            # At once, so that a held mail is listed while it waits for the index, the tracker or the lookup.
            if (labels := step.get("classify")) and labels["holds"]:
                self._records.update(case.id, partial(_list_early, seen=case, labels=labels))


def _list_early(case: Case, seen: Case, labels: State) -> None:
    if (case.run, case.decision) == (seen.run, seen.decision):
        record_labels(case, labels)


def _redis_failure_behind(error: BaseException | None) -> RedisError | None:
    """The official saver wraps Redis's errors in its own, which must not fail a case for an outage."""
    while error and not isinstance(error, RedisError):
        error = error.__cause__
    return error if isinstance(error, RedisError) else None


def _require_unchanged(case: Case, seen: Case) -> None:
    if (case.run, case.decision, case.status) != (seen.run, seen.decision, seen.status):
        raise Superseded


def _finish(case: Case, state: State) -> None:
    if case.status is Status.REJECTED:
        case.stop_waiting()
    elif reason := state.get("ignored_because"):
        case.ignored_because = reason
        case.log(Happened.IGNORED, reason)
        case.move(Move.AUTOMATED)
    else:
        mark_failed(case, "The run ended with no outcome.")
