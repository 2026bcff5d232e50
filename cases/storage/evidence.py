"""The evidence for earned sending, in the order in which it came. Entries are written with their case's change."""

from collections.abc import Iterator
from itertools import groupby
from typing import Literal, cast

from pydantic import BaseModel
from redis import Redis

from cases.evidence import Entry
from cases.model import FIRST_MAILBOX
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
    for mailbox, own in groupby(entries, lambda entry: entry.mailbox):
        redis.rpush(keys.of_mailbox(LOG, mailbox), *(entry.model_dump_json(exclude_defaults=True) for entry in own))


def entries_from(redis: Redis, start: int, mailbox: str = FIRST_MAILBOX) -> Iterator[Entry]:
    while chunk := cast(list[bytes], redis.lrange(keys.of_mailbox(LOG, mailbox), start, start + _CHUNK - 1)):
        yield from map(Entry.model_validate_json, chunk)
        start += len(chunk)


def changes_from(redis: Redis, start: int, mailbox: str = FIRST_MAILBOX) -> list[Change]:
    """A negative `start` counts from the end."""
    stored = cast(list[bytes], redis.lrange(keys.of_mailbox(AUDIT, mailbox), start, -1))
    return list(map(Change.model_validate_json, stored))
