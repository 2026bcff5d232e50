"""Wakes whatever has stalled. It is safe to run twice, and its cost follows the open cases only."""

import time

from redis import Redis

from cases.storage.health import note_pulse, read_pulse
from cases.storage.sleepers import last_sleeper, recall_sleepers
from cases.storage.store import CaseStore
from worker.advance import Advancer
from worker.queues import FAST, MODEL, Waker
from worker.reprocessing.waking import wake_batches

MODEL_WORKER_PATIENCE = 40  # with a sweep every five seconds, mail is parked within the minute
_BATCH = 200
_SNOOZE = 3


def sweep(redis: Redis, waker: Waker, advancer: Advancer) -> None:
    store, now = CaseStore(redis), time.time()
    if _clock_may_have_stepped_back(store, now):
        recall_sleepers(store, now - 1)
    note_pulse(redis, "sweep", good_for=60)
    # A long queue is mostly the wake-ups of these same cases; adding more would only lengthen it.
    for case_id in store.due(now - 1, limit=max(_BATCH - redis.llen(FAST), 0)):
        store.snooze(case_id, now + _SNOOZE)
        waker.case(case_id)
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


def _clock_may_have_stepped_back(store: CaseStore, now: float) -> bool:
    """It reads one case at most. The last sweep tells, unless the clock was ahead only between two of them."""
    last_sweep = read_pulse(store.redis, "sweep")
    if last_sweep.overdue or last_sweep.at > now + 1:
        return True
    sleeper = last_sleeper(store, after=now + 2 * _SNOOZE)
    return bool(sleeper and sleeper.is_due())


def note_model_worker(redis: Redis) -> None:
    note_pulse(redis, "model-worker", MODEL_WORKER_PATIENCE)
