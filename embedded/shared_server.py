"""A server that all commands of one TRIAGE_HOME share: the first to need it starts it, the last to leave stops it."""

import fcntl
import os
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import IO, Self

import psutil

from embedded.errors import EmbeddedError
from embedded.locks import exclusively, try_lock
from embedded.programs import find_program

_START_SECONDS = 120  # Redis reads its whole journal first
_STOP_SECONDS = 20


class SharedServer(ABC):
    """Three locks in its folder: `users` is shared by the commands, `alive` is inherited by the server itself, so
    that two can never run on the same data, and `turn` lets one command at a time start or stop it."""

    name: str
    program: str

    def __init__(self, home: Path) -> None:
        self.folder = home / self.name
        self._child: subprocess.Popen[bytes] | None = None
        self._users: IO[str]

    @property
    @abstractmethod
    def url(self) -> str: ...

    @abstractmethod
    def _prepare(self) -> tuple[list[str], dict[str, str]]:
        """The program's arguments, and its environment variables."""

    @abstractmethod
    def _answers(self) -> bool: ...

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._users = (self.folder / "users.lock").open("a")
        except OSError as error:
            raise NotADirectoryError(f"{self.folder}: {error.strerror}") from None
        with exclusively(self.folder / "turn.lock"):
            fcntl.flock(self._users, fcntl.LOCK_SH)
        return self

    def __exit__(self, *_: object) -> None:
        with exclusively(self.folder / "turn.lock"), self._users:
            if try_lock(self._users):
                self._end(signal.SIGTERM)
                self._end(signal.SIGKILL)

    def keep_running(self) -> None:
        """Start it unless it runs, and wait until it answers."""
        program = find_program(self.program)  # may download, so not during our turn
        with exclusively(self.folder / "turn.lock"):
            if self._users.closed:
                raise EmbeddedError(f"{self.name} is being shut down.")
            if not self._running():
                self._start(program)
            deadline = time.monotonic() + _START_SECONDS
            while not self._answers():
                if not self._running() or time.monotonic() > deadline:
                    last_words = (self.folder / "log").read_text(errors="replace").strip().splitlines()[-3:]
                    raise EmbeddedError("\n".join([f"{self.name} did not start. {self.folder}/log ends:", *last_words]))
                time.sleep(0.02)

    def _start(self, program: Path) -> None:
        self._end(signal.SIGKILL)  # helpers that a killed server left behind
        arguments, variables = self._prepare()
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("TRIAGE_")}
        with (self.folder / "alive.lock").open("a") as alive, (self.folder / "log").open("w") as output:
            if not try_lock(alive):
                raise EmbeddedError(f"Another {self.name} is using {self.folder}. Stop it, then try again.")
            # Its own session, so that Ctrl-C reaches only us and we can stop things in order.
            self._child = subprocess.Popen(
                [program, *arguments],
                env=inherited | variables,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[alive.fileno()],
                start_new_session=True,
            )
            (self.folder / "pid").write_text(str(self._child.pid))

    def _end(self, how: signal.Signals) -> None:
        # While the lock is held, the server's process group still exists, so its id cannot be someone else's.
        if self._holds_lock() and (pid := self._noted("pid")):
            with suppress(ProcessLookupError):
                os.killpg(pid, how)
            deadline = time.monotonic() + _STOP_SECONDS
            while self._holds_lock() and time.monotonic() < deadline:
                time.sleep(0.01)
        if self._child:
            with suppress(subprocess.TimeoutExpired):
                self._child.wait(1)

    def _running(self) -> bool:
        if not self._holds_lock() or not (pid := self._noted("pid")):
            return False
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    def _holds_lock(self) -> bool:
        with (self.folder / "alive.lock").open("a") as alive:
            return not try_lock(alive)

    def _noted(self, name: str) -> int:
        """The number in that file of its folder, or 0."""
        try:
            return int((self.folder / name).read_text())
        except (OSError, ValueError):
            return 0
