"""One part of the daemon, as a child process of `triage run`, `poll`, `work` or `beat`."""

import json
import logging
import os
import sys
import warnings
from datetime import date

from redis import Redis

from cases.storage.connection import connect
from embedded.supervisor import take_orders
from worker import queues
from worker.setup.logs import configure_logging
from worker.setup.settings import Settings


def main(part: str) -> None:
    orders = json.loads(take_orders())
    settings = Settings.model_validate(orders["settings"])
    url = settings.redis_url.get_secret_value()
    configure_logging(part, settings)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # what a library prints would bypass the log's rules
    if part == "poller":
        from worker.intake.pollers import poll_all

        since = date.fromisoformat(orders["since"]) if orders["since"] else None
        poll_all(settings, connect(url), queues.Waker(url), since)
    if part == "webhooks":
        from worker.webhooks.delivering import deliver

        deliver(connect(url), settings)
    if part == "site":
        from worker.upkeep.mirroring import keep_sites

        os.nice(10)  # mail comes first
        keep_sites(connect(url), settings)
    if part == "alerts":
        from worker.health.alerts.watch import Watch

        Watch(connect(url), settings, watches_redis=orders["watches_redis"]).run()
    from celery import signals

    signals.setup_logging.connect(lambda **_: None, weak=False)  # or Celery adds handlers of its own
    if part == "beat":
        from worker.health.pulses import watch_schedule

        watch_schedule(connect(url))
        queues.make_app(url).Beat(quiet=True, redirect_stdouts=False).run()
    else:
        _work(settings, part)


def _work(settings: Settings, part: str) -> None:
    # Before NumPy is imported. More threads than cores spend their time waiting for each other.
    os.environ.setdefault("OMP_NUM_THREADS", str(max((os.cpu_count() or 1) // settings.fast_workers, 1)))
    from celery.worker import state

    from worker.health.pulses import WatchedModel
    from worker.setup.interruptible import InterruptibleModel
    from worker.setup.services import Services, open_model
    from worker.tasks import run_worker

    def services(settings: Settings, redis: Redis) -> Services:
        return Services(settings, redis, WatchedModel(InterruptibleModel(open_model(settings)), redis))

    warnings.filterwarnings("ignore", message=".*superuser privileges", module="celery")
    for name in ("multiprocessing", "celery.worker.request"):  # they report a step that a stop cut short as an error
        logging.getLogger(name).addFilter(lambda _: state.should_stop is None)
    run_worker(settings, {"fast": queues.FAST, "model": queues.MODEL}[part], services)


if __name__ == "__main__":
    main(sys.argv[1])
