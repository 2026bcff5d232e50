"""Which checkpointer a Redis uses. The first start chooses, and the choice is kept in that Redis."""

from typing import TYPE_CHECKING, Any, cast

from redis import OutOfMemoryError, ReadOnlyError, Redis, ResponseError

from cases.errors import TriageError, caused_by
from cases.storage import keys

if TYPE_CHECKING:
    from langgraph.checkpoint.base import BaseCheckpointSaver

OFFICIAL = "langgraph-checkpoint-redis"
PLAIN = "plain"
_TRIES = 4  # of processes that start together, one may be refused each index that another has just made


def saver_name(redis: Redis, *, record: bool = True) -> str:
    """The two savers cannot read each other's data, so modules that appear later must not change the choice."""
    possible = OFFICIAL if _has_modules(redis) else PLAIN
    first_choice = possible
    if possible == OFFICIAL and not redis.exists(keys.SAVER) and not _takes_its_indexes(redis):
        first_choice = PLAIN
    if record:
        redis.set(keys.SAVER, first_choice, nx=True)
    recorded = cast(bytes | None, redis.get(keys.SAVER))
    chosen = recorded.decode() if recorded else first_choice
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
    return _open_official(redis)


def _takes_its_indexes(redis: Redis) -> bool:
    """valkey-search answers to the same commands as RediSearch, but refuses the official saver's indexes."""
    for _ in range(_TRIES):
        try:
            _open_official(redis)
            return True
        except Exception as error:  # the saver wraps Redis's errors in its own
            passing = caused_by(error, ReadOnlyError) or caused_by(error, OutOfMemoryError)
            if passing or not caused_by(error, ResponseError):
                raise
    return False


def _open_official(redis: Redis) -> "BaseCheckpointSaver[Any]":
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
