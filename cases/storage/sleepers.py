"""Cases that sleep until a moment which the clock, having stepped back, will reach too late."""

from cases.model import UNTIL_RESUMED, Case
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.one_way import lower_score
from cases.storage.store import CaseStore

_NOT_PAUSED = f"({UNTIL_RESUMED}"


def last_sleeper(store: CaseStore, after: float) -> Case | None:
    last = store.redis.zrevrangebyscore(keys.DUE, _NOT_PAUSED, f"({after}", 0, 1)
    return next(store.each(texts(last)), None)


def recall_sleepers(store: CaseStore, now: float) -> None:
    """Bring each forward in the index to when it is really due. This reads them all, but no paused reply."""
    for case in store.each(texts(store.redis.zrangebyscore(keys.DUE, now, _NOT_PAUSED))):
        if case.wake_at is not None and case.wake_at != UNTIL_RESUMED:
            for index in (keys.DUE, keys.DUE_OUTSIDE):
                lower_score(store.redis, index, case.id, now if case.is_due() else case.wake_at)
