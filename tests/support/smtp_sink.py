import asyncio
import base64

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from embedded.ports import free_port
from mail.transport.server import MailServer
from tests.support.basics import parse


class SmtpSink:
    """Keeps what it accepts. Each entry of `at_rcpt` and `at_data` is the answer to one attempt; "cut" takes the
    mail and drops the connection without an answer, and None takes the recipient."""

    def __init__(self, **options):
        self.port, self.options = free_port(), options
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.envelopes, self.at_rcpt, self.at_data, self.greetings = [], [], [], []

    def __enter__(self):
        self._controller = Controller(self, "127.0.0.1", self.port, server_hostname="localhost", **self.options)
        self.connections, factory = [], self._controller.factory
        self._controller.factory = lambda: self.connections.append(factory()) or self.connections[-1]
        self._controller.start()
        return self

    def __exit__(self, *_):
        if self._controller:
            self.to_each_connection(lambda smtp: smtp.transport.abort())  # as when a real server ends
            self._controller.stop()
            self._controller = None

    def to_each_connection(self, change):
        async def in_the_servers_thread():
            for smtp in self.connections:
                if smtp.transport:
                    change(smtp)
            await asyncio.sleep(0)

        asyncio.run_coroutine_threadsafe(in_the_servers_thread(), self._controller.loop).result(5)

    def __dir__(self):
        # aiosmtpd reads each attribute at each connection, and `mails` parses all that has come.
        return [name for name in super().__dir__() if name != "mails"]

    @property
    def mails(self):
        return [parse(envelope.original_content) for envelope in self.envelopes]

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.at_rcpt and (answer := self.at_rcpt.pop(0)):
            return answer
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        answer = self.at_data.pop(0) if self.at_data else "250 OK"
        if answer.startswith(("250", "cut")):
            self.envelopes.append(envelope)
            self.greetings.append(session.host_name)
        if answer == "cut":
            server.transport.abort()
        return answer


class LoginSink(SmtpSink):
    """Demands a login, and counts the attempts. Each entry of `at_login` is the refusal of one."""

    def __init__(self):
        super().__init__(auth_required=True, auth_require_tls=False, authenticator=self._log_in)
        self.server = MailServer.from_url(f"smtp://me@127.0.0.1:{self.port}", "smtp", "s3cret")
        self.logins, self.at_login = 0, []

    def _log_in(self, *_):
        self.logins += 1
        refusal = self.at_login.pop(0) if self.at_login else None
        return AuthResult(success=not refusal, handled=False, message=refusal)


class OAuthSink(SmtpSink):
    """Demands XOAUTH2, and refuses as Gmail does. `owner` gives the mailbox that a token opens."""

    def __init__(self, owner, **options):
        super().__init__(auth_required=True, **options)
        self.owner = owner

    async def auth_XOAUTH2(self, server, arguments):
        response = base64.b64decode(arguments[1]) if arguments[1:] else await server.challenge_auth("")
        user, bearer, *_ = response.decode().split("\1")
        if self.owner(bearer.removeprefix("auth=Bearer ")) == user.removeprefix("user="):
            return AuthResult(success=True, auth_data=user)
        assert await server.challenge_auth('{"status":"401"}') == b""
        return AuthResult(success=False, handled=False, message=f"535 5.7.8 Not accepted: {bearer}")
