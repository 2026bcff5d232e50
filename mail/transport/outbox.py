"""SMTP, with three failures told apart: never handed over, refused, and outcome unknown."""

import base64
import smtplib
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Protocol

from basics.text import one_line
from cases.errors import NeedsPerson, TimedOut, Transient, caused_by
from cases.holds import Hold
from mail.compose import Outgoing
from mail.transport.oauth import TokenError, TokenRejected, without_token, xoauth2
from mail.transport.providers import is_sending_limit
from mail.transport.server import MailServer, failed_step

SETUP_TIMEOUT = 20
DATA_TIMEOUT = 300  # servers may scan a mail for minutes, and giving up early leaves the outcome unknown
_LONGEST_COMMAND = 510


class SmtpError(NeedsPerson):
    """The mail did not go out. `step` is where it stopped."""

    def __init__(self, detail: str, step: str) -> None:
        super().__init__(Hold.SEND_FAILED, detail)
        self.step = step


class SmtpUnavailable(SmtpError, Transient):
    """Worth another try."""


class SmtpTimedOut(SmtpUnavailable, TimedOut):
    pass


class RecipientRefused(SmtpError):
    """One bad address, which is no outage."""


class RecipientDeferred(RecipientRefused, SmtpUnavailable):
    pass


class OutcomeUnknown(Exception):
    """The server may have taken the mail without saying so (RFC 1047)."""


class Handover(Protocol):
    """The sender's durable record, kept in step with the SMTP dialogue."""

    def claim(self) -> None:
        """Called just before DATA. Raises to stop the send."""

    def accepted(self) -> None: ...

    def declined(self) -> None:
        """The server said no, so the mail is certain not to have gone out."""


class Outbox(Protocol):
    def send(self, outgoing: Outgoing, handover: Handover) -> None: ...


class RecordingOutbox:
    """For dry runs."""

    def __init__(self) -> None:
        self.sent: list[Outgoing] = []

    def send(self, outgoing: Outgoing, handover: Handover) -> None:
        handover.claim()
        self.sent.append(outgoing)
        handover.accepted()


