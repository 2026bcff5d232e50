"""The Celery processes. A task's body is one call to an ordinary function."""

import gc
import logging
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from celery import Celery, signals
from redis import Redis, RedisError

from cases.storage import keys
from cases.storage.connection import connect
from cases.storage.store import CaseStore
from worker import queues
from worker.advance import Advancer
from worker.health.probes import probe_services
from worker.health.pulses import watch_fast_worker, while_working
from worker.learning.daily import learn_from_decisions
from worker.reprocessing.schedule import Schedule
from worker.reprocessing.steps import Reprocessor
from worker.reprocessing.waking import wake_batches
from worker.setup.bugs import open_bugs
from worker.setup.services import Services
from worker.setup.settings import Settings
from worker.sweep import note_model_worker, sweep
from worker.upkeep.bug_sync import sync_bugs
from worker.upkeep.housekeeping import keep_house

log = logging.getLogger(__name__)


def _register(app: Celery, redis: Redis, name: str, work: Callable[..., object]) -> None:
    def run(*arguments: str) -> None:
        try:
            if name in queues.PERIODIC:
                redis.delete(keys.queued(name))
            work(*arguments)
        except RedisError as error:
            log.warning("Redis failed; the sweep will bring the work back: %s", error)

    app.task(name=name, shared=False)(run)


def run_worker(settings: Settings, queue: str, services: Callable[[Settings, Redis], Services] = Services) -> None:
    url = settings.redis_url.get_secret_value()
    app, redis, waker = queues.make_app(url), connect(url), queues.Waker(url)

    # Each is first called in the pool child: clients do not survive fork.
    clients = cache(lambda: services(settings, redis))
    advancer = cache(lambda: Advancer(clients(), redis, waker))
    reprocessor = cache(lambda: Reprocessor(clients(), redis, waker))
    ledger = cache(lambda: open_bugs(settings, redis))

    def plan_batches() -> None:
        Schedule(clients(), redis).tick()
        wake_batches(redis, waker)

    def learn() -> None:
        clients().autonomy.keep_books()
        learn_from_decisions(CaseStore(redis), clients().docs)

    def reprocess() -> None:
        if reprocessor().step():
            wake_batches(redis, waker)

    tasks: dict[str, Callable[..., object]] = {
        queues.ADVANCE: lambda case_id: advancer().advance(case_id),
        queues.ADVANCE_MOST_URGENT: lambda: advancer().advance_most_urgent(),
        queues.SWEEP: lambda: sweep(redis, waker, advancer()),
        queues.SYNC_BUGS: lambda: sync_bugs(ledger(), settings, redis),
        queues.PLAN_BATCHES: plan_batches,
        queues.REPROCESS: reprocess,
        queues.PROBE_SERVICES: lambda: probe_services(redis, settings),
        queues.LEARN: learn,
        queues.KEEP_HOUSE: lambda: keep_house(redis, settings),
    }
    for name, work in tasks.items():
        _register(app, redis, name, work)

    @signals.worker_process_init.connect(weak=False)  # type: ignore[untyped-decorator]
    def warm_up(**_: object) -> None:
        """So that the first mail is as quick as the rest. What fails here fails again with a case, and is reported."""
        with suppress(Exception):
            if queue == queues.FAST:
                advancer().warm_up()
        gc.freeze()  # or each full collection would walk through all that has been loaded

    if queue == queues.MODEL:
        while_working(lambda: note_model_worker(redis))
    else:
        watch_fast_worker(redis)
    app.set_current()
    app.set_default()
    app.Worker(
        queues=[queue, queues.EXPRESS] if queue == queues.FAST else [queue],
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        pool_cls="prefork",  # the only pool that enforces time limits
        concurrency=settings.fast_workers if queue == queues.FAST else 1,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
        redirect_stdouts=False,
    ).start()
