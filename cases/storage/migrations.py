"""The steps that bring stored data up to date.

A step may be cut off, run again, or run by two processes at once, while others use the store. It returns whether
nothing is left for it to do. A store records how many steps it has been through, so add new ones only at the end.
"""

import logging
import math
import time
from collections.abc import Callable
from typing import cast

from redis import Redis

from cases.belonging import SAME_SUBJECT_FOR
from cases.model import CLOSED, Status
from cases.storage import keys
from cases.storage.documents import from_document, is_current, to_document
from cases.storage.indexing import enlist, index_backlog
from cases.storage.store import CaseStore, stamp

log = logging.getLogger(__name__)

_CHUNK = 200
# An old worker that holds the lease may be in mid-send, and must still be able to record that the reply went out.
_REPLACE = """
    if redis.call('GET', KEYS[1]) ~= ARGV[1] or redis.call('EXISTS', KEYS[2]) == 1 then return 0 end
    redis.call('SET', KEYS[1], ARGV[2])
    if ARGV[4] ~= '' then redis.call('HSET', KEYS[3], ARGV[3], ARGV[4]) end
    return 1
"""


def _rewrite_open_cases(redis: Redis) -> bool:
    """Puts them out of an old worker's reach. A closed case is rewritten when it next changes."""
    store, replace, whole = CaseStore(redis), redis.register_script(_REPLACE), True
    ids = list(dict.fromkeys(store.ids(set(Status) - set(CLOSED)) + store.due(math.inf, -1)))
    for start in range(0, len(ids), _CHUNK):
        chunk, pipe = ids[start : start + _CHUNK], redis.pipeline(transaction=False)
        for id_, stored in zip(chunk, cast(list[bytes], redis.mget(map(keys.case, chunk))), strict=True):
            if not stored or is_current(stored):
                continue
            try:
                case = from_document(stored)
            except (ValueError, LookupError):
                log.warning("case=%s cannot be read, and was left as it is", id_)
                continue
            names = [keys.case(id_), keys.lease(id_), keys.STAMPS]
            replace(names, [stored, to_document(case), id_, stamp(case)], pipe)
        whole &= all(pipe.execute())
    return whole


def _link_recent_cases(redis: Redis) -> bool:
    """So that a colleague, a person in copy or a mail on the same subject finds a case from before the upgrade."""
    store, since = CaseStore(redis), time.time() - SAME_SUBJECT_FOR.total_seconds()
    answered = store.ids(set(CLOSED) - {Status.IGNORED}, since)
    store.add_missing_links([*reversed(store.ids(set(Status) - set(CLOSED))), *reversed(answered)])
    return True


def _begin_search_index(redis: Redis) -> bool:
    """A small store is done at once. Housekeeping does the rest of a large one, which must not hold up a start."""
    enlist(redis, CaseStore(redis).ids(Status))
    index_backlog(redis, seconds=1)
    return True


STEPS: list[Callable[[Redis], bool]] = [_rewrite_open_cases, _link_recent_cases, _begin_search_index]
