"""The Celery processes. A task's body is one call to an ordinary function."""

import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache

from celery import Celery, signals
from redis import Redis, RedisError

from cases.errors import NeedsPerson
from cases.storage import keys
from cases.storage.connection import connect
from cases.storage.store import CaseStore
from judgement.fetching import download
from worker import queues
from worker.advance import Advancer
from worker.health.probes import probe_services
from worker.health.pulses import watch_fast_worker, while_working
from worker.learning.daily import learn_from_decisions
from worker.lines import TRACKER, Lines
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
    """The fast workers come with a pool of outside workers."""
    if queue == queues.FAST:
        with _beside(lambda: _serve(settings, queues.OUTSIDE, services)):
            _serve(settings, queue, services)
    else:
        _serve(settings, queue, services)


@contextmanager
def _beside(serve: Callable[[], None]) -> Iterator[None]:
    """Forked, so that the two share what is imported. When either ends the other stops, and both are started anew."""
    gc.freeze()  # or a collection would copy each page that they share
    twin = multiprocessing.get_context("fork").Process(target=serve)
    twin.start()

    def stop_with_it() -> None:
        twin.join()  # with no timeout, which would wait for its pool too
        if not stopping.is_set():
            os.kill(os.getpid(), signal.SIGTERM)

    def stop_it(**_: object) -> None:
        if not stopping.is_set():
            stopping.set()
            twin.terminate()

    stopping, watcher = threading.Event(), threading.Thread(target=stop_with_it, daemon=True)
    signals.worker_shutting_down.connect(stop_it, weak=False)
    watcher.start()
    try:
        yield
    finally:
        stop_it()
        watcher.join()


def _in_the_background(work: Callable[[], None]) -> Callable[[], None]:
    """One at a time in each process."""
    busy = threading.Lock()

    def run() -> None:
        try:
            work()
        except RedisError as error:
            log.warning("Redis failed; the schedule will bring the work back: %s", error)
        finally:
            busy.release()

    def start() -> None:
        if busy.acquire(blocking=False):
            threading.Thread(target=run, daemon=True).start()

    return start


def _serve(settings: Settings, queue: str, services: Callable[[Settings, Redis], Services]) -> None:
    url = settings.redis_url.get_secret_value()
    app, redis, waker = queues.make_app(url), connect(url), queues.Waker(url)
    lines = Lines(redis, waker, settings.outside_workers)

    # Each is first called in the pool child: clients do not survive fork.
    @cache
    def clients() -> Services:
        first = services(settings, redis)
        if queue != queues.MODEL:
            for mailbox in first.each_mailbox():
                mailbox.docs.index_apart()
        return first

    advancer = cache(lambda: Advancer(clients(), redis, waker))
    reprocessor = cache(lambda: Reprocessor(clients(), redis, waker))
    ledger = cache(lambda: open_bugs(settings, redis))

    def plan_batches() -> None:
        Schedule(clients(), redis).tick()
        wake_batches(redis, waker)

    def learn() -> None:
        for mailbox in clients().each_mailbox():
            mailbox.autonomy.keep_books()
        learn_from_decisions(CaseStore(redis), {m.settings.mailbox_name: m.docs for m in clients().each_mailbox()})

    def notice_edits() -> None:
        for docs in {mailbox.docs for mailbox in clients().each_mailbox()}:
            with suppress(NeedsPerson):  # the next mail reports it, and so does the probe
                docs.notice_edits()

    def sync() -> None:
        with lines.place_at(TRACKER) as placed:
            if placed:
                sync_bugs(ledger(), settings, redis)
        lines.call_next(TRACKER)

    def reprocess() -> None:
        if reprocessor().step():
            wake_batches(redis, waker)

    tasks: dict[str, Callable[..., object]] = {
        queues.ADVANCE: lambda case_id: advancer().judge(case_id),
        queues.CALL_OUT: lambda case_id: advancer().call_out(case_id, lines),
        queues.ADVANCE_MOST_URGENT: lambda: advancer().advance_most_urgent(),
        queues.SWEEP: lambda: sweep(redis, waker, advancer()),
        queues.SYNC_BUGS: sync,
        queues.PLAN_BATCHES: plan_batches,
        queues.REPROCESS: reprocess,
        queues.PROBE_SERVICES: _in_the_background(lambda: probe_services(redis, settings)),  # it only waits
        queues.LEARN: learn,
        queues.NOTICE_EDITS: notice_edits,
        queues.SEND_RECEIPTS: lambda: advancer().receipts.send_due(lines),
        queues.KEEP_HOUSE: lambda: keep_house(redis, settings),
    }
    for name, work in tasks.items():
        _register(app, redis, name, work)

    @signals.worker_process_init.connect(weak=False)  # type: ignore[untyped-decorator]
    def warm_up(**_: object) -> None:
        """So that the first mail is as quick as the rest. What fails here fails again with a case, and is reported."""
        download.in_background = queue == queues.FAST
        with suppress(Exception):
            if queue == queues.FAST:
                notice_edits()
                advancer().warm_up()
            elif queue == queues.OUTSIDE:
                advancer()
        gc.freeze()  # or each full collection would walk through all that has been loaded

    if queue == queues.MODEL:
        while_working(lambda: note_model_worker(redis))
    else:
        watch_fast_worker(redis, "fast-worker" if queue == queues.FAST else "outside-worker")
    app.set_current()
    app.set_default()
    app.Worker(
        queues=[queue, queues.EXPRESS] if queue == queues.FAST else [queue],
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        pool_cls="prefork",  # the only pool that enforces time limits
        concurrency={queues.FAST: settings.fast_workers, queues.OUTSIDE: settings.outside_workers}.get(queue, 1),
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
        quiet=True,
        redirect_stdouts=False,
    ).start()
