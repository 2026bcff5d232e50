"""A failure's type decides whether it is tried again at once and whether it is an outage. Its words never do."""

import socket
from unittest.mock import Mock

import pytest

from cases.errors import NeedsPerson, TimedOut, Transient
from cases.model import Case, Mail
from graph.wiring import is_transient
from mail.compose import Outgoing
from mail.transport.outbox import SmtpOutbox
from mail.transport.server import MailServer
from tests.support.basics import ADDRESS
from worker.gate import LiveGate
from worker.setup.settings import Settings


def failure(url):
    outgoing = Outgoing(ADDRESS, ["maya@customer.example"], "<a@example.com>", b"Subject: Hi\r\n\r\nHello")
    with pytest.raises(NeedsPerson) as raised:
        SmtpOutbox(MailServer.from_url(url, "smtp")).send(outgoing, Mock())
    return raised.value


@pytest.fixture
def silent_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]


@pytest.mark.parametrize("words", ["Try later", "The scan timed out", "Cannot look up the recipient"])
@pytest.mark.parametrize(
    ("at", "code", "retried", "outage"),
    [
        ("at_data", 451, True, True),
        ("at_data", 554, False, True),
        ("at_rcpt", 451, True, False),
        ("at_rcpt", 550, False, False),
        ("at_rcpt", 421, True, True),
    ],
)
def test_a_refusal_is_judged_by_its_code_and_its_command(smtp, monkeypatch, at, code, retried, outage, words):
    monkeypatch.setattr("worker.gate.note_pulse", noted := Mock())
    setattr(smtp, at, [f"{code} {words}"])
    error = failure(smtp.url)
    LiveGate(Mock(), Settings()).note_outcome(error)
    assert (is_transient(error), noted.called) == (retried, outage)


def test_a_silent_smtp_server_is_left_to_the_back_off(silent_port, monkeypatch):
    monkeypatch.setattr("mail.transport.outbox.SETUP_TIMEOUT", 0.05)
    error = failure(f"smtp://127.0.0.1:{silent_port}")
    assert isinstance(error, Transient) and not is_transient(error)


def test_a_silent_imap_server_is_left_to_the_back_off(office, silent_port, monkeypatch):
    monkeypatch.setattr("mail.transport.imap_session.TIMEOUT", 0.05)
    settings = Settings(address=ADDRESS, imap_url=f"imap://me@127.0.0.1:{silent_port}", imap_password="x")
    with pytest.raises(TimedOut):
        LiveGate(office.store, settings).admit(Case(mails=[Mail(key="k")]), automatic=False)
