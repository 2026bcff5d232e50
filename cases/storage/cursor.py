"""How far a mailbox folder has been read."""

from datetime import date

from pydantic import BaseModel
from redis import Redis

from cases.model import FIRST_MAILBOX
from cases.storage import keys
from cases.storage.connection import texts


class Landmark(BaseModel):
    """A mail that was read. If its UID comes to name another, the UIDs are no longer the ones that we counted."""

    uid: int
    header_key: str


class Cursor(BaseModel):
    uidvalidity: int
    uid: int  # every mail up to this one is stored, or was there before the first start
    first_start: float
    account: str = ""  # the id of the `Account` whose UIDs these are
    folder: str = ""
    landmark: Landmark | None = None
    renumbered_up_to: int = 0  # UIDs that a change of UIDVALIDITY gave to mail that may be old
    old_until: float = 0  # mail that came by then is old, though it is not listed as such
    partly_listed: bool = False  # the folder had more mail at the first start than is listed as old
    backfill_since: date | None = None  # a `--since` that is not finished yet
    backfilled_uid: int = 0


def load_cursor(redis: Redis, folder: str, mailbox: str = FIRST_MAILBOX) -> Cursor | None:
    stored = redis.hget(keys.of_mailbox(keys.CURSORS, mailbox), folder)
    return Cursor.model_validate_json(stored) if stored else None


def save_cursor(redis: Redis, folder: str, cursor: Cursor, mailbox: str = FIRST_MAILBOX) -> None:
    redis.hset(keys.of_mailbox(keys.CURSORS, mailbox), folder, cursor.model_dump_json())


def sent_cursor_name(folder: str, place: int) -> str:
    """No inbox's cursor has a name like this. The first Sent folder's is as it was when only that one was read."""
    return f":sent:{folder}" if place else ":sent"


def folders_read(redis: Redis, mailbox: str) -> list[str]:
    """The names of its cursors, without those of the Sent folders."""
    return sorted(name for name in _names(redis, mailbox) if not name.startswith(":sent"))


def forget_sent_cursors(redis: Redis, mailbox: str) -> None:
    if names := [name for name in _names(redis, mailbox) if name.startswith(":sent")]:
        redis.hdel(keys.of_mailbox(keys.CURSORS, mailbox), *names)


def _names(redis: Redis, mailbox: str) -> list[str]:
    return texts(redis.hkeys(keys.of_mailbox(keys.CURSORS, mailbox)))


def remember_old_mail(redis: Redis, header_keys: list[str], mailbox: str = FIRST_MAILBOX) -> None:
    """Mail that was there at the first start, which must not look new after the server renumbers the folder."""
    for start in range(0, len(header_keys), 1000):
        redis.sadd(keys.of_mailbox(keys.OLD_MAIL, mailbox), *header_keys[start : start + 1000])


def is_old_mail(redis: Redis, header_key: str, mailbox: str = FIRST_MAILBOX) -> bool:
    return bool(redis.sismember(keys.of_mailbox(keys.OLD_MAIL, mailbox), header_key))
