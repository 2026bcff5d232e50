"""The status in Prometheus's format. It is read from Redis at each scrape, so it covers every machine."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from prometheus_client import CollectorRegistry, generate_latest, start_http_server
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from cases.errors import SettingsError
from cases.storage.connection import connect
from worker.health.status import Report, read_status
from worker.setup.settings import Settings


class _StatusCollector(Collector):
    def __init__(self, read: Callable[[], Report]) -> None:
        self._read = read

    def collect(self) -> Iterator[GaugeMetricFamily]:
        report = self._read()
        yield GaugeMetricFamily("triage_healthy", "1 unless a check is down.", not report.problems())
        known = {check.name: int(check.state == "ok") for check in report.checks if check.state in ("ok", "down")}
        yield _labelled("triage_check_up", "1 if the check passes, 0 if it is down.", "check", known)
        if not (figures := report.figures):
            return
        yield _labelled("triage_queue_depth", "How much waits in each queue.", "queue", figures.queues)
        cases = {status.value: count for status, count in figures.cases.items()}
        yield _labelled("triage_cases", "Stored cases by status.", "status", cases)
        yield GaugeMetricFamily("triage_paused", "1 while sending is paused.", bool(figures.paused))
        age = time.time() - figures.oldest_open.since if figures.oldest_open else 0
        yield GaugeMetricFamily("triage_oldest_open_case_age_seconds", "0 if no case is open.", age)
        polled = figures.last_good_poll or 0
        yield GaugeMetricFamily("triage_last_good_poll_timestamp_seconds", "When the mailbox was last read.", polled)


def _labelled(name: str, meaning: str, label: str, values: Mapping[str, int]) -> GaugeMetricFamily:
    family = GaugeMetricFamily(name, meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family


def _registry(read: Callable[[], Report]) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_StatusCollector(read))
    return registry


def as_prometheus(report: Report) -> str:
    return generate_latest(_registry(lambda: report)).decode()


@contextmanager
def serving_metrics(settings: Settings, port: int) -> Iterator[None]:
    with connect(settings.redis_url.get_secret_value()) as redis:
        try:
            server, _ = start_http_server(port, settings.metrics_host, _registry(lambda: read_status(redis, settings)))
        except (OSError, UnicodeError) as error:
            raise SettingsError(
                f"Cannot serve metrics on {settings.metrics_host}:{port}: {error}. Check TRIAGE_METRICS_HOST and "
                "TRIAGE_METRICS_PORT. On one machine, set the port for one process only."
            ) from None
        try:
            yield
        finally:
            server.shutdown()
            server.server_close()
