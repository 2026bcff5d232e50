"""Holds that a reviewer called needless. They are kept in Redis, so that every worker holds the same mail."""

import secrets
from collections.abc import Sequence
from datetime import datetime
from typing import cast

from pydantic import BaseModel, ConfigDict
from redis import Redis

from cases.storage import keys


class Passage(BaseModel):
    """A mail, or one request of several in it."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    subject: str
    body: str
    meaning: bytes
    signs: list[tuple[str, str]] = []  # the name of a hold, and the words that were taken for a sign of it


class NeedlessHold(BaseModel):
    id: str
    hold: str
    at: datetime
    case_id: str
    senders: list[str]
    passages: list[Passage]


class NeedlessHolds:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def version(self) -> bytes:
        """Changes whenever they do. Empty until one is taught."""
        return cast(bytes | None, self._redis.get(keys.NEEDLESS_HOLDS_VERSION)) or b""

    def all(self) -> list[NeedlessHold]:
        stored = cast(dict[bytes, bytes], self._redis.hgetall(keys.NEEDLESS_HOLDS))
        return [NeedlessHold.model_validate_json(stored[key]) for key in sorted(stored)]

    def put(self, holds: Sequence[NeedlessHold]) -> None:
        """One with a known id replaces it."""
        pipe = self._redis.pipeline()
        for hold in holds:
            pipe.hset(keys.NEEDLESS_HOLDS, hold.id, hold.model_dump_json())
        pipe.set(keys.NEEDLESS_HOLDS_VERSION, secrets.token_hex(8))
        pipe.execute()

    def remove(self, ids: Sequence[str]) -> None:
        if ids:
            pipe = self._redis.pipeline()
            pipe.hdel(keys.NEEDLESS_HOLDS, *ids)
            pipe.set(keys.NEEDLESS_HOLDS_VERSION, secrets.token_hex(8))
            pipe.execute()
