"""SMTP, with three failures told apart: never handed over, refused, and outcome unknown."""

import base64
import smtplib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Protocol

from redis import Redis, RedisError

from basics.text import one_line
from cases.errors import NeedsPerson, Postponed, Superseded, TimedOut, Transient, caused_by
from cases.holds import Hold
from mail.compose import Outgoing
from mail.transport.back_off import AFTER_DEFERRED_LOGIN, AFTER_SILENCE, BackOff
from mail.transport.oauth import TokenError, TokenRejected, without_token, xoauth2
from mail.transport.providers import ids_given, is_login_limit, is_recipient_limit, is_sending_limit, remedy_for
from mail.transport.server import MailServer, failed_step
from mail.transport.smtp_connection import Kept, Smtp, SmtpOverTls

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


class OnlyAscii(NeedsPerson):
    """The server takes no mail that has a non-ASCII address in it."""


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
    def __init__(self, server: MailServer, redis: Redis | None = None) -> None:
        """Outboxes on one `redis` share their back-off and the pace of their logins."""
        self._server, self._kept = server, Kept()
        self._back_off = BackOff(redis, server) if redis else None

    def check(self) -> None:
        """Connect and log in, sending nothing."""
        self._session().leave()

    def close(self) -> None:
        self._kept.close()

    def send(self, outgoing: Outgoing, handover: Handover) -> None:
        if smtp := self._kept.take():
            try:
                with self._using(smtp):
                    self._address(smtp, outgoing)
            except SmtpError as error:  # its login may have lapsed, or it has carried as many mails as one may
                if isinstance(error, RecipientRefused | TimedOut):
                    raise
                smtp = None
        if not smtp:
            smtp = self._in_turn()
            with self._using(smtp):
                self._address(smtp, outgoing)
        with self._using(smtp):
            self._hand_over(smtp, outgoing, handover)
        self._put_aside(smtp)

    @contextmanager
    def _using(self, smtp: Smtp) -> Iterator[None]:
        """After a failure the connection is kept only if it had no part in it."""
        try:
            yield
        except BaseException as error:
            its_own = isinstance(error, SmtpError) and not isinstance(error, RecipientRefused)
            if isinstance(error, NeedsPerson | Postponed | Superseded) and not its_own and smtp.sock:
                self._put_aside(smtp)
            else:
                smtp.leave()
                if self._back_off and isinstance(error, SmtpError | OutcomeUnknown) and caused_by(error, TimeoutError):
                    with suppress(RedisError):
                        self._back_off.begin(str(error), AFTER_SILENCE)
            raise

    def _put_aside(self, smtp: Smtp) -> None:
        if self._server.user:  # it is logins that providers count
            self._kept.put(smtp)
        else:
            smtp.leave()

    def _address(self, smtp: Smtp, outgoing: Outgoing) -> None:
        smtp.wait_at_most(SETUP_TIMEOUT)
        # RFC 6531, 3.1: a server that has the first has the second.
        options = [] if outgoing.raw.isascii() else ["SMTPUTF8", "BODY=8BITMIME"]
        if options and not smtp.has_extn("smtputf8"):
            raise OnlyAscii(Hold.SEND_FAILED, f"{self._server} cannot deliver to a non-ASCII address.")
        self._expect("the sender", lambda: smtp.mail(outgoing.sender, options))
        customer, *copies = outgoing.recipients
        self._expect(f"the recipient {customer}", partial(smtp.rcpt, customer), of_recipient=True)
        outgoing.receipt.refused |= self._refused_among(smtp, copies)

    def _refused_among(self, smtp: Smtp, copies: list[str]) -> dict[str, str]:
        refused = {}
        for place, copy in enumerate(copies):
            with self._step(f"command for the recipient {copy}"):
                code, answer = smtp.rcpt(copy)
            if code // 100 not in (2, 4, 5) or code == 421:
                raise self._refusal(f"the recipient {copy}", code, answer)
            if code // 100 != 2:
                refused[copy] = f"{code} {self._words(answer)[:300]}"
                if is_recipient_limit(code, refused[copy]):  # asking on would make some servers hang up
                    return refused | dict.fromkeys(copies[place:], refused[copy])
        return refused

    def _hand_over(self, smtp: Smtp, outgoing: Outgoing, handover: Handover) -> None:
        handover.claim()
        try:
            code, answer = self._data(smtp, outgoing.raw)
            if code // 100 != 2:
                raise self._refusal("the reply", code, answer)
        except SmtpError:
            handover.declined()
            raise
        said = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
        not_new = {outgoing.message_id, *(f"<{address}>" for address in [outgoing.sender, *outgoing.recipients])}
        outgoing.receipt.known_as = [id_ for id_ in ids_given(said, self._server.host) if id_ not in not_new]
        handover.accepted()

    def _data(self, smtp: Smtp, raw: bytes) -> tuple[int, bytes | str]:
        try:
            smtp.invited = False
            smtp.wait_at_most(DATA_TIMEOUT)
            code, answer = smtp.data(raw)
        except smtplib.SMTPDataError as error:  # DATA itself was refused, so no byte of the mail was sent
            return max(error.smtp_code, 400), error.smtp_error
        except Exception as error:  # a task's time limit can land here too
            if isinstance(error, OSError) and not smtp.invited:  # nor was one if the connection ended first
                with self._step("DATA"):
                    raise
            raise OutcomeUnknown(f"{self._server} did not answer after DATA: {error!r}") from error
        if code // 100 not in (2, 4, 5):
            raise OutcomeUnknown(f"{self._server} gave no valid answer after DATA.")
        return code, answer

    def _in_turn(self) -> Smtp:
        if not self._back_off:
            return self._session()
        self._back_off.require_turn(SETUP_TIMEOUT)
        try:
            smtp = self._session()
        except SmtpError as error:
            if waits := _waits_after(error):
                self._back_off.begin(str(error), waits)
            else:
                self._back_off.end()
            raise
        self._back_off.end()
        return smtp

    def _session(self) -> Smtp:
        tokens = self._server.tokens
        return tokens.log_in(self._open) if tokens else self._open(None)

    def _open(self, token: Callable[[], str] | None) -> Smtp:
        server = self._server
        with self._step("connect"):
            smtp = self._connect()
        try:
            self._expect("our greeting", smtp.ehlo)
            can_log_in = not server.user or smtp.has_extn("auth")
            if server.needs_starttls(offered=smtp.has_extn("starttls"), can_log_in=can_log_in):
                with self._step("STARTTLS"):
                    smtp.starttls(context=server.tls_context())
                self._expect("our greeting", smtp.ehlo)
            if server.user:
                if self._back_off:
                    self._back_off.pace_login()
                with self._step("login"):
                    if token:
                        self._present(smtp, token)
                    else:
                        self._log_in(smtp)
        except BaseException:
            smtp.leave()
            raise
        return smtp

    def _connect(self) -> Smtp:
        server, name = self._server, self._server.our_name()
        if server.implicit_tls:
            return SmtpOverTls(server.host, server.port, name, timeout=SETUP_TIMEOUT, context=server.tls_context())
        return Smtp(server.host, server.port, name, timeout=SETUP_TIMEOUT)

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
        text = self._words(answer)
        lasting, passing = (RecipientRefused, RecipientDeferred) if of_recipient else (SmtpError, SmtpUnavailable)
        kind = lasting if code >= 500 and not is_sending_limit(text) else passing
        return kind(f"{self._server} refused {what}: {code} {text[:300]} {remedy_for(text)}".strip(), step)

    def _words(self, answer: bytes | str) -> str:
        text = answer.decode(errors="replace") if isinstance(answer, bytes) else answer
        if self._server.password:
            text = text.replace(self._server.password, "***")
        return one_line(text)


def _waits_after(error: SmtpError) -> tuple[float, float] | None:
    """None where the next try costs nothing: a closed port says so at once, and may be open a moment later."""
    if isinstance(error, TimedOut):
        return AFTER_SILENCE
    if not isinstance(error, SmtpUnavailable):
        return None
    if error.__cause__ is None:  # the server's own "not now"
        return AFTER_DEFERRED_LOGIN if is_login_limit(str(error)) else None
    unreachable = error.step == "connect" and not isinstance(error.__cause__, ConnectionError | smtplib.SMTPException)
    return AFTER_SILENCE if unreachable else None
