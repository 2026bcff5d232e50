"""One case of a batch at a time, behind live mail. The store keeps the order, so a wake-up names no case."""

import logging
import time
from collections.abc import Callable
from functools import cached_property
from typing import cast

from pydantic import BaseModel
from redis import Redis, RedisError

from backends.bugs import Bugs, RecordingBugs
from backends.language_model import Answer, Messages, Model
from cases.errors import LeaseLost, NeedsPerson, Refused
from cases.holds import Hold, Trait, explain, having
from cases.model import Case, Status
from cases.storage.batches import Batch, Batches, Result
from cases.storage.lease import leased
from cases.storage.store import CaseStore
from worker.advance import MAX_CRASHES
from worker.dry_run import Run, run_in_memory
from worker.queues import Waker
from worker.reprocessing.applying import Applier
from worker.reprocessing.comparing import foreseen
from worker.reprocessing.history import outage_holds, why_not_apply, why_not_rerun
from worker.reprocessing.marks import Marks
from worker.reprocessing.replay import KnownTickets, rewound
from worker.setup.bugs import open_bugs
from worker.setup.services import Services

log = logging.getLogger(__name__)

_LOOK_AHEAD = 32  # past the cases that other workers have


class _YieldingModel:
    """Ends a rerun when live mail waits for the model. It keeps its answers, so the next try gets further."""

    def __init__(self, model: Model, live_mail_waits: Callable[[], bool]) -> None:
        self._model, self._live_mail_waits = model, live_mail_waits
        self._answers: dict[str, BaseModel] = {}
        self.gave_way = False

    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        if (key := repr(messages)) not in self._answers:
            if self._live_mail_waits():
                self.gave_way = True
                raise NeedsPerson(Hold.MODEL_UNAVAILABLE, "Live mail comes first.")
            self._answers[key] = self._model.ask(messages, shape, max_tokens)
        return cast(Answer, self._answers[key])

    def forget(self) -> None:
        self._answers.clear()


class Reprocessor:
    def __init__(self, services: Services, redis: Redis, waker: Waker, *, behind_live_mail: bool = True) -> None:
        """Where no worker runs, live mail would never get out of the way."""
        self._services, self._redis, self._waker, self._behind_live_mail = services, redis, waker, behind_live_mail
        self._store, self._batches, self._marks = CaseStore(redis), Batches(redis), Marks(redis)
        self._model = _YieldingModel(services.model, self._live_mail_waits)
        self._bugs = open_bugs(services.settings, redis)

    def step(self, only: str | None = None) -> bool:
        """Do the next case of the first batch, or of the batch `only`. False if none can be done now."""
        if self._live_mail_waits():
            return False
        for batch in self._batches.unfinished():
            for case_id in self._batches.next_cases(batch.id, _LOOK_AHEAD) if only in (None, batch.id) else []:
                # Not the case's own lease, which would keep a reviewer's decision waiting for the model.
                with leased(self._redis, f"rerun-{case_id}") as lease:
                    if lease is None or not self._batches.owes(batch.id, case_id):
                        continue
                    result = self._guarded(batch, case_id, lease.crashes)
                    if result:
                        self._model.forget()
                        self._batches.record(batch.id, result)
                        log.info("case=%s batch=%s outcome=%s", case_id, batch.id, result.outcome)
                    return result is not None
        return False

    @cached_property
    def _applier(self) -> Applier:
        return Applier(self._redis, self._waker)

    def _live_mail_waits(self) -> bool:
        return self._behind_live_mail and bool(self._store.model_queue(1))

    def _guarded(self, batch: Batch, case_id: str, crashes: int) -> Result | None:
        try:
            case = self._store.get(case_id)
            if crashes >= MAX_CRASHES:
                self._marks.note_rerun(case, time.time(), last_try=True)
                return Result(id=case_id, outcome="failed", reason=f"Its worker died {MAX_CRASHES} times.")
            return self._rerun(batch, case)
        except Refused:
            return Result(id=case_id, outcome="skipped", reason="It has been removed.")
        except LeaseLost:
            return None
        except RedisError:
            raise
        except Exception as error:  # one case must not stop its batch
            log.error("case=%s was not reprocessed", case_id, exc_info=error)
            return Result(id=case_id, outcome="failed", reason=f"Unexpected {type(error).__name__}.")

    def _rerun(self, batch: Batch, case: Case) -> Result | None:
        applies, began_at = batch.kind != "dry_run", time.time()
        if reason := why_not_apply(case) if applies else why_not_rerun(case):
            return Result(id=case.id, outcome="skipped", reason=reason)
        if case.mailbox not in self._services.settings.mailbox_names:
            return Result(id=case.id, outcome="skipped", reason=f"Its mailbox, {case.mailbox}, is not in the settings.")
        self._model.gave_way, services = False, self._services.of_mailbox(case.mailbox)
        if applies and services.settings.mode == "shadow":
            bugs: Bugs = RecordingBugs()
        else:
            bugs = self._bugs if applies else KnownTickets(case)
        run = run_in_memory(services, rewound(case, files_bugs=applies), bugs, self._model)
        if self._model.gave_way:
            return None
        if trouble := _trouble(case, run, applies=applies):
            return Result(id=case.id, outcome="failed", reason=trouble)
        if not applies:
            changes = foreseen(case, run.case)
            return Result(id=case.id, outcome="changed" if changes else "unchanged", changes=changes)
        if not self._batches.owes(batch.id, case.id):  # cancelled meanwhile
            return Result(id=case.id, outcome="skipped")
        result = self._applier.apply(batch, case, run)
        if result and (still_down := _outages(run.case)):
            outcome = "failed" if result.outcome == "unchanged" else result.outcome
            return result.model_copy(update={"outcome": outcome, "reason": still_down})
        if result and result.outcome in ("changed", "unchanged"):
            self._marks.note_rerun(case, began_at, last_try=batch.kind != "redraft")
        return result


def _trouble(case: Case, run: Run, *, applies: bool) -> str:
    """Why the rerun says nothing about the case."""
    if run.case.status is Status.FAILED:
        return run.case.holds[Hold.ERROR]
    if applies and run.case.status is Status.IGNORED:
        return f"It is automated mail: {run.case.ignored_because}"
    new_outages = having(Trait.SERVICE_DOWN, run.case.holds).keys() - case.holds.keys()
    # A case that waits for one service may as well wait for another.
    return _outages(run.case) if new_outages and not (applies and outage_holds(case)) else ""


def _outages(case: Case) -> str:
    return " ".join(explain(name, detail) for name, detail in having(Trait.SERVICE_DOWN, case.holds).items())
