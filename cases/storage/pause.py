"""The switch that stops all sending. It lives in Redis, so it holds on every machine and across restarts."""

from contextlib import suppress
from datetime import datetime

from pydantic import BaseModel, Field
from redis import Redis

from cases.errors import Postponed, Refused
from cases.events import Happened
from cases.model import SYSTEM, UNTIL_RESUMED, Case, Status, now
from cases.storage import keys
from cases.storage.store import CaseStore


class Switch(BaseModel):
    """Who paused or resumed, and when."""

    by: str
    at: datetime = Field(default_factory=now)
    note: str = ""

    def line(self) -> str:
        return f"by {self.by} at {self.at.astimezone():%Y-%m-%d %H:%M:%S %Z}" + (f" ({self.note})" if self.note else "")


def pause(redis: Redis, by: str, note: str = "") -> bool:
    """False if sending is paused already. The first record then stands."""
    return bool(redis.set(keys.PAUSED, Switch(by=by, note=note).model_dump_json(), nx=True))


def resume(redis: Redis, by: str) -> bool:
    """False if sending was not paused. `release_replies` comes next."""
    if not redis.exists(keys.PAUSED):
        return False
    pipe = redis.pipeline()
    pipe.delete(keys.PAUSED)
    pipe.set(keys.RESUMED, Switch(by=by).model_dump_json())
    pipe.execute()
    return True


def current_pause(redis: Redis) -> Switch | None:
    return _read(redis, keys.PAUSED)


def last_resume(redis: Redis) -> Switch | None:
    return _read(redis, keys.RESUMED)


def wait_if_paused(redis: Redis) -> None:
    if redis.exists(keys.PAUSED):
        raise Postponed(UNTIL_RESUMED)


def release_replies(store: CaseStore) -> list[str]:
    """Make the replies that a past pause held back due, and return their cases' ids. Safe to run at any time."""
    if current_pause(store.redis):
        return []
    by = resumed.by if (resumed := last_resume(store.redis)) else SYSTEM

    def release(case: Case) -> None:
        if case.wake_at == UNTIL_RESUMED:
            case.log(Happened.RESUMED, "the reply had waited while sending was paused", by)
            case.wake()  # which also forgets earlier failures, so the pause does not use up the time for retries

    held = [case.id for case in store.with_status(Status.SENDING) if case.wake_at == UNTIL_RESUMED]
    for case_id in held:
        with suppress(Refused):  # erased meanwhile
            store.update(case_id, release)
    return held


def waited_out_a_pause(case: Case) -> bool:
    return any(event.kind == Happened.RESUMED for event in case.newest_events)


def _read(redis: Redis, key: str) -> Switch | None:
    stored = redis.get(key)
    return Switch.model_validate_json(stored) if stored else None
