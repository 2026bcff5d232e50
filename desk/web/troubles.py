"""What is down, for the top of every page."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from threading import Lock
from typing import cast

from flask import Blueprint, current_app, render_template
from redis import RedisError

from cases.errors import TriageError
from cases.storage.pause import Switch, current_pause
from desk.listing import Filters, find_cases
from desk.web.current import desk
from worker.health.status import Check, read_status

pages = Blueprint("troubles", __name__)

FRESH_SECONDS = 3  # all open pages share one reading
STAYS_SECONDS = 15  # after it was last down, so that a service which comes and goes does not make the page blink

_NOT_WORKED_ON = "Cases and decisions are not being worked on."
_NOT_SENT, _NO_MODEL = "Sending is down{}, so replies wait.", "The model is down, so drafts only quote articles."
_MEANS = {
    "redis": "Redis is down or full, so nothing can be saved.",
    "imap": "New mail is not being read{}.",
    "smtp": _NOT_SENT,
    "outside-workers": _NOT_SENT,
    "model": _NO_MODEL,
    "model-worker": _NO_MODEL,
    "model-queue": _NO_MODEL,
    "fast-workers": _NOT_WORKED_ON,
    "fast-queue": _NOT_WORKED_ON,
    "schedule": _NOT_WORKED_ON,
    "docs": "The help articles cannot be read{}.",
    "site": "The help site cannot be copied{}, so articles may be missing or out of date.",
    "tracker": "Bugs cannot be filed.",
    "customers": "Customers cannot be looked up{}.",
    "alerts": "Alerts are not getting through.",
}


@dataclass(frozen=True)
class Troubles:
    down: list[Check]
    stuck: int  # replies
    pause: Switch | None

    @property
    def sentences(self) -> list[str]:
        return list(dict.fromkeys(map(_meaning, self.down)))

    def stop_sending(self, mailbox: str) -> bool:
        kinds = {check.kind for check in self.down if check.mailbox in ("", mailbox)}
        return bool(self.pause or kinds & {"smtp", "outside-workers", "fast-workers"})


@dataclass
class _Reading:
    lock: Lock = field(default_factory=Lock)
    at: float | None = None
    last_down: dict[str, tuple[float, Check]] = field(default_factory=dict)
    stuck: int = 0

    def renew(self, now: float) -> None:
        self.last_down |= {c.name: (now, c) for c in read_status(desk().store.redis, desk().settings).problems()}
        self.last_down = {name: seen for name, seen in self.last_down.items() if now - seen[0] <= STAYS_SECONDS}
        with suppress(RedisError):
            self.stuck = find_cases(desk().store, Filters(status="stuck"), limit=1).total
        self.at = now


@pages.app_template_global()
def troubles() -> Troubles:
    """It never fails, since the page that explains a failure shows it too."""
    reading, pause = cast(_Reading, current_app.extensions.setdefault("troubles", _Reading())), None
    with suppress(RedisError, TriageError):
        with reading.lock:
            if reading.at is None or time.monotonic() - reading.at >= FRESH_SECONDS:
                reading.renew(time.monotonic())
        pause = current_pause(desk().store.redis)
    return Troubles([check for _, check in reading.last_down.values()], reading.stuck, pause)


@pages.get("/troubles")
def show() -> str:
    return render_template("troubles.html")


def _meaning(check: Check) -> str:
    which = f" for {check.mailbox}" if check.mailbox else ""
    return _MEANS[check.kind].format(which) if check.kind in _MEANS else f"The check of {check.name} fails."
