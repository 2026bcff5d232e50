"""A logged-in IMAP connection, and errors that name the step that failed."""

import imaplib
import re
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from basics.text import one_line
from cases.errors import TriageError
from mail.transport.oauth import TokenError, TokenRejected, without_token, xoauth2
from mail.transport.server import MailServer, failed_step

TIMEOUT = 30
_LONGEST_WAIT = 3600.0
# Exchange's words, Gmail's code, and those of RFC 5530.
_BUSY = re.compile(r"request is throttled|server unavailable|\[(THROTTLED|UNAVAILABLE|LIMIT|INUSE)\]", re.IGNORECASE)
_BACK_OFF = re.compile(r"backoff time: (\d{1,12}) milliseconds", re.IGNORECASE)


class InboxError(TriageError):
    """The connection is no longer usable. The text names the step that failed."""

    def __init__(self, detail: str, step: str = "") -> None:
        super().__init__(detail)
        self.step = step


class IdleBroke(InboxError):
    """Routine: servers end idle connections, and some answer IDLE in a way that the client cannot read."""


class Throttled(InboxError):
    """The server is busy, which is no mail's fault."""

    @property
    def seconds(self) -> float:
        """How long it asks to be left alone. 0 if it does not say."""
        asked = _BACK_OFF.search(str(self))
        return min(int(asked[1]) / 1000, _LONGEST_WAIT) if asked else 0


@contextmanager
def step(server: MailServer, name: str, kind: type[InboxError] = InboxError) -> Iterator[None]:
    try:
        yield
    except TokenError as error:
        raise kind(f"IMAP token request failed: {error}", error.step) from None
    except (IMAPClientError, OSError, ValueError) as error:
        text = one_line(str(error))
        if server.password:
            text = text.replace(server.password, "***")  # some servers repeat a command that they reject
        kind = Throttled if _BUSY.search(text) else kind
        raise kind(f"IMAP {name} failed at {server}: {text}", failed_step(name, error)) from None


@contextmanager
def imap_session(server: MailServer) -> Iterator[IMAPClient]:
    client = server.tokens.log_in(lambda token: _open(server, token)) if server.tokens else _open(server, None)
    try:
        yield client
    finally:
        _close(client)


def _open(server: MailServer, token: Callable[[], str] | None) -> IMAPClient:
    with step(server, "connect"):
        client = IMAPClient(
            server.host, server.port, ssl=server.implicit_tls, ssl_context=server.tls_context(), timeout=TIMEOUT
        )
        # imaplib ends an APPEND with a write of its own, which would wait 40 ms for the one before to be confirmed.
        client.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    client.normalise_times = False
    try:
        with step(server, "STARTTLS"):
            can_log_in = not client.has_capability("LOGINDISABLED")
            if server.needs_starttls(offered=client.has_capability("STARTTLS"), can_log_in=can_log_in):
                client.starttls(server.tls_context())
        with step(server, "login"):
            if token:
                _present(client, server, token())
            else:
                log_in = client.login if (server.user + server.password).isascii() else client.plain_login
                log_in(server.user, server.password)
    except BaseException:
        _close(client)
        raise
    return client


def _present(client: IMAPClient, server: MailServer, token: str) -> None:
    # A second challenge is the server's error report, and wants an empty answer. `oauth2_login` repeats the token.
    answers = iter([xoauth2(server.user, token)])
    try:
        client.sasl_login("XOAUTH2", lambda _: next(answers, b""))
    except IMAPClientError as error:
        text = one_line(without_token(str(error), server.user, token))
        if _BUSY.search(text):  # a new token would not help
            raise Throttled(f"IMAP login failed at {server}: {text}", "login") from None
        raise TokenRejected(InboxError(f"IMAP login failed at {server}: {text}", "login")) from None


def _close(client: IMAPClient) -> None:
    with suppress(imaplib.IMAP4.error, OSError):
        client.shutdown()
