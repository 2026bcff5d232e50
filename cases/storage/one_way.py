"""Moves a score or an expiry in one direction only. Redis has options for that, but not in 6.0, which Azure runs."""

from redis import Redis

_MOVE_SCORE = """
    local score = redis.call('ZSCORE', KEYS[1], ARGV[1])
    if score and (tonumber(ARGV[2]) - tonumber(score)) * tonumber(ARGV[3]) > 0 then
        redis.call('ZADD', KEYS[1], ARGV[2], ARGV[1])
    end
"""
_PROLONG = """
    local left = redis.call('PTTL', KEYS[1])
    if left >= 0 and left < tonumber(ARGV[1]) then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
"""


def raise_score(redis: Redis, key: str, member: str, score: float) -> None:
    """A member that is not there is not added."""
    redis.eval(_MOVE_SCORE, 1, key, member, score, 1)


def lower_score(redis: Redis, key: str, member: str, score: float) -> None:
    """A member that is not there is not added."""
    redis.eval(_MOVE_SCORE, 1, key, member, score, -1)


def prolong(redis: Redis, key: str, milliseconds: int) -> None:
    redis.eval(_PROLONG, 1, key, milliseconds)
