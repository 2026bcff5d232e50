"""Has the Celery processes record their signs of life, for `triage status`."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from celery import signals
from redis import Redis

from cases.errors import NeedsPerson
from cases.holds import Hold
from cases.storage.health import keep_pulse, note_pulse
from worker import queues
from worker.beat import round_ended
from worker.health.probes import ATTEMPT_COUNTS_FOR
from worker.setup.logs import scrub

if TYPE_CHECKING:  # slow to import, and the schedule has no use for it
    from backends.language_model import Answer, Messages, Model

_EVERY, _GOOD_FOR = 5, 40


def watch_schedule(redis: Redis) -> None:
    round_ended.connect(lambda **_: keep_pulse(redis, "schedule", _GOOD_FOR), weak=False)


def while_working(note: Callable[[], None]) -> None:
    """From a thread of the worker's main process, so that a long task does not interrupt it."""

    def repeat() -> None:
        while True:
            note()
            time.sleep(_EVERY)

    signals.worker_ready.connect(lambda **_: threading.Thread(target=repeat, daemon=True).start(), weak=False)


def watch_fast_worker(redis: Redis, part: str = "fast-worker") -> None:
    """Or an outside one. The steps of both count as the fast queue's, since either takes cases that are due."""

    def note_step(task: Any, state: str, **_: object) -> None:
        if task.name in (queues.ADVANCE, queues.CALL_OUT) and state == "SUCCESS":
            keep_pulse(redis, "fast-step", _GOOD_FOR)

    while_working(lambda: keep_pulse(redis, part, _GOOD_FOR))
    signals.task_postrun.connect(note_step, weak=False)


class WatchedModel:
    """Ollama can list a model that it cannot run, so the real calls count as well as the probe."""

    def __init__(self, model: Model, redis: Redis) -> None:
        self._model, self._redis = model, redis

    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        try:
            answer = self._model.ask(messages, shape, max_tokens)
        except NeedsPerson as error:
            problem = scrub(str(error)) if error.hold is Hold.MODEL_UNAVAILABLE else ""
            note_pulse(self._redis, "model-call", ATTEMPT_COUNTS_FOR, problem)
            raise
        keep_pulse(self._redis, "model-call", ATTEMPT_COUNTS_FOR)
        return answer
