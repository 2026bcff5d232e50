"""Runs the daemon's parts as child processes, on the embedded services where none are configured."""

import json
import logging
import signal
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from typing import IO, Literal

from redis import AuthenticationError, RedisError

from cases.errors import SettingsError
from cases.storage.checkpoints import saver_name
from cases.storage.connection import connect
from cases.storage.format import require_format
from cases.storage.health import note_pulse
from cases.storage.server_version import require_version
from desk.connections import Connections
from embedded.errors import EmbeddedError
from embedded.supervisor import GRACE_SECONDS, Supervisor
from worker.health.probes import PROBE_COUNTS_FOR, probe_soon
from worker.intake.accounts import require_same_mailboxes
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

Part = Literal["poller", "fast", "model", "beat"]
ALL_PARTS: tuple[Part, ...] = ("poller", "fast", "model", "beat")
_FETCH_AGAIN_SECONDS = 300
_PROBE_SECONDS = 15
_MODEL_GRACE_SECONDS = 1.0  # it sends nothing, and a draft can be written again


def check_settings(settings: Settings, parts: Collection[Part]) -> None:
    for mailbox in settings.each_mailbox():
        try:
            _check_mailbox(mailbox, parts)
        except SettingsError as error:
            if not settings.mailboxes:
                raise
            raise SettingsError(f"Mailbox {mailbox.mailbox_name}: {error}") from None
    if _alerting(settings, parts):
        from worker.health.alerts.watch import channels_of

        channels_of(settings)
    if "beat" in parts and settings.webhook_urls:
        from worker.webhooks.receivers import receivers_of

        receivers_of(settings)


def _check_mailbox(settings: Settings, parts: Collection[Part]) -> None:
    working = "fast" in parts or "model" in parts
    settings.check_paths()
    if "poller" in parts or working:
        settings.require("address")
    if working:
        from worker.setup.customers import open_customers

        open_customers(settings)
    if "poller" in parts:
        _ = settings.imap
    if working and settings.mode != "shadow":
        _ = settings.smtp


def _alerting(settings: Settings, parts: Collection[Part]) -> bool:
    """Beside two parts, so that where they run apart, each reports the other's end."""
    return settings.sends_alerts and ("beat" in parts or "poller" in parts)


class Daemon(ExitStack):
    def __init__(self, connections: Connections, supervisor: Supervisor, since: date | None) -> None:
        super().__init__()
        self._connections, self._supervisor, self._since = connections, supervisor, since
        self._model_tried = threading.Event()
        self._model_worker_due = False

    def start(self, parts: Collection[Part]) -> None:
        self._connections.url("redis")
        settings = self._connections.settings
        if settings.metrics_port:
            from worker.health.metrics import serving_metrics

            self.enter_context(serving_metrics(settings, settings.metrics_port))
        if _alerting(settings, parts):  # before Redis answers, since it reports a Redis that does not
            self._add("alerts", watches_redis="beat" in parts)
        while not self._check_redis():  # no part may touch data whose format is unchecked
            time.sleep(3)
        if "beat" in parts:
            self._start_webhooks()
        if {"fast", "model"} & {*parts} and any(mailbox.mirrors_site for mailbox in settings.each_mailbox()):
            self._add("site")
        for part in parts:
            if part != "model":
                self._add(part)
        if "model" in parts:
            # In the background, because mail must be read, and can be answered by people, without a model.
            self._model_worker_due = True
            self._connections.join("ollama")  # on this thread, so that it is stopped whenever we are
            threading.Thread(target=self._fetch_model, daemon=True).start()

    def keep_running(self) -> None:
        settings = self._connections.settings
        if self._model_worker_due and self._model_tried.is_set() and (settings.ollama_url or settings.openai_url):
            self._model_worker_due = False
            self._add("model")
            threading.Thread(target=self._probe_model, daemon=True).start()
        for server in list(self._connections.embedded.values()):
            try:
                server.keep_running()
            except EmbeddedError as error:
                log.error("%s", error)
                time.sleep(2)
        self._supervisor.keep_running()

    def _start_webhooks(self) -> None:
        """Before the other parts, so that their first events are kept."""
        from worker.webhooks.delivering import subscribe

        with suppress(RedisError), connect(self._connections.url("redis")) as redis:
            subscribe(redis, self._connections.settings)
        if self._connections.settings.webhook_urls:
            self._add("webhooks")

    def _add(self, part: Part | Literal["alerts", "webhooks", "site"], **more: object) -> None:
        settings, since = self._connections.settings.revealed(), self._since and self._since.isoformat()
        orders = {"settings": settings, "since": since, **more}
        grace = _MODEL_GRACE_SECONDS if part == "model" else GRACE_SECONDS
        self._supervisor.add(part, ["desk.daemon.part", part], json.dumps(orders), grace)

    def _check_redis(self) -> bool:
        try:
            with connect(self._connections.url("redis")) as redis:
                require_version(redis)
                require_format(redis)
                require_same_mailboxes(redis, self._connections.settings)
                log.info("Checkpoints are kept by the %s saver.", saver_name(redis))
                probe_soon(redis)  # the settings may have been mended
        except AuthenticationError:
            raise
        except RedisError as error:
            log.warning("Redis (TRIAGE_REDIS_URL) does not answer yet; the daemon will wait for it: %s", error)
            return False
        return True

    def _probe_model(self) -> None:
        from desk.model_server import probe_model, where_mail_goes

        settings = self._connections.settings
        redis = connect(settings.redis_url.get_secret_value())
        if leaves := where_mail_goes(settings):
            log.info("%s", leaves)
        while True:
            note_pulse(redis, "model", PROBE_COUNTS_FOR, probe_model(settings))
            time.sleep(_PROBE_SECONDS)

    def _fetch_model(self) -> None:
        while True:
            try:
                self._connections.fetch_model()
                return
            except EmbeddedError as error:
                log.warning("%s Until the model is there, mail that needs it is parked.", error)
            finally:
                self._model_tried.set()
            time.sleep(_FETCH_AGAIN_SECONDS)


@contextmanager
def running(
    connections: Connections, parts: Collection[Part], since: date | None = None, output: IO[bytes] | None = None
) -> Iterator[Daemon]:
    with Supervisor(output) as supervisor, Daemon(connections, supervisor, since) as daemon:
        daemon.start(parts)
        yield daemon


def stop_on_signals() -> None:
    """Turn the first request to stop into an orderly exit, and keep later ones from cutting the clean-up short."""
    stops = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        stops.append(signal.SIGHUP)

    def stop(*_: object) -> None:
        for number in stops:
            signal.signal(number, lambda *_: None)
        raise KeyboardInterrupt

    for number in stops:
        signal.signal(number, stop)


def run_daemon(settings: Settings, parts: Collection[Part], since: date | None = None) -> None:
    check_settings(settings, parts)
    stop_on_signals()
    try:
        with Connections(settings) as connections, running(connections, parts, since) as daemon:
            log.info("Running %s in %s mode. Ctrl-C stops it.", ", ".join(parts), settings.mode)
            while True:
                daemon.keep_running()
                time.sleep(0.5)
    except KeyboardInterrupt:
        log.info("Stopped.")
