"""Signs of life from the daemon's parts, so that an empty queue is not mistaken for a quiet day."""

import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from pydantic import BaseModel
from redis import Redis, RedisError

from cases.model import FIRST_MAILBOX
from cases.storage import keys
from cases.storage.connection import texts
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


def known_mailboxes(redis: Redis, configured: Sequence[str] = (FIRST_MAILBOX,)) -> list[str]:
    """Also those that a poller reads, since a reviewer's machine may lack the daemon's settings."""
    prefix = keys.of_mailbox("poller", "")
    pollers = [part for part in texts(redis.hkeys(keys.HEALTH)) if part.startswith(prefix)]
    read = sorted(part.removeprefix(prefix) for part in pollers if not read_pulse(redis, part).overdue)
    return list(dict.fromkeys([*configured, *read]))


def warnings(redis: Redis, mailboxes: Sequence[str] = (FIRST_MAILBOX,)) -> list[str]:
    sweep, mailboxes, found = read_pulse(redis, "sweep"), known_mailboxes(redis, mailboxes), []
    if pause := current_pause(redis):
        found.append(f"Sending was paused {pause.line()}. Replies wait until `triage resume`.")
    unread: dict[str, list[str]] = {}
    for mailbox in mailboxes:
        poller = read_pulse(redis, keys.of_mailbox("poller", mailbox))
        if problem := "no poller is running" if poller.overdue else poller.problem:
            unread.setdefault(problem, []).append(mailbox)
    for problem, names in unread.items():
        which = "" if names == mailboxes else f" to {', '.join(names)}"
        found.append(f"New mail{which} is not being read: {problem}.")
    if sweep.overdue:
        found.append("The workers or the schedule are not running, so cases and decisions may wait. See `triage run`.")
    return found