class SmtpOutbox:
    def __init__(self, server: MailServer) -> None:
        self._server = server

    def check(self) -> None:
        """Connect and log in, sending nothing."""
        with self._session():
            pass

    def send(self, outgoing: Outgoing, handover: Handover) -> None:
        with self._session() as smtp:
            options = [] if outgoing.raw.isascii() else ["SMTPUTF8"]
            if options and not smtp.has_extn("smtputf8"):
                raise NeedsPerson(Hold.SEND_FAILED, f"{self._server} cannot deliver to a non-ASCII address.")
            self._expect("the sender", lambda: smtp.mail(outgoing.sender, options))
            for recipient in outgoing.recipients:
                self._expect(f"the recipient {recipient}", partial(smtp.rcpt, recipient), of_recipient=True)
            handover.claim()
            code, answer = self._data(smtp, outgoing.raw)
            if code // 100 == 2:
                handover.accepted()
                return
            handover.declined()
            raise self._refusal("the reply", code, answer)

    def _data(self, smtp: smtplib.SMTP, raw: bytes) -> tuple[int, bytes | str]:
        try:
            if smtp.sock:
                smtp.sock.settimeout(DATA_TIMEOUT)
            code, answer = smtp.data(raw)
        except smtplib.SMTPDataError as error:  # DATA itself was refused, so no byte of the mail was sent
            return max(error.smtp_code, 400), error.smtp_error
        except Exception as error:  # a task's time limit can land here too
            raise OutcomeUnknown(f"{self._server} did not answer after DATA: {error!r}") from error
        if code // 100 not in (2, 4, 5):
            raise OutcomeUnknown(f"{self._server} gave no valid answer after DATA.")
        return code, answer

    @contextmanager
    def _session(self) -> Iterator[smtplib.SMTP]:
        tokens = self._server.tokens
        smtp = tokens.log_in(self._open) if tokens else self._open(None)
        try:
            yield smtp
        finally:
            _close(smtp)

    def _open(self, token: Callable[[], str] | None) -> smtplib.SMTP:
        server = self._server
        with self._step("connect"):
            smtp = self._connect()
        try:
            self._expect("our greeting", smtp.ehlo)
            can_log_in = not server.user or smtp.has_extn("auth")
            if server.needs_starttls(offered=smtp.has_extn("starttls"), can_log_in=can_log_in):
                with self._step("STARTTLS"):
                    smtp.starttls(context=server.tls_context())
                    smtp.ehlo()
            if server.user:
                with self._step("login"):
                    if token:
                        self._present(smtp, token)
                    else:
                        self._log_in(smtp)
        except BaseException:
            _close(smtp)
            raise
        return smtp

    def _connect(self) -> smtplib.SMTP:
        server = self._server
        # smtplib's default name for us costs a DNS look-up that can hang.
        name = socket.gethostname()
        if server.implicit_tls:
            return smtplib.SMTP_SSL(server.host, server.port, name, timeout=SETUP_TIMEOUT, context=server.tls_context())
        return smtplib.SMTP(server.host, server.port, name, timeout=SETUP_TIMEOUT)

    def _present(self, smtp: smtplib.SMTP, get_token: Callable[[], str]) -> None:
        if "XOAUTH2" not in smtp.esmtp_features.get("auth", "").upper().split():
            raise SmtpError(f"SMTP login failed at {self._server}: it does not offer XOAUTH2", "login")
        user, token = self._server.user, get_token()
        response = base64.b64encode(xoauth2(user, token)).decode()
        # RFC 4954: a response too long for the command, as Microsoft's tokens are, follows on a line of its own.
        if len(command := f"AUTH XOAUTH2 {response}") <= _LONGEST_COMMAND:
            code, answer = smtp.docmd(command)
        else:
            code, answer = smtp.docmd("AUTH XOAUTH2")
            if code == 334:
                code, answer = smtp.docmd(response)
        if code == 334:  # an error report, which wants an empty answer
            code, answer = smtp.docmd("")
        if code != 235:
            error = self._refusal(
                "our login", code, without_token(answer.decode(errors="replace"), user, token), "login"
            )
            raise TokenRejected(error) if code >= 500 else error

    def _log_in(self, smtp: smtplib.SMTP) -> None:
        user, password = self._server.user, self._server.password
        if (user + password).isascii():
            smtp.login(user, password)
            return
        # smtplib encodes credentials as ASCII; RFC 4616 says UTF-8.
        code, answer = smtp.docmd("AUTH", "PLAIN " + base64.b64encode(f"\0{user}\0{password}".encode()).decode())
        if code != 235:
            raise smtplib.SMTPAuthenticationError(code, answer)

    @contextmanager
    def _step(self, name: str) -> Iterator[None]:
        try:
            yield
        except smtplib.SMTPResponseException as error:
            raise self._refusal(f"our {name}", error.smtp_code, error.smtp_error, name) from None
        except OSError as error:
            kind = SmtpTimedOut if caused_by(error, TimeoutError) else SmtpUnavailable
            if isinstance(error, TokenError):
                raise (SmtpError if error.lasting else kind)(
                    f"SMTP token request failed: {error}", error.step
                ) from error
            raise kind(f"SMTP {name} failed at {self._server}: {error}", failed_step(name, error)) from error

    def _expect(self, what: str, command: Callable[[], tuple[int, bytes]], *, of_recipient: bool = False) -> None:
        with self._step(f"command for {what}"):
            code, answer = command()
        if code // 100 != 2:
            # With 421 the server shuts down, whichever command it answers.
            raise self._refusal(what, code, answer, of_recipient=of_recipient and code != 421)

    def _refusal(
        self, what: str, code: int, answer: bytes | str, step: str = "", *, of_recipient: bool = False
    ) -> SmtpError:
        text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
        lasting, passing = (RecipientRefused, RecipientDeferred) if of_recipient else (SmtpError, SmtpUnavailable)
        kind = lasting if code >= 500 and not is_sending_limit(text) else passing
        if self._server.password:
            text = text.replace(self._server.password, "***")
        return kind(f"{self._server} refused {what}: {code} {one_line(text)[:300]}", step)


def _close(smtp: smtplib.SMTP) -> None:
    with suppress(OSError):  # a failed QUIT says nothing about the mail
        if smtp.sock:
            smtp.sock.settimeout(2)
        smtp.quit()
    smtp.close()
