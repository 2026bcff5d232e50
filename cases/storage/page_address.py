"""Where the page was last served, since `triage web --port` is in no settings that the alerts could read."""

from contextlib import suppress
from typing import cast

from redis import Redis, RedisError

from cases.storage import keys


def announce_page(redis: Redis, url: str) -> None:
    with suppress(RedisError):
        redis.set(keys.PAGE_ADDRESS, url.rstrip("/"))


def announced_page(redis: Redis) -> str:
    """Empty if there is none, or Redis is down."""
    with suppress(RedisError):
        return (cast(bytes | None, redis.get(keys.PAGE_ADDRESS)) or b"").decode()
    return ""
