"""Starts the batches that the cron settings ask for. Redis knows when each last ran, so a missed time is made up."""

import time
from collections.abc import Callable
from datetime import datetime
from functools import cache

from cronsim import CronSim
from redis import Redis

from cases.errors import NeedsPerson, TriageError
from cases.holds import Hold
from cases.model import FIRST_MAILBOX, UNANSWERED, Case, Status
from cases.storage import keys
from cases.storage.batches import Batch, Batches, Kind
from cases.storage.lease import leased
from cases.storage.store import CaseStore
from worker.health.outside import OUTSIDE
from worker.reprocessing.freshness import last_change
from worker.reprocessing.history import outage_holds, why_not_apply
from worker.reprocessing.marks import Marks
from worker.setup.services import Services

IsUp = Callable[[str, str], bool]  # by the hold that its outage gives, and the mailbox


class Schedule:
    def __init__(self, services: Services, redis: Redis) -> None:
        self._services, self._settings, self._redis = services, services.settings, redis
        self._store, self._batches, self._marks = CaseStore(redis), Batches(redis), Marks(redis)

    def tick(self) -> None:
        with leased(self._redis, "reprocessing-schedule") as lease:
            if lease is None:
                return
            now, settings = time.time(), self._settings
            mailboxes = settings.each_mailbox() if settings.reprocess_cron != "off" else []
            changed_at = {mailbox.mailbox_name: last_change(self._redis, mailbox) for mailbox in mailboxes}
            if self._store.model_queue(1):
                return  # even the check of the model waits for live mail
            is_up = cache(self._is_up)
            if self._is_due("retry", settings.retry_cron, now):
                self._marks.keep_only(self._store.ids(UNANSWERED))
                self._retry(is_up)
                self._redis.hset(keys.REPROCESSING_LAST_RUNS, "retry", now)
            if self._is_due("redraft", settings.reprocess_cron, now) and self._redraft(changed_at, is_up):
                self._marks.keep_only(self._store.ids(UNANSWERED))
                self._redis.hset(keys.REPROCESSING_LAST_RUNS, "redraft", now)

    def _is_due(self, kind: Kind, cron: str, now: float) -> bool:
        if cron == "off" or any(batch.kind == kind for batch in self._batches.unfinished()):
            return False
        stored = self._redis.hget(keys.REPROCESSING_LAST_RUNS, kind)
        last, local_now = datetime.fromtimestamp(float(stored or now)), datetime.fromtimestamp(now)
        if not stored or last > local_now:  # the clock stepped back, or summer time ended
            self._redis.hset(keys.REPROCESSING_LAST_RUNS, kind, now)
        return next(CronSim(cron, last), datetime.max) <= local_now

    def _retry(self, is_up: IsUp) -> None:
        waiting = self._parked(lambda case: bool(outage_holds(case)) and self._marks.of(case).may_retry)
        ready = [case for case in waiting if all(is_up(hold, case.mailbox) for hold in outage_holds(case))]
        if ready:
            self._batches.start(Batch(kind="retry"), [case.id for case in ready])
        for case in ready:
            self._marks.note_try(case)

    def _redraft(self, changed_at: dict[str, float], is_up: IsUp) -> bool:
        """False if it must wait for a service."""

        def is_stale(case: Case) -> bool:
            # A moment that is still to come is from before the clock stepped back, and proves nothing.
            drafted = (case.mail.received_at.timestamp(), self._marks.of(case).rerun_at)
            return not any(changed_at.get(case.mailbox, 0) <= moment <= time.time() for moment in drafted)

        stale = self._parked(is_stale)
        ready = [case for case in stale if is_up(Hold.DOCS_UNAVAILABLE, case.mailbox)]
        if ready and not is_up(Hold.MODEL_UNAVAILABLE, FIRST_MAILBOX):
            return False
        if ready:
            self._batches.start(Batch(kind="redraft"), [case.id for case in ready])
        return len(ready) == len(stale)

    def _parked(self, wanted: Callable[[Case], bool]) -> list[Case]:
        """Most urgent first."""
        parked = self._store.each(self._store.ids([Status.PARKED]))
        return sorted((case for case in parked if wanted(case) and not why_not_apply(case)), key=lambda case: case.rank)

    def _is_up(self, hold: str, mailbox: str) -> bool:
        try:
            services = self._services.of_mailbox(mailbox)
            for service in (service for service in OUTSIDE if service.hold == hold):
                if service.before_retry:
                    service.before_retry(services, self._redis)
                elif service.probe:
                    service.probe(services.settings, lambda: self._redis)
        except (TriageError, OSError) as error:
            return isinstance(error, NeedsPerson) and error.hold is Hold.MODEL_NONSENSE  # it did answer
        return True
