"""The evidence for earned sending, in the order in which it came. Entries are written with their case's change."""

from collections.abc import Iterator
from typing import Literal, cast

from pydantic import BaseModel
from redis import Redis

from cases.evidence import Entry
from cases.storage import keys

LOG, SUMMARY, AUDIT = map(keys.autonomy, ("evidence", "summary", "audit"))
_CHUNK = 5000


class Change(BaseModel):
    """A promotion or a withdrawal."""

    at: float
    topic: str  # empty if it is about the threshold, and so about all
    what: Literal["promoted", "withdrawn"]
    why: str


def add_entries(redis: Redis, entries: list[Entry]) -> None:
    if entries:
        redis.rpush(LOG, *(entry.model_dump_json(exclude_defaults=True) for entry in entries))


def entries_from(redis: Redis, start: int) -> Iterator[Entry]:
    while chunk := cast(list[bytes], redis.lrange(LOG, start, start + _CHUNK - 1)):
        yield from map(Entry.model_validate_json, chunk)
        start += len(chunk)


def changes_from(redis: Redis, start: int) -> list[Change]:
    """A negative `start` counts from the end."""
    return list(map(Change.model_validate_json, cast(list[bytes], redis.lrange(AUDIT, start, -1))))
