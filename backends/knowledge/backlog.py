"""Has the multilingual vectors made when a search first needs them. For a whole help centre that takes minutes."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout

from backends.encoders.files import is_fetched
from backends.encoders.inference import MULTILINGUAL
from backends.knowledge.indexer import Indexing

Job = Callable[[], object]  # makes one vector, and keeps it

_FEW = 24  # about a second's work


class Unembedded(Exception):
    """Leaves the search, so that the jobs hold neither its lock nor its view of the index."""

    def __init__(self, jobs: list[Job]) -> None:
        self.jobs = jobs


class Backlog:
    def __init__(self, lock: Path) -> None:
        self.apart = False
        self._lock = lock
        self._thread: threading.Thread | None = None
        self._failure: Exception | None = None

    @property
    def is_busy(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def clear(self, jobs: list[Job]) -> None:
        """If `apart`, more than a few are left to a thread, and this raises `Indexing`, or why the last one failed."""
        if not self.apart or (len(jobs) <= _FEW and is_fetched(MULTILINGUAL)):
            for job in jobs:
                job()
            return
        if failure := self._failure:
            self._failure = None
            raise failure
        if not self.is_busy:
            # A thread will do, since the encoder lets go of the interpreter. It needs this process's Redis client.
            self._thread = threading.Thread(target=self._work, args=[jobs], name="multilingual", daemon=False)
            self._thread.start()
        raise Indexing

    def _work(self, jobs: list[Job]) -> None:
        try:
            # One process of a machine works at a time. The others find it done when they search again.
            with suppress(Timeout), FileLock(self._lock, timeout=0):
                for job in jobs:
                    if threading.main_thread().is_alive():
                        job()
        except Exception as error:
            self._failure = error
