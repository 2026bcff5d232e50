"""How far a mailbox folder has been read."""

from datetime import date

from pydantic import BaseModel
from redis import Redis

from cases.storage import keys


class Cursor(BaseModel):
    uidvalidity: int
    uid: int  # every mail up to this one is stored, or was there before the first start
    first_start: float
    renumbered_up_to: int = 0  # UIDs that a change of UIDVALIDITY gave to mail that may be old
    backfill_since: date | None = None  # a `--since` that is not finished yet
    backfilled_uid: int = 0


def load_cursor(redis: Redis, folder: str) -> Cursor | None:
    stored = redis.hget(keys.CURSORS, folder)
    return Cursor.model_validate_json(stored) if stored else None


def save_cursor(redis: Redis, folder: str, cursor: Cursor) -> None:
    redis.hset(keys.CURSORS, folder, cursor.model_dump_json())


def remember_old_mail(redis: Redis, header_keys: list[str]) -> None:
    """Mail that was there at the first start, which must not look new after the server renumbers the folder."""
    for start in range(0, len(header_keys), 1000):
        redis.sadd(keys.OLD_MAIL, *header_keys[start : start + 1000])


def is_old_mail(redis: Redis, header_key: str) -> bool:
    return bool(redis.sismember(keys.OLD_MAIL, header_key))
