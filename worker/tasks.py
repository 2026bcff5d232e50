"""The Celery processes. A task's body is one call to an ordinary function."""

import gc
import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from typing import Any

from celery import bootsteps, signals
from redis import Redis, RedisError

from backends.bugs.ledger import Ledger
from cases.storage.connection import connect
from worker import queues
from worker.advance import Advancer
from worker.health.probes import probe_services
from worker.reprocessing.schedule import Schedule
from worker.reprocessing.steps import Reprocessor
from worker.reprocessing.waking import wake_batches
from worker.setup.bugs import open_bugs, sync_bugs
from worker.setup.services import Services
from worker.setup.settings import Settings
from worker.sweep import note_model_worker, sweep
from worker.upkeep.housekeeping import keep_house

log = logging.getLogger(__name__)


def _left_to_the_sweep_if_redis_fails(task: Callable[..., None]) -> Callable[..., None]:
    @wraps(task)
    def run(*arguments: str) -> None:
        try:
            task(*arguments)
        except RedisError as error:
            log.warning("Redis failed; the sweep will bring the work back: %s", error)

    return run


def run_worker(settings: Settings, queue: str, services: Callable[[Settings, Redis], Services] = Services) -> None:
    url = settings.redis_url.get_secret_value()
    app, redis, waker = queues.make_app(url), connect(url), queues.Waker(url)

    @cache
    def clients() -> Services:
        return services(settings, redis)  # first called in the pool child: clients do not survive fork

    @cache
    def advancer() -> Advancer:
        return Advancer(clients(), redis, waker)

    @cache
    def reprocessor() -> Reprocessor:
        return Reprocessor(clients(), redis, waker)

    @cache
    def ledger() -> Ledger:
        return open_bugs(settings, redis)

    def advance(case_id: str) -> None:
        advancer().advance(case_id)

    def advance_most_urgent() -> None:
        advancer().advance_most_urgent()

    def sweep_once() -> None:
        sweep(redis, waker, advancer())

    def sync_bugs_once() -> None:
        sync_bugs(ledger(), settings, redis)

    def plan_batches() -> None:
        Schedule(clients(), redis).tick()
        wake_batches(redis, waker)

    def reprocess() -> None:
        if reprocessor().step():
            wake_batches(redis, waker)

    def probe_services_once() -> None:
        probe_services(redis, settings)

    def keep_house_once() -> None:
        keep_house(redis, settings)

    tasks: dict[str, Callable[..., None]] = {
        queues.ADVANCE: advance,
        queues.ADVANCE_MOST_URGENT: advance_most_urgent,
        queues.SWEEP: sweep_once,
        queues.SYNC_BUGS: sync_bugs_once,
        queues.PLAN_BATCHES: plan_batches,
        queues.REPROCESS: reprocess,
        queues.PROBE_SERVICES: probe_services_once,
        queues.KEEP_HOUSE: keep_house_once,
    }
    for name, task in tasks.items():
        app.task(name=name, shared=False)(_left_to_the_sweep_if_redis_fails(task))

    @signals.worker_process_init.connect(weak=False)  # type: ignore[untyped-decorator]
    def warm_up(**_: object) -> None:
        """So that the first mail is as quick as the rest. What fails here fails again with a case, and is reported."""
        with suppress(Exception):
            if queue == queues.FAST:
                advancer().warm_up()
        gc.freeze()  # or each full collection would walk through all that has been loaded

    class Heartbeat(bootsteps.StartStopStep):  # type: ignore[misc]
        """A consumer step, because Celery starts those again after it reconnects."""

        timer: Any = None

        def start(self, consumer: Any) -> None:
            self.beat()
            self.timer = consumer.timer.call_repeatedly(queues.SWEEP_SECONDS, self.beat)

        def stop(self, consumer: Any) -> None:
            if self.timer:
                self.timer.cancel()

        def beat(self) -> None:
            note_model_worker(redis)

    if queue == queues.MODEL:
        app.steps["consumer"].add(Heartbeat)
    app.set_current()
    app.set_default()
    app.Worker(
        queues=[queue, queues.PROMPT] if queue == queues.FAST else [queue],
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        pool_cls="prefork",  # the only pool that enforces time limits
        concurrency=settings.fast_workers if queue == queues.FAST else 1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
        redirect_stdouts=False,
    ).start()
