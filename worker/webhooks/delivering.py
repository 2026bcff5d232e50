"""Delivers the events. It is a process of its own, with a thread for each receiver, so that none holds anything up."""

import logging
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

from redis import Redis, RedisError

from cases.model import Case
from cases.news import News
from cases.storage.health import keep_pulse, note_pulse
from cases.storage.store import CaseStore
from cases.storage.webhooks import LONGEST_WAIT, MOST_OWED, Owed, list_receivers
from worker.setup.page_link import with_page_address
from worker.setup.settings import Settings
from worker.webhooks.receivers import Receiver, receivers_of

log = logging.getLogger(__name__)

_IDLE_SECONDS, _PULSE_SECONDS, _PULSE_COUNTS_FOR = 0.5, 5, 120
_SHORTEST_WAIT = 2
_LONGEST_PAUSE = 60  # between two requests to a receiver that keeps failing
_BEHIND = MOST_OWED // 10


class Courier:
    """Serves one receiver. Each event backs off by itself too, so one that is always refused blocks no other."""

    def __init__(self, redis: Redis, settings: Settings, receiver: Receiver) -> None:
        self._store, self._settings, self._receiver = CaseStore(redis), settings, receiver
        self._owed = Owed(redis, receiver.id)
        self._problem, self._pause = "", 0.0

    def run(self) -> NoReturn:
        while True:
            try:
                time.sleep(self.step(time.time()))
            except RedisError:
                time.sleep(_PULSE_SECONDS)
            except Exception as error:
                log.exception("%s broke, and will be tried again", self._receiver.name)
                self._problem = f"something unexpected broke ({type(error).__name__})"
                time.sleep(_LONGEST_PAUSE)

    def step(self, now: float) -> float:
        """Tries the next event that is due. Returns how many seconds to pause."""
        if not (event := self._owed.next_due(now)):
            return _IDLE_SECONDS
        news = News.model_validate_json(event)
        # Before the try, in case it never ends well. Waiting as long as the event is old doubles the wait each time.
        self._owed.put_off(event, now + min(max(now - news.timestamp.timestamp(), _SHORTEST_WAIT), LONGEST_WAIT))
        self._problem = self._receiver.send(self._completed(news))
        if self._problem:
            log.warning(
                "%s did not take %s, which will be tried again: %s", self._receiver.name, news.id, self._problem
            )
            self._pause = min(max(self._pause * 2, 1), _LONGEST_PAUSE)
        else:
            self._owed.accepted(event)
            self._pause = 0
        return self._pause

    def warning(self) -> str:
        name, owed, dropped = self._receiver.name, self._owed.count(), self._owed.dropped()
        said = []
        if owed and (self._problem or owed >= _BEHIND):
            said.append(f"{name} is owed {owed:,} of at most {MOST_OWED:,} events: {self._problem or 'it is slow'}.")
        if dropped:
            said.append(f"{name} fell too far behind, and {dropped:,} of its events were dropped.")
        return " ".join(said)

    def _completed(self, news: News) -> News:
        """Details are read from the case only now, so that no waiting event holds what `forget` must erase."""
        if case_id := news.data.get("id"):
            news.data["url"] = f"{with_page_address(self._settings, self._store.redis).page_url}/cases/{case_id}"
            if self._settings.webhook_details and (case := self._store.peek(case_id)):
                news.data["details"] = _details(case, news)
        return news


def _details(case: Case, news: News) -> dict[str, Any]:
    then = case.mails[: news.data["mail_count"]]
    mail = next((mail for mail in reversed(then) if mail.wants_reply), then[-1])
    reply = next((reply.text for reply in case.replies if reply.message_id == news.data.get("message_id")), None)
    return mail.model_dump(include={"sender", "sender_name", "customer", "subject", "text"}) | {"reply": reply}


def subscribe(redis: Redis, settings: Settings) -> None:
    """From now on, events are kept for the receivers in these settings."""
    if given_up := list_receivers(redis, [receiver.id for receiver in receivers_of(settings)]):
        log.warning("%d events are dropped, because their URL has left TRIAGE_WEBHOOK_URLS.", given_up)


def note_health(redis: Redis, couriers: list[Courier]) -> None:
    if warnings := [warning for courier in couriers if (warning := courier.warning())]:
        note_pulse(redis, "webhooks", _PULSE_COUNTS_FOR, " ".join(warnings))
    else:
        keep_pulse(redis, "webhooks", _PULSE_COUNTS_FOR)


def deliver(redis: Redis, settings: Settings) -> NoReturn:
    couriers = [Courier(redis, settings, receiver) for receiver in receivers_of(settings)]
    for courier in couriers:
        threading.Thread(target=courier.run, daemon=True).start()
    while True:
        with suppress(RedisError):
            subscribe(redis, settings)  # again, since Redis may have come back empty, or from an older backup
            note_health(redis, couriers)
        time.sleep(_PULSE_SECONDS)
