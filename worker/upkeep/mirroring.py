"""Keeps this machine's copies of the help sites fresh.

It is a process beside the workers, and no task: a task would reach only one machine, and a long site outlasts it.
"""

import logging
import threading
import time

from redis import Redis

from backends.site.errors import SiteProblem
from backends.site.mirror import Mirror
from worker.health.site import SitePulse
from worker.setup.settings import Settings
from worker.setup.site import mirrors_of

log = logging.getLogger(__name__)

_LOOK_SECONDS, _AFTER_A_FAULT = 5, 600


class _Keeper(threading.Thread):
    """One for each site, so that a slow one holds up neither the others nor the reports."""

    def __init__(self, mirror: Mirror, every: float) -> None:
        super().__init__(daemon=True)
        self.mirror, self._every = mirror, every
        self.fault = ""  # what the mirror could not even record

    def run(self) -> None:
        while True:
            try:
                if self.mirror.is_due(self._every):
                    self._refresh()
                self.fault = ""
            except Exception as error:  # were the process started anew, it would ask the site again at once
                unexpected = f"Copying {self.mirror.url} failed ({type(error).__name__}). See the daemon's log."
                self.fault = str(error) if isinstance(error, SiteProblem) else unexpected
                log.exception("%s", self.fault)
            time.sleep(min(self._every, _AFTER_A_FAULT if self.fault else _LOOK_SECONDS))

    def _refresh(self) -> None:
        if not self.mirror.exists:
            log.info("Copying %s. Questions wait until that is done.", self.mirror.url)
        self.mirror.refresh(every=self._every)
        if problem := self.mirror.problem():
            log.warning("%s", problem)
        else:
            log.info("%s", self.mirror.summary())


def keep_sites(redis: Redis, settings: Settings) -> None:
    """Never returns."""
    every, watched = settings.docs_refresh_minutes * 60, []
    for mirror, mailboxes in mirrors_of(settings).items():
        (keeper := _Keeper(mirror, every)).start()
        watched += [(keeper, SitePulse(redis, mailbox)) for mailbox in mailboxes]
    while True:
        for keeper, pulse in watched:
            if (problem := keeper.fault or keeper.mirror.problem()) or keeper.mirror.exists:
                pulse.note(problem)
        time.sleep(min(every, _LOOK_SECONDS))
