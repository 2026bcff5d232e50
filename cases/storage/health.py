"""Signs of life from the daemon's parts, so that an empty queue is not mistaken for a quiet day."""

import time
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel
from redis import Redis, RedisError

from cases.storage import keys
from cases.storage.pause import current_pause

Work = Literal["fast-step", "model-call", "send"]  # the last real attempt
_FRESH_SECONDS = 4


class Pulse(BaseModel):
    at: float = 0
    good_for: float = 0  # seconds within which the next one is due
    problem: str = ""
    last_good: float = 0  # when one last had no problem
    failures: int = 0  # in a row

    @property
    def overdue(self) -> bool:
        """Also if it is far ahead, as after the clock stepped back: a dead part must not look alive for that long."""
        return abs(time.time() - self.at) > self.good_for


def note_pulse(redis: Redis, part: str, good_for: float, problem: str = "") -> None:
    with suppress(RedisError):
        now = time.time()
        pulse = Pulse(at=now, good_for=good_for, problem=problem, last_good=now)
        if problem:
            before = read_pulse(redis, part)
            pulse.last_good, pulse.failures = before.last_good, 1 if before.overdue else before.failures + 1
        redis.hset(keys.HEALTH, part, pulse.model_dump_json())


def keep_pulse(redis: Redis, part: str, good_for: float) -> None:
    """For what goes well many times a second: each write costs Redis a sync to disk, so most are left out."""
    with suppress(RedisError):
        pulse = read_pulse(redis, part)
        if pulse.problem or abs(time.time() - pulse.at) > _FRESH_SECONDS:
            note_pulse(redis, part, good_for)


def read_pulse(redis: Redis, part: str) -> Pulse:
    stored = redis.hget(keys.HEALTH, part)
    return Pulse.model_validate_json(stored) if stored else Pulse()


def warnings(redis: Redis) -> list[str]:
    poller, sweep = read_pulse(redis, "poller"), read_pulse(redis, "sweep")
    found = []
    if pause := current_pause(redis):
        found.append(f"Sending was paused {pause.line()}. Replies wait until `triage resume`.")
    if poller.overdue or poller.problem:
        found.append(f"New mail is not being read: {'no poller is running' if poller.overdue else poller.problem}.")
    if sweep.overdue:
        found.append("The workers or the schedule are not running, so cases and decisions may wait. See `triage run`.")
    return found
