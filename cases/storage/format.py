"""The version of the stored data. Older data is migrated. Newer data is refused, since we could damage it."""

from contextlib import suppress
from typing import cast

from redis import Redis, ResponseError

from cases.errors import TriageError
from cases.storage import keys
from cases.storage.migrations import STEPS

FORMAT = 2
# Never lowers it, though a later release may have started this moment.
_RAISE = "if tonumber(redis.call('GET', KEYS[1]) or 0) < tonumber(ARGV[1]) then redis.call('SET', KEYS[1], ARGV[1]) end"


def require_format(redis: Redis) -> None:
    """Call before anything else is read or written. It takes up a migration wherever that stopped."""
    stored, restoring, done = cast(list[bytes | None], redis.mget(keys.FORMAT, keys.RESTORING, keys.STEPS_DONE))
    if stored is not None:
        require_known(stored.decode(errors="replace"), "The data in this Redis")
    if restoring:
        raise TriageError(
            "A restore into this Redis is running, or was cut off. Wait for it, or run `triage restore` again."
        ).on_a_page("A backup is being restored. If this lasts, tell whoever runs the desk.")
    with suppress(ResponseError):  # a Redis that refuses writes can still be read
        if stored is None or int(stored) < FORMAT:
            redis.eval(_RAISE, 1, keys.FORMAT, FORMAT)  # first, so that an old daemon stops taking mail in
        for number in range(int(done or 0), len(STEPS)):
            if not STEPS[number](redis):
                return
            redis.set(keys.STEPS_DONE, number + 1)


def require_known(found: str, what: str) -> None:
    if found not in map(str, range(1, FORMAT + 1)):
        raise TriageError(
            f"{what} has format {found[:20]}, and this release of support-triage knows only up to format {FORMAT}. "
            "Nothing was changed. Upgrade support-triage to the release that wrote it, or a later one."
        )
