"""Wakes whatever has stalled. It is safe to run twice, and its cost follows the open cases only."""

import time

from redis import Redis

from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.health import note_pulse, read_pulse
from cases.storage.one_way import raise_score
from cases.storage.sleepers import last_sleeper, recall_sleepers
from cases.storage.snoozed import wake_snoozed
from cases.storage.store import CaseStore
from worker.advance import Advancer
from worker.queues import FAST, MODEL, OUTSIDE, Waker
from worker.reprocessing.waking import wake_batches

MODEL_WORKER_PATIENCE = 40  # with a sweep every five seconds, mail is parked within the minute
_BATCH = 200
_SNOOZE = 3


def sweep(redis: Redis, waker: Waker, advancer: Advancer) -> None:
    store, now = CaseStore(redis), time.time()
    if _clock_may_have_stepped_back(store, now):
        recall_sleepers(store, now - 1)
    wake_snoozed(store)
    note_pulse(redis, "sweep", good_for=60)
    _wake_due_cases(redis, waker, now)
    waiting = store.model_queue(_BATCH)
    if read_pulse(redis, "model-worker").at > now + MODEL_WORKER_PATIENCE:
        note_model_worker(redis)  # the clock stepped back, so it gets its time to show again that it lives
    if not read_pulse(redis, "model-worker").overdue:
        for _ in range(len(waiting) - redis.llen(MODEL)):
            waker.model_queue()
        wake_batches(redis, waker)
        return
    for case_id in waiting:
        if abs(now - (store.get(case_id).model_wait_since or now)) > MODEL_WORKER_PATIENCE:
            advancer.give_up_on_model(case_id, "No model worker is running, or the model is still being fetched.")


def _wake_due_cases(redis: Redis, waker: Waker, now: float) -> None:
    """A long queue is mostly the wake-ups of these same cases, and adding more would only lengthen it."""
    for case_id in _take_due(redis, keys.DUE_OUTSIDE, OUTSIDE, now):
        waker.outside(case_id)
    for case_id in _take_due(redis, keys.DUE, FAST, now):
        if redis.zscore(keys.DUE_OUTSIDE, case_id) is None:
            waker.case(case_id)


def _take_due(redis: Redis, index: str, queue: str, now: float) -> list[str]:
    """They are kept out of the next sweep, so that those behind them get a turn."""
    due = texts(redis.zrangebyscore(index, "-inf", now - 1, 0, max(_BATCH - redis.llen(queue), 0)))
    for case_id in due:
        raise_score(redis, index, case_id, now + _SNOOZE)
    return due


def _clock_may_have_stepped_back(store: CaseStore, now: float) -> bool:
    """It reads one case at most. The last sweep tells, unless the clock was ahead only between two of them."""
    last_sweep = read_pulse(store.redis, "sweep")
    if last_sweep.overdue or last_sweep.at > now + 1:
        return True
    sleeper = last_sleeper(store, after=now + 2 * _SNOOZE)
    return bool(sleeper and sleeper.is_due())


def note_model_worker(redis: Redis) -> None:
    note_pulse(redis, "model-worker", MODEL_WORKER_PATIENCE)
