"""The loop that sends alerts. It is a process of its own, because it must work while the workers or Redis do not."""

import logging
import time
from functools import partial
from typing import NoReturn

from redis import Redis, RedisError

from backends.notifications import Alert, Channel
from cases.model import Case
from cases.storage.evidence import changes_from
from cases.storage.health import keep_pulse, note_pulse
from cases.storage.lease import leased
from cases.storage.store import CaseStore
from worker.health.alerts.due import Outages, tell_of_cases, tell_of_changes, tell_of_outages
from worker.health.alerts.memory import Told, load_told, save_told
from worker.health.channels import audiences
from worker.health.channels import channels_of as channels_of
from worker.health.status import Report, read_status
from worker.setup.page_link import with_page_address
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

TICK_SECONDS = 3
_SHORTEST_PAUSE, _LONGEST_PAUSE = 30, 1800
_REDIS = "Redis (and so intake and sending)"


class Watch:
    def __init__(self, redis: Redis, settings: Settings, *, watches_redis: bool = True) -> None:
        """`watches_redis`: without Redis, watchers cannot agree who tells, so only one of them should."""
        self._redis, self._settings, self._channels = redis, settings, audiences(settings)
        self._watches_redis = watches_redis
        self._outages, self._redis_outage = Outages(settings.outage_seconds), Outages(settings.outage_seconds)
        self._told_of_redis = {channel.id: Told() for channel in self._channels}
        self._failing: dict[Channel, tuple[float, float]] = {}  # when it last failed, and the pause since
        self._loaded: dict[str, tuple[str, Case]] = {}  # each with its stamp

    def run(self) -> NoReturn:
        while True:
            self.tick(time.time())
            time.sleep(TICK_SECONDS)

    def tick(self, now: float) -> None:
        report = read_status(self._redis, self._settings)
        problem = " ".join(check.detail for check in report.problems(["redis"]))
        if self._watches_redis:
            self._redis_outage.observe(_REDIS, problem, now)
            for channel in self._channels:
                send, told = partial(self._send, channel, now), self._told_of_redis[channel.id]
                tell_of_outages(send, told, self._redis_outage, self._settings)
        if problem:
            self._outages = Outages(self._settings.outage_seconds)  # the other parts get time to come back too
            return
        try:
            self._tell_what_is_due(report, now)
        except RedisError as error:
            log.warning("Alerts wait for Redis: %s", error)

    def _tell_what_is_due(self, report: Report, now: float) -> None:
        self._outages.observe_report(report, now)
        with leased(self._redis, "alerts") as lease:
            if not lease:
                return
            waiting, settings = self._needing_person(), with_page_address(self._settings, self._redis)
            for channel, mailboxes in self._channels.items():
                unheard = set(settings.mailbox_names) - {mailbox.mailbox_name for mailbox in mailboxes}
                others = {check.needed_for for check in report.checks if check.mailbox in unheard}
                told = load_told(self._redis, channel.id)
                before = told.model_copy(deep=True)
                tell_of_outages(send := partial(self._send, channel, now), told, self._outages, settings, but=others)
                tell_of_cases(send, told, [case for case in waiting if case.mailbox not in unheard], settings, now)
                for mailbox in mailboxes:
                    untold = changes_from(self._redis, told.changes_of(name := mailbox.mailbox_name) or 0, name)
                    tell_of_changes(send, told, untold, with_page_address(mailbox, self._redis), now)
                if told != before:
                    save_told(self._redis, channel.id, told)
        if self._failing:
            names = ", ".join(channel.name for channel in self._failing)
            note_pulse(self._redis, "alerts", 120, f"Alerts to {names} fail. `triage alerts test` tries each URL.")
        else:
            keep_pulse(self._redis, "alerts", 120)

    def _needing_person(self) -> list[Case]:
        """Loads only those that have changed since the last tick."""
        stamps = (store := CaseStore(self._redis)).stamps()
        loaded = {id_: known for id_, known in self._loaded.items() if known[0] and known[0] == stamps.get(id_)}
        self._loaded = loaded | {case.id: (stamps[case.id], case) for case in store.each(stamps.keys() - loaded.keys())}
        return [self._loaded[id_][1] for id_ in stamps if id_ in self._loaded]

    def _send(self, channel: Channel, now: float, alert: Alert) -> bool:
        """The pauses grow, because a URL with one bad recipient fails while the others get the alert each time."""
        failed_at, pause = self._failing.get(channel, (0.0, 0.0))
        if failed_at < now < failed_at + pause:
            return False
        if channel.send(alert):
            if failed_at < now:
                self._failing.pop(channel, None)
            return True
        if failed_at < now:
            self._failing[channel] = (now, min(max(pause * 2, _SHORTEST_PAUSE), _LONGEST_PAUSE))
            log.warning("An alert to %s failed, and will be tried again", channel.name)
        return False
