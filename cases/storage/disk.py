"""Has Redis write its files anew. Until then they still hold what was deleted."""

import time
from typing import Any

from redis import Redis, ResponseError

_PATIENCE = 300
_BUSY = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")


def rewrite_files(redis: Redis) -> str:
    """What went wrong, or nothing."""
    try:
        # A rewrite that is under way began before the deletion, so it does not count.
        before = _when_idle(redis)
        if before["aof_enabled"]:
            redis.bgrewriteaof()
            if _when_idle(redis)["aof_last_bgrewrite_status"] != "ok":
                return "its append-only file could not be rewritten"
        if before.get("rdb_saves") or redis.config_get("save").get("save"):
            redis.bgsave()
            if _when_idle(redis)["rdb_last_bgsave_status"] != "ok":
                return "its snapshot could not be written"
    except (ResponseError, TimeoutError) as error:
        return str(error)
    except KeyError:
        return "it does not say how it keeps its data"
    return ""


def _when_idle(redis: Redis) -> dict[str, Any]:
    deadline = time.monotonic() + _PATIENCE
    while any(map((info := redis.info("persistence")).get, _BUSY)):
        if time.monotonic() > deadline:
            raise TimeoutError(f"it was still writing after {_PATIENCE} s")
        time.sleep(0.05)
    return info
