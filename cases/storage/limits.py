"""Sliding-window limits that all workers share."""

import time
from dataclasses import dataclass

from redis import Redis

from cases.storage import keys

# Takes a place in every window or in none. A holder that asks again keeps its place.
_TAKE = """
    local now, holder = tonumber(ARGV[1]), ARGV[2]
    for i, key in ipairs(KEYS) do
        local seconds, most = tonumber(ARGV[2 * i + 1]), tonumber(ARGV[2 * i + 2])
        redis.call('ZREMRANGEBYSCORE', key, '-inf', now - seconds)
        -- A place from the future was taken before the clock stepped back.
        for _, early in ipairs(redis.call('ZRANGEBYSCORE', key, now + 60, '+inf')) do
            redis.call('ZADD', key, now, early)
        end
        if not redis.call('ZSCORE', key, holder) and redis.call('ZCARD', key) >= most then
            local oldest = redis.call('ZRANGE', key, 0, 0, 'WITHSCORES')[2] or now
            return {i, math.ceil(oldest + seconds - now)}
        end
    end
    for i, key in ipairs(KEYS) do
        redis.call('ZADD', key, now, holder)
        redis.call('EXPIRE', key, ARGV[2 * i + 1])
    end
"""


@dataclass(frozen=True)
class Limit:
    name: str
    seconds: int
    most: int


def take_place(redis: Redis, holder: str, limits: list[Limit]) -> tuple[Limit, int] | None:
    """None if there was room. Otherwise the limit that is full, and the seconds until it has room."""
    names = [keys.limit(limit.name) for limit in limits]
    numbers = [number for limit in limits for number in (limit.seconds, limit.most)]
    full = redis.register_script(_TAKE)(names, [time.time(), holder, *numbers]) if limits else None
    return (limits[full[0] - 1], full[1]) if full else None


def give_place_back(redis: Redis, holder: str, limits: list[Limit]) -> None:
    for limit in limits:
        redis.zrem(keys.limit(limit.name), holder)


def sender_limit_name(address: str) -> str:
    """Without its +tag: ticket systems answer from a new one each time."""
    local, _, domain = address.rpartition("@")
    return f"sender:{local.partition('+')[0]}@{domain}"


def forget_limit(redis: Redis, name: str) -> None:
    """Also the windows under `name:`, in which a pause's backlog is counted."""
    for key in redis.scan_iter(keys.limit("*"), count=2000):
        if (key.decode().lower() + ":").startswith(keys.limit(name).lower() + ":"):
            redis.delete(key)
