"""Keeps the store small. Each round does a bounded amount of work, and is safe to run twice."""

import logging
import time

from redis import Redis

from cases.model import Case
from cases.storage import keys
from cases.storage.batches import forget_cases
from cases.storage.connection import texts
from cases.storage.examples import Examples
from cases.storage.format import require_format
from cases.storage.indexing import index_backlog
from cases.storage.lease import leased
from cases.storage.lessons import Lessons
from cases.storage.needless import NeedlessHolds
from cases.storage.store import CaseStore
from cases.storage.threads import Threads
from judgement.intent.model_cache import current_model
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

_MOST_CASES = 2000
_SECONDS = 3.0  # for each job: a round takes up an outside worker
_DAY = 86_400


def keep_house(redis: Redis, settings: Settings) -> None:
    require_format(redis)
    store = CaseStore(redis)
    if settings.retention_days:
        before = time.time() - settings.retention_days * _DAY
        _remove_closed_cases(store, before)
        _remove_learned(redis, before)
    drop_finished_runs(store, time.monotonic() + _SECONDS)
    index_backlog(redis, _SECONDS)
    if Examples(redis).version():
        current_model(redis)  # trains after a correction or a removal, so that the next mail need not


def drop_finished_runs(store: CaseStore, deadline: float) -> None:
    """Those that no worker dropped: the poller closed the case, it was removed, or the worker died first."""
    threads = Threads(store.redis)
    for thread_id in texts(store.redis.zrange(keys.FINISHED_RUNS, 0, _MOST_CASES - 1)):
        case_id, _, run = thread_id.rpartition("-")
        with leased(store.redis, case_id) as lease:
            if lease:
                threads.drop(case_id, int(run), keep_steps=store.peek(case_id) is not None)
        if time.monotonic() > deadline:
            return


def _remove_learned(redis: Redis, before: float) -> None:
    lessons, examples, needless = Lessons(redis), Examples(redis), NeedlessHolds(redis)
    lessons.remove(lessons.ids(before)[:_MOST_CASES])
    examples.remove(examples.dated_before(before)[:_MOST_CASES])
    needless.remove([hold.id for hold in needless.all() if hold.at.timestamp() <= before])


def _remove_closed_cases(store: CaseStore, before: float) -> None:
    def expired(case: Case) -> bool:
        return case.finished and case.last_activity.timestamp() <= before

    deadline, removed = time.monotonic() + _SECONDS, []
    for case_id in store.closed_before(before, _MOST_CASES):
        with leased(store.redis, case_id) as lease:
            if lease and store.remove(case_id, only_if=expired):
                removed.append(case_id)
        if time.monotonic() > deadline:
            break
    if removed:
        forget_cases(store.redis, removed)
        log.info("%d closed cases were past their retention, and were removed", len(removed))
