"""Keeps the ledger of bugs in step with the tracker."""

import logging

from redis import Redis

from backends.bugs.ledger import Ledger
from cases.errors import NeedsPerson
from cases.storage.lease import leased
from cases.storage.store import CaseStore
from worker.setup.settings import Settings
from worker.upkeep.fixed_notices import settle_notices

log = logging.getLogger(__name__)


def sync_bugs(ledger: Ledger, settings: Settings, redis: Redis) -> None:
    if settings.all_in_shadow:
        return
    # One at a time, so that a slow tracker takes up one worker at most.
    with leased(redis, "bug-sync") as lease:
        if lease is None:
            return
        try:
            ledger.sync()
        except NeedsPerson as error:
            log.warning("The bug tracker was not synced: %s", error)
        settle_notices(ledger, CaseStore(redis), settings)
