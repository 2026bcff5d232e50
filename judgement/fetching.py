"""Gets the multilingual encoder for the first mail that needs it. A worker goes on with other mail meanwhile."""

import time
from concurrent.futures import Future, ThreadPoolExecutor

from backends.encoders.files import MULTILINGUAL, encoder_folder, is_fetched
from cases.errors import NeedsPerson
from cases.holds import Hold

_RETRY_AFTER = 60  # seconds, so that a network that is down is not waited for at every step of every mail


class Download:
    def __init__(self) -> None:
        self.in_background = False  # a command has nothing else to do, and waits
        self._attempt: Future[object] | None = None
        self._ended = 0.0

    def is_under_way(self) -> bool:
        """Starts it, if it is needed. Only in the background is it ever still under way."""
        if is_fetched(MULTILINGUAL):
            return False
        if not self._attempt or (self._attempt.done() and time.monotonic() - self._ended > _RETRY_AFTER):
            pool = ThreadPoolExecutor(1)
            self._attempt = pool.submit(self._fetch)
            pool.shutdown(wait=not self.in_background)
        return not self._attempt.done()

    def require(self) -> None:
        """Raises, with the reason, unless the encoder is there."""
        if self.is_under_way():
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, f"{MULTILINGUAL} is still being downloaded.")
        if self._attempt and not is_fetched(MULTILINGUAL):
            self._attempt.result()

    def _fetch(self) -> object:
        try:
            return encoder_folder(MULTILINGUAL)
        finally:
            self._ended = time.monotonic()


download = Download()
