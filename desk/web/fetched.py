"""Mails that were just fetched, so that all the pictures in one cost one login and one download."""

import threading
from dataclasses import dataclass, field

from cases.errors import TriageError
from cases.model import Mail
from desk.originals import MailboxUnavailable, from_the_mailbox
from worker.setup.settings import Settings

_KEPT_SECONDS, _FAILURE_KEPT_SECONDS = 60, 5
_MOST_MAILS = 6
_PATIENCE_SECONDS = 15  # a request that waits takes up one of the page's few threads


@dataclass
class _Fetch:
    done: threading.Event = field(default_factory=threading.Event)
    result: bytes | TriageError = field(default_factory=lambda: MailboxUnavailable("The mail could not be fetched."))


class RecentlyFetched:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._fetches: dict[str, _Fetch] = {}

    def __call__(self, settings: Settings, mail: Mail) -> bytes:
        with self._lock:
            fetch = self._fetches.setdefault(mail.key, new := _Fetch())
            if len(self._fetches) > _MOST_MAILS:
                del self._fetches[next(iter(self._fetches))]
        if fetch is new:
            self._carry_out(fetch, settings, mail)
        if not fetch.done.wait(_PATIENCE_SECONDS):
            raise MailboxUnavailable("The mailbox is slow to hand the mail over. Try again soon.")
        if isinstance(fetch.result, TriageError):
            raise fetch.result
        return fetch.result

    def _carry_out(self, fetch: _Fetch, settings: Settings, mail: Mail) -> None:
        try:
            fetch.result = from_the_mailbox(settings, mail)
        except TriageError as error:
            fetch.result = error
        finally:
            fetch.done.set()
            seconds = _KEPT_SECONDS if isinstance(fetch.result, bytes) else _FAILURE_KEPT_SECONDS
            timer = threading.Timer(seconds, self._drop, [mail.key])
            timer.daemon = True
            timer.start()

    def _drop(self, key: str) -> None:
        with self._lock:
            self._fetches.pop(key, None)
