"""Brings snoozed cases back to the queue."""

import time
from contextlib import suppress

from redis import ResponseError

from cases.errors import Refused
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.store import CaseStore
from cases.teamwork import end_snooze_if_due


def wake_snoozed(store: CaseStore) -> None:
    """The sweep calls it, and so does each listing, so that a snooze also ends while no worker runs."""
    for case_id in texts(store.redis.zrangebyscore(keys.SNOOZED, "-inf", time.time(), 0, 200)):
        with suppress(Refused, ResponseError):  # erased meanwhile, or a Redis that can only be read
            store.update(case_id, end_snooze_if_due)
