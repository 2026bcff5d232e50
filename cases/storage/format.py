"""The version of the stored data. A release refuses data that a later one wrote, since it could damage it."""

from contextlib import suppress
from typing import cast

from redis import Redis, ResponseError

from cases.errors import TriageError
from cases.storage import keys

FORMAT = 1


def require_format(redis: Redis) -> None:
    """Call before anything else is read or written."""
    stored, restoring = cast(list[bytes | None], redis.mget(keys.FORMAT, keys.RESTORING))
    if stored is not None:
        require_known(stored.decode(errors="replace"), "The data in this Redis")
    if restoring:
        raise TriageError(
            "A restore into this Redis is running, or was cut off. Wait for it, or run `triage restore` again."
        )
    if stored is None:
        with suppress(ResponseError):  # a Redis that refuses writes can still be read
            redis.set(keys.FORMAT, FORMAT, nx=True)


def require_known(found: str, what: str) -> None:
    if found != str(FORMAT):
        raise TriageError(
            f"{what} has format {found[:20]}, and this release of support-triage knows only format {FORMAT}. "
            "Nothing was changed. Upgrade support-triage to the release that wrote it, or a later one."
        )
