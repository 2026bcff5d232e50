"""smtplib's connection with the little that it lacks, and the keeping of one between replies."""

import smtplib
import threading
import time
from contextlib import suppress
from typing import Any

IDLE_SECONDS = 60.0  # an idle one takes up one of the few that a provider allows
OLDEST_SECONDS = 240.0  # servers cut a connection at some age, which must not fall in the midst of a reply
CHECK_TIMEOUT = 3.0


class Smtp(smtplib.SMTP):
    invited = False  # to send the mail in hand. Until then, no byte of it has left.

    def __init__(self, *arguments: Any, **options: Any) -> None:
        self.opened_at = time.monotonic()
        super().__init__(*arguments, **options)

    def auth(self, *arguments: Any, **options: Any) -> tuple[int, bytes]:
        try:
            return super().auth(*arguments, **options)
        except smtplib.SMTPAuthenticationError as error:
            if error.smtp_code // 100 == 4:  # `login` would try the next mechanism, which counts as one more login
                raise smtplib.SMTPResponseException(error.smtp_code, error.smtp_error) from None
            raise

    def getreply(self) -> tuple[int, bytes]:
        code, text = super().getreply()
        self.invited |= code == 354
        return code, text

    def wait_at_most(self, seconds: float) -> None:
        if self.sock:
            self.sock.settimeout(seconds)

    def leave(self) -> None:
        with suppress(OSError):  # a failed QUIT says nothing about the mail
            self.wait_at_most(2)
            self.quit()
        self.close()


class SmtpOverTls(Smtp, smtplib.SMTP_SSL):
    pass


class Kept:
    """At most one idle connection, which is closed when no reply has come for it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: tuple[Smtp, threading.Timer] | None = None

    def put(self, smtp: Smtp) -> None:
        timer = threading.Timer(IDLE_SECONDS, self.close)
        timer.daemon = True
        with self._lock:
            if not self._idle:
                self._idle = smtp, timer
                timer.start()
                return
        smtp.leave()

    def take(self) -> Smtp | None:
        """Only one that has just answered."""
        if not (smtp := self._remove()):
            return None
        if time.monotonic() - smtp.opened_at > OLDEST_SECONDS:
            smtp.leave()
            return None
        with suppress(OSError):
            smtp.wait_at_most(CHECK_TIMEOUT)
            if smtp.rset()[0] == 250:
                return smtp
        smtp.close()
        return None

    def close(self) -> None:
        if smtp := self._remove():
            smtp.leave()

    def _remove(self) -> Smtp | None:
        with self._lock:
            idle, self._idle = self._idle, None
        if not idle:
            return None
        idle[1].cancel()
        return idle[0]
