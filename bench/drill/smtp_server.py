"""The SMTP server: the drill's own record of what went out, and traps for chosen recipients."""

import asyncio
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field

from tests.support.basics import parse, text_of
from tests.support.smtp_sink import SmtpSink

CUT = "cut"


@dataclass(frozen=True)
class Arrival:
    at: float
    message_id: str
    text: str
    automatic: bool


@dataclass
class Trap:
    """Springs once, and keeps the client waiting until it is released."""

    stage: str  # RCPT or DATA
    answer: str = "250 OK"
    delivers: bool = True  # at DATA: whether the mail reaches the customer
    sprung: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)
    client_port: int = 0


class SmtpServer(SmtpSink):
    def __init__(self):
        super().__init__()
        self.traps, self.arrivals, self._sessions = {}, defaultdict(list), defaultdict(list)
        self.silent_until = 0

    def has_delivered(self, recipient, message_id):
        """None while a client that may yet hand the mail over is connected."""
        connected = any(server.transport for server in self._sessions[recipient])
        if any(arrival.message_id == message_id for arrival in self.arrivals[recipient]):
            return True
        return None if connected else False

    async def handle_MAIL(self, server, session, envelope, address, options):
        await asyncio.sleep(max(self.silent_until - time.monotonic(), 0))
        envelope.mail_from = address
        return "250 OK"

    async def handle_RCPT(self, server, session, envelope, address, options):
        self._sessions[address].append(server)
        answer = await self._answer(self._take_trap(address, "RCPT"), session)
        if answer.startswith("2"):
            envelope.rcpt_tos.append(address)
        return answer

    async def handle_DATA(self, server, session, envelope):
        trap, mail = self._take_trap(envelope.rcpt_tos[0], "DATA"), parse(envelope.original_content)
        if trap is None or trap.delivers:
            arrival = Arrival(time.monotonic(), mail["Message-ID"].strip(), text_of(mail), "Auto-Submitted" in mail)
            for recipient in envelope.rcpt_tos:
                self.arrivals[recipient].append(arrival)
        answer = await self._answer(trap, session)
        if answer == CUT:
            server.transport.abort()
        return answer

    def _take_trap(self, recipient, stage):
        trap = self.traps.get(recipient)
        return self.traps.pop(recipient) if trap and trap.stage == stage else None

    @staticmethod
    async def _answer(trap, session):
        if trap is None:
            return "250 OK"
        trap.client_port = session.peer[1]
        trap.sprung.set()
        while not trap.released.is_set():
            await asyncio.sleep(0.01)
        return trap.answer
