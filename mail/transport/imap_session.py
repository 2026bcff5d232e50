"""A logged-in IMAP connection, and errors that name the step that failed."""

import imaplib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientError

from basics.text import one_line
from cases.errors import TriageError
from mail.transport.oauth import TokenError, TokenRejected, without_token, xoauth2
from mail.transport.server import MailServer, failed_step

TIMEOUT = 30


class InboxError(TriageError):
    """The connection is no longer usable. The text names the step that failed."""

    def __init__(self, detail: str, step: str = "") -> None:
        super().__init__(detail)
        self.step = step


class IdleBroke(InboxError):
    """Routine: servers end idle connections, and some answer IDLE in a way that the client cannot read."""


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
        raise TokenRejected(InboxError(f"IMAP login failed at {server}: {text}", "login")) from None


def _close(client: IMAPClient) -> None:
    with suppress(imaplib.IMAP4.error, OSError):
        client.shutdown()
