"""The oldest Redis that we run on."""

import re

from redis import Redis, ResponseError

from cases.errors import TriageError

OLDEST_MAJOR = 6


def require_version(redis: Redis) -> None:
    """Valkey passes, since it calls itself Redis 7.2 here. So does a hosted server that hides its version."""
    try:
        version = str(redis.info("server").get("redis_version", ""))
    except ResponseError:
        return
    if (major := re.match(r"\d+", version)) and int(major[0]) < OLDEST_MAJOR:
        raise TriageError(
            f"This Redis is too old: it is version {version}, and {OLDEST_MAJOR}.0 is the oldest that works. "
            "Upgrade it, or name a newer Redis or Valkey in TRIAGE_REDIS_URL."
        )
