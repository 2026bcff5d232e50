"""Questions with what the team made of them. They are kept in Redis, so that every worker learns the same."""

import secrets
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any, Literal, NamedTuple, cast

from pydantic import BaseModel, ConfigDict
from redis import Redis

from cases.model import FIRST_MAILBOX
from cases.storage import keys
from cases.storage.connection import texts

Origin = Literal["past", "approved", "edited", "written", "rejected", "chosen", "colleague", "wrong"]
Citation = list[str]  # names by which an article is known, the surest first, so that it survives a renaming

_CHUNK = 1000
# One script, so that changes are numbered in the order in which they can be read. An empty lesson is a removal.
_WRITE = """
    redis.call('SET', KEYS[6], ARGV[1], 'NX')
    for i = 2, #ARGV, 4 do
        local id = ARGV[i]
        redis.call('HDEL', KEYS[7], id)
        for key = 1, 2 do
            local value = ARGV[i + key]
            if value == '' then redis.call('HDEL', KEYS[key], id) else redis.call('HSET', KEYS[key], id, value) end
        end
        if ARGV[i + 1] == '' then redis.call('ZREM', KEYS[3], id) else redis.call('ZADD', KEYS[3], ARGV[i + 3], id) end
        redis.call('ZADD', KEYS[4], redis.call('INCR', KEYS[5]), id)
    end
"""
# Not for a lesson that was removed meanwhile, since nothing would ever take its vector away.
_KEEP_VECTOR = "if redis.call('HEXISTS', KEYS[1], ARGV[1]) == 1 then redis.call('HSET', KEYS[2], ARGV[1], ARGV[2]) end"


class Gist(BaseModel):
    """What the search needs of a lesson. It holds no readable text."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    vector: bytes
    terms: bytes
    voter: str  # the same for all of one customer's lessons
    fits: list[Citation] = []
    unfit: list[Citation] = []
    mailbox: str = FIRST_MAILBOX


class Lesson(BaseModel):
    id: str
    origin: Origin
    at: datetime
    subject: str
    body: str
    answer: str = ""  # may name another customer, so it is never sent
    sender: str = ""
    case_id: str = ""
    articles: list[str] = []  # that the answer rested on, as they were called then
    found_by: Literal["link", "wording", "reviewer", ""] = ""
    gist: Gist


class Position(NamedTuple):
    """How far a reader has followed the changes."""

    store: bytes = b""
    change: int = 0


class Lessons:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def put(self, lessons: Iterable[Lesson]) -> None:
        """All or none. One with a known id replaces it."""
        self._write(
            (lesson.id, lesson.model_dump_json(), _for_search(lesson.gist), lesson.at.timestamp()) for lesson in lessons
        )

    def remove(self, ids: Iterable[str]) -> None:
        self._write((id_, "", "", 0) for id_ in ids)

    def ids(self, before: float | None = None) -> list[str]:
        """Oldest first."""
        return texts(self._redis.zrangebyscore(keys.LESSON_DATES, "-inf", "+inf" if before is None else before))

    def each(self, ids: list[str]) -> Iterator[Lesson]:
        for _, stored in self._fields(keys.LESSONS, ids):
            if stored:
                yield Lesson.model_validate_json(stored)

    def changes(self, since: Position) -> tuple[Position, dict[str, Gist | None]]:
        """Costs one MGET while nothing changes. If the position's store differs, all that was read before is void."""
        store, count = cast(list[bytes | None], self._redis.mget(keys.LESSONS_STORE, keys.LESSON_COUNTER))
        now = Position(store or b"", int(count or 0))
        if now == since:
            return now, {}
        start = since.change if now.store == since.store and now.change > since.change else 0
        ids = texts(self._redis.zrangebyscore(keys.LESSON_CHANGES, f"({start}", "+inf"))
        gists = self._fields(keys.LESSON_GISTS, ids)
        return now, {id_: Gist.model_validate_json(stored) if stored else None for id_, stored in gists}

    def multilingual_vectors(self, ids: list[str]) -> dict[str, bytes]:
        """Those that have been made. A team with only English mail has none."""
        return {id_: vector for id_, vector in self._fields(keys.LESSON_VECTORS, ids) if vector}

    def keep_multilingual_vector(self, id_: str, vector: bytes) -> None:
        self._redis.register_script(_KEEP_VECTOR)([keys.LESSONS, keys.LESSON_VECTORS], [id_, vector])

    def _fields(self, key: str, ids: list[str]) -> Iterator[tuple[str, Any]]:
        for start in range(0, len(ids), _CHUNK):
            chunk = ids[start : start + _CHUNK]
            yield from zip(chunk, self._redis.hmget(key, chunk), strict=True)

    def _write(self, rows: Iterable[tuple[str, str, str, float]]) -> None:
        names = [keys.LESSONS, keys.LESSON_GISTS, keys.LESSON_DATES, keys.LESSON_CHANGES, keys.LESSON_COUNTER]
        if values := [value for row in rows for value in row]:
            names += [keys.LESSONS_STORE, keys.LESSON_VECTORS]
            self._redis.register_script(_WRITE)(names, [secrets.token_hex(8), *values])


def _for_search(gist: Gist) -> str:
    return gist.model_dump_json() if gist.fits or gist.unfit else ""
