"""Bugs in Redis. A bug and its places in the indexes change in one transaction, so there is no lock to lose."""

import secrets
import time
from collections.abc import Callable
from typing import cast

from pydantic import BaseModel, Field
from redis import Redis
from redis.client import Pipeline

from backends.bugs.tracker import State
from cases.model import Mail, new_id
from cases.storage import keys
from cases.storage.connection import atomically, texts


class Reporter(BaseModel):
    case_id: str
    mail: Mail  # enough of it to answer in its thread after the case is gone


class StoredWording(BaseModel, ser_json_bytes="base64", val_json_bytes="base64"):
    """One reporter's words for a bug. It never changes, so a process can keep it."""

    bug_id: str
    case_id: str
    title: str
    description: str
    vector: bytes
    confidential: bool = False


class Bug(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(16))  # also the marker in its ticket
    tracker: str
    created_at: float = Field(default_factory=time.time)
    title: str
    urgency: str
    wordings: dict[str, str] = {}  # id -> reporter. The first gives the ticket its words.

    ticket: str | None = None
    url: str = ""
    posted_at: float | None = None  # when a request to create the ticket last left, with no outcome known
    state: State = "open"
    state_at: float = 0
    notices_owed: bool = False  # the state changed, and the reporters' notices have not followed yet

    reporters: int = 0
    reporters_shown: int = 1  # what the tracker says
    incident_until: float = 0

    @property
    def incident(self) -> bool:
        return self.state == "open" and time.time() < self.incident_until

    def enter(self, state: State) -> None:
        if state != self.state:
            self.notices_owed |= "fixed" in (state, self.state)
            self.state, self.state_at, self.incident_until = state, time.time(), 0


class BugRecords:
    def __init__(self, redis: Redis) -> None:
        self.redis = redis

    def get(self, bug_id: str) -> Bug:
        return Bug.model_validate_json(cast(bytes, self.redis.get(keys.bug(bug_id))))

    def of_tickets(self, tickets: list[str]) -> list[Bug]:
        return self._load(texts(filter(None, self.redis.hmget(keys.BUGS_OF_TICKET, tickets))) if tickets else [])

    def listed(self, index: str) -> list[Bug]:
        return self._load(texts(self.redis.smembers(index)))

    def reporters(self, bug_id: str) -> list[Reporter]:
        return [Reporter.model_validate_json(stored) for stored in self.redis.hvals(keys.bug_reporters(bug_id))]

    def update(self, bug_id: str, change: Callable[[Bug], None]) -> Bug:
        """`change` may be called more than once, and raises to leave the bug as it is."""

        def attempt(pipe: Pipeline) -> Bug:
            before = self.watch(pipe, bug_id)
            change(bug := before.model_copy(deep=True))
            pipe.multi()
            if bug != before:
                self.write(pipe, bug, before)
            return bug

        return atomically(self.redis, attempt)

    @staticmethod
    def watch(pipe: Pipeline, bug_id: str) -> Bug:
        pipe.watch(keys.bug(bug_id))  # type: ignore[no-untyped-call]
        return Bug.model_validate_json(cast(bytes, pipe.get(keys.bug(bug_id))))

    @staticmethod
    def write(pipe: Pipeline, bug: Bug, before: Bug | None) -> None:
        pipe.set(keys.bug(bug.id), bug.model_dump_json())
        if bug.ticket and not (before and before.ticket):
            pipe.hset(keys.BUGS_OF_TICKET, bug.ticket, bug.id)
        is_open = bug.state == "open"
        memberships = {
            keys.BUGS: True,
            keys.BUGS_UNFILED: is_open and not bug.ticket,
            keys.BUGS_COUNT_OWED: is_open and bool(bug.ticket) and bug.reporters != bug.reporters_shown,
            keys.BUGS_NOTICES_OWED: bug.notices_owed,
        }
        for index, belongs in memberships.items():
            (pipe.sadd if belongs else pipe.srem)(index, bug.id)
        was, now = _matching(before), _matching(bug)
        for key, wording in was - now:
            pipe.srem(key, wording)
        for key, wording in now - was:
            pipe.sadd(key, wording)
        if was != now:
            pipe.set(keys.BUGS_MATCHING_VERSION, new_id())

    def _load(self, ids: list[str]) -> list[Bug]:
        stored = self.redis.mget([keys.bug(id_) for id_ in ids]) if ids else []
        return [Bug.model_validate_json(bug) for bug in stored if bug]


def _matching(bug: Bug | None) -> set[tuple[str, str]]:
    return {(keys.bugs_matching(bug.tracker), id_) for id_ in bug.wordings} if bug and bug.state == "open" else set()
