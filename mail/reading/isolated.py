"""Parses strangers' mail in a child process with capped memory and time, so that no mail can stop the intake."""

import resource
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

from cases.model import Mail
from mail.reading.addressing import Ours
from mail.reading.parse import parse_headers, parse_mail

MEMORY_BYTES = 1024**3
SECONDS = 30.0
TOO_COSTLY = "Reading it takes"


class IsolatedParser:
    def __init__(self, ours: Ours, memory_bytes: int = MEMORY_BYTES, seconds: float = SECONDS) -> None:
        self._ours, self._memory_bytes, self._seconds = ours, memory_bytes, seconds
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._turn = threading.Lock()

    def parse(self, raw: bytes, ours: Ours | None = None) -> Mail:
        """Threads take turns, so that all mailboxes share one child. Each gives its own `ours`."""
        with self._turn:
            return self._parse(raw, ours or self._ours)

    def _parse(self, raw: bytes, ours: Ours) -> Mail:
        pipe = self.start()
        problem = f"{TOO_COSTLY} more than {self._memory_bytes >> 20} MB of memory, or crashes the parser."
        with suppress(EOFError, OSError):
            pipe.send(ours)
            pipe.send_bytes(raw)
            if pipe.poll(self._seconds):
                return Mail.model_validate_json(pipe.recv_bytes())
            problem = f"{TOO_COSTLY} more than {self._seconds:g} s."
        self.close()
        return parse_headers(raw, ours, problem)

    def start(self) -> Connection:
        if self._child and self._child[0].poll() is not None:
            self.close()  # it died between two mails, so the next one is not to blame
        if self._child is None:
            near, far = socket.socketpair()
            with far:
                command = [sys.executable, "-P", "-m", __name__, str(self._memory_bytes)]
                # Its tracebacks could quote the mail, so they stay out of the log.
                process = subprocess.Popen(command, stdin=far.fileno(), stderr=subprocess.DEVNULL)
            self._child = process, Connection(near.detach())
        return self._child[1]

    def close(self) -> None:
        if self._child:
            process, pipe = self._child
            self._child = None
            pipe.close()
            process.kill()
            process.wait()


def _serve(memory_bytes: int) -> None:
    with suppress(ValueError, OSError):  # the limit is already lower, or the system has none
        resource.setrlimit(resource.RLIMIT_AS, (memory_bytes, memory_bytes))
    pipe = Connection(sys.stdin.fileno())
    with suppress(EOFError):
        while True:
            ours = pipe.recv()
            pipe.send_bytes(parse_mail(pipe.recv_bytes(), ours).model_dump_json().encode())


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
