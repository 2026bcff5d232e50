"""Since when each mailbox has sent receipts. Mail that came before then gets none."""

import time

from redis import Redis

from cases.storage import keys


def note_receipts(redis: Redis, mailbox: str, *, on: bool, afresh: bool = False) -> None:
    if on:
        (redis.hset if afresh else redis.hsetnx)(keys.RECEIPTS_SINCE, mailbox, str(int(time.time())))
    else:
        redis.hdel(keys.RECEIPTS_SINCE, mailbox)


def receipts_since(redis: Redis, mailbox: str) -> float | None:
    stored = redis.hget(keys.RECEIPTS_SINCE, mailbox)
    return float(stored) if stored else None
