"""Which checkpointer a Redis uses. The first start chooses, and the choice is kept in that Redis."""

from typing import TYPE_CHECKING, Any, cast

from redis import Redis, ResponseError

from cases.errors import TriageError
from cases.storage import keys

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

OFFICIAL = "langgraph-checkpoint-redis"
PLAIN = "plain"


def saver_name(redis: Redis, *, record: bool = True) -> str:
    """The two savers cannot read each other's data, so modules that appear later must not change the choice."""
    possible = OFFICIAL if _has_modules(redis) else PLAIN
    if record:
        redis.set(keys.SAVER, possible, nx=True)
    recorded = cast(bytes | None, redis.get(keys.SAVER))
    chosen = recorded.decode() if recorded else possible
    if chosen == OFFICIAL and possible != OFFICIAL:
        raise TriageError(
            "This Redis holds checkpoints written with RedisJSON and RediSearch, but those modules are not loaded. "
            "Load them again; the official Redis 8 image has both."
        )
    return chosen


def open_saver(redis: Redis) -> "BaseCheckpointSaver[Any]":
    # Imported here because each takes a second to load, and most commands need neither.
    if saver_name(redis) == PLAIN:
        from cases.storage.saver import PlainRedisSaver

        return PlainRedisSaver(redis)

    from langgraph.checkpoint.redis import RedisSaver
    from langgraph.checkpoint.redis.jsonplus_redis import JsonPlusRedisSerializer

    saver = RedisSaver(redis_client=redis)
    saver.serde = JsonPlusRedisSerializer(allowed_msgpack_modules=None)
    saver.setup()
    return saver


def _has_modules(redis: Redis) -> bool:
    if redis.connection_pool.connection_kwargs.get("db", 0) != 0:
        return False  # RediSearch indexes database 0 only
    try:
        # Hosted servers often forbid MODULE LIST, so try a command of each module instead.
        redis.execute_command("FT._LIST")  # type: ignore[no-untyped-call]
        redis.execute_command("JSON.TYPE", keys.NEVER_SET)  # type: ignore[no-untyped-call]
    except ResponseError:
        return False
    return True
