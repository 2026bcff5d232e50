"""Celery's configuration, and the wake-ups that are sent through it. A lost or doubled wake-up does no harm."""

import logging
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from redis import RedisError
from redis.connection import parse_url

if TYPE_CHECKING:
    from celery import Celery

log = logging.getLogger(__name__)

FAST = "triage-fast"
EXPRESS = "triage-prompt"  # also served by the fast workers, so that decisions and sweeps wait behind no backlog
OUTSIDE = "triage-outside"
MODEL = "triage-model"
ADVANCE = "triage.advance"
CALL_OUT = "triage.call_out"
ADVANCE_MOST_URGENT = "triage.advance_most_urgent"
SWEEP = "triage.sweep"
SYNC_BUGS = "triage.sync_bugs"
PROBE_SERVICES = "triage.probe_services"
LEARN = "triage.learn"
NOTICE_EDITS = "triage.notice_edits"
SEND_RECEIPTS = "triage.send_receipts"
KEEP_HOUSE = "triage.keep_house"
PLAN_BATCHES = "triage.plan_batches"
REPROCESS = "triage.reprocess"
TASK_SECONDS = 900


class Every(NamedTuple):
    seconds: int
    queue: str


PERIODIC = {
    SWEEP: Every(5, EXPRESS),
    SYNC_BUGS: Every(30, OUTSIDE),
    PROBE_SERVICES: Every(30, OUTSIDE),
    LEARN: Every(5, OUTSIDE),
    NOTICE_EDITS: Every(10, FAST),
    SEND_RECEIPTS: Every(5, OUTSIDE),
    KEEP_HOUSE: Every(60, OUTSIDE),
    PLAN_BATCHES: Every(15, MODEL),  # it reads the cron settings, and Redis knows which of their times are still owed
}


def make_app(redis_url: str) -> "Celery":
    from celery import Celery  # slow to import, and most commands send no wake-up

    app = Celery("triage", set_as_current=False)
    app.conf.update(
        broker_url=_broker_url(redis_url),
        broker_transport="worker.broker:Transport",
        # Tasks are acknowledged on receipt and never redelivered: recovery is the sweep's job alone.
        task_acks_late=False,
        task_ignore_result=True,
        task_publish_retry=False,
        task_default_queue=FAST,
        task_soft_time_limit=TASK_SECONDS - 30,
        task_time_limit=TASK_SECONDS,
        worker_proc_alive_timeout=TASK_SECONDS,  # a new pool child loads the encoders first
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 10, "visibility_timeout": 3600},
        beat_scheduler="worker.beat:SteadyScheduler",
        beat_schedule={
            task: {"task": task, "schedule": seconds, "options": {"queue": queue}}
            for task, (seconds, queue) in PERIODIC.items()
        },
        triage_redis_url=redis_url,
    )
    return app


def _broker_url(redis_url: str) -> str:
    """Kombu reads URLs differently from redis-py, and fails on query options that it does not know."""
    options = parse_url(redis_url)  # type: ignore[no-untyped-call]
    user, password = (quote(options.get(name, ""), safe="") for name in ("username", "password"))
    login, database = f"{user}:{password}@" if password else "", options.get("db", 0)
    if "path" in options:
        return f"redis+socket://{login}{options['path']}?virtual_host={database}"
    scheme, address = urlsplit(redis_url).scheme, urlsplit(redis_url).netloc.rpartition("@")[2]
    tls = {"ssl_cert_reqs": "required"}  # kombu's default is no check
    tls |= {name: options[name] for name in (*tls, "ssl_ca_certs", "ssl_certfile", "ssl_keyfile") if name in options}
    query = f"?{urlencode(tls)}" if scheme == "rediss" else ""
    return f"{scheme}://{login}{address}/{database}{query}"


class Waker:
    def __init__(self, redis_url: str) -> None:
        self._redis_url = redis_url

    def case(self, case_id: str) -> None:
        self._send(ADVANCE, FAST, case_id)

    def case_under_way(self, case_id: str) -> None:
        """One that has its draft or its decision."""
        self._send(ADVANCE, EXPRESS, case_id)

    def outside(self, case_id: str) -> None:
        self._send(CALL_OUT, OUTSIDE, case_id)

    def model_queue(self) -> None:
        self._send(ADVANCE_MOST_URGENT, MODEL)

    def batches(self) -> None:
        self._send(REPROCESS, MODEL)

    @cached_property
    def _app(self) -> "Celery":
        return make_app(self._redis_url)

    def _send(self, task: str, queue: str, *arguments: str) -> None:
        from kombu.exceptions import OperationalError

        try:
            self._app.send_task(task, arguments, queue=queue)
        except (OperationalError, RedisError) as error:
            log.warning("A wake-up was not queued, so the sweep will send it: %s", error)
