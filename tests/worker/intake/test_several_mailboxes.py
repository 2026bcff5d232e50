import socket
import time
from datetime import timedelta

import psutil
import pytest

from cases.errors import NeedsPerson, Postponed, SettingsError
from cases.model import Case, Mail, Reply, Status, now
from cases.storage.health import read_pulse
from mail.transport.outbox import SmtpError
from tests.support.basics import ADDRESS, eventually, make_mail
from worker.gate import LiveGate
from worker.intake.accounts import require_same_mailboxes
from worker.intake.poller import Poller
from worker.upkeep.backup import back_up, restore

BILLING = "billing@example.com"


@pytest.fixture
def billing(read, office, dovecot):
    second = dovecot.account()
    office.restart(mailboxes={"billing": {"address": BILLING, **second.settings}})
    return second


def gate(office, name):
    return LiveGate(office.store, office.settings.of_mailbox(name))


def test_one_process_reads_them_all_and_a_silent_one_stops_no_other(office, account, dovecot, triage, tmp_path):
    second = dovecot.account()
    with socket.create_server(("127.0.0.1", 0)) as silent:
        (tmp_path / "triage.toml").write_text(
            f'[mailboxes.silent]\naddress = "s@example.com"\nimap_url = "imap://s@127.0.0.1:{silent.getsockname()[1]}"\n'
            f'[mailboxes.billing]\naddress = "{BILLING}"\nimap_url = "{second.url}"\n'
        )
        office.restart(**account.settings)
        daemon = triage.start("poll")
        for name in ("main", "billing"):
            triage.wait_for_log(f"Mailbox {name}: First start")
        account.deliver(make_mail())
        second.deliver(make_mail(sender="bo@customer.example", To=BILLING))
        eventually(lambda: sorted(case.mailbox for case in office.cases()) == ["billing", "main"], 20)
        assert len(psutil.Process(daemon.pid).children(recursive=True)) == 2  # the poller and its parser


def test_an_unexpected_error_is_logged_and_reported_under_its_mailbox(billing, office, parser, monkeypatch, caplog):
    def stop(_):
        raise KeyboardInterrupt

    poller = Poller(office.settings.of_mailbox("billing"), office.redis, office.waker, parser=parser)
    monkeypatch.setattr(poller, "catch_up", lambda *_, **__: 1 / 0)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(time, "sleep", stop)
        poller.run()
    assert "ZeroDivisionError" in read_pulse(office.redis, "poller@billing").problem
    assert "Mailbox billing: The poller failed" in caplog.text and not read_pulse(office.redis, "poller").problem


def test_each_files_its_own_replies_and_a_backup_carries_its_cursor(billing, read, office, account, tmp_path):
    billing.deliver(make_mail(("old", "Hello"), To=BILLING))
    reply = Reply(answers="k", message_id="<r@x>", to=["a@x"], text="", by="ann", state="sent")
    reply.unfiled, reply.at = "Subject: Re\r\n\r\nHello", now() - timedelta(seconds=9)
    mails = [Mail(key="k", subject="done")]
    office.store.add_once(Case(mailbox="billing", status=Status.SENT, mails=mails, replies=[reply]))
    read()
    read(mailbox="billing")
    assert (len(account.contents("Sent")), len(billing.contents("Sent"))) == (0, 1)

    back_up(office.redis, tmp_path / "backup")
    office.redis.flushall()
    restore(office.redis, tmp_path / "backup")
    billing.deliver(make_mail(("since", "Hello"), To=BILLING))
    billing.renumber()
    assert read(mailbox="billing") == ["done", "since"]
    office.restart(mailboxes={"money": office.values["mailboxes"]["billing"]})
    with pytest.raises(SettingsError, match=r"\[mailboxes.billing\]"):
        require_same_mailboxes(office.redis, office.settings)


def test_the_gate_looks_where_the_mail_was_read_and_where_it_may_have_been_answered(billing, read, office, account):
    read()
    read(mailbox="billing")
    billing.deliver(make_mail(To=BILLING))
    account.deliver(make_mail(sender="bo@customer.example", To=f"{ADDRESS}, {BILLING}", Message_ID="<both@x>"))
    read()
    read(mailbox="billing")
    both, flagged = sorted(office.cases(), key=lambda case: case.mail.sender)
    with billing.opened() as client:
        client.add_flags([1], [rb"\Answered"])
    flagged.mailbox, flagged.status = "main", Status.SENDING
    with pytest.raises(NeedsPerson, match="answered"):
        gate(office, "main").admit(flagged, automatic=True)
    billing.deliver(make_mail(sender=BILLING, To="bo@customer.example", In_Reply_To="<both@x>"), folder="Sent")
    gate(office, "main").admit(both, automatic=True)
    assert office.store.get(both.id).status == "handled"


def test_the_hourly_cap_and_the_pulses_are_a_mailboxs_own_and_the_pace_is_a_logins(office):
    own_login = {"smtp_url": office.values["smtp_url"].replace("//", "//brand@"), "smtp_password": "x"}
    boxes = {"billing": {"address": BILLING}, "brand": {"address": "help@brand.example", **own_login}}
    office.restart(mailboxes=boxes, auto_replies_per_hour=1, auto_replies_per_sender=1, sends_per_minute=2)

    def admit(mailbox, sender, automatic=True):
        case = Case(mails=[Mail(key=mailbox + sender, reply_to=f"{sender}@customer.example")])
        gate(office, mailbox).admit(case, automatic=automatic)

    admit("main", "ann")
    with pytest.raises(NeedsPerson, match="to this sender"):
        admit("billing", "ann")
    admit("billing", "bo")
    with pytest.raises(NeedsPerson, match="in an hour"):
        admit("billing", "cy")
    with pytest.raises(Postponed):
        admit("billing", "cy", automatic=False)
    admit("brand", "cy")
    gate(office, "brand").note_outcome(SmtpError("down", "connect"))
    assert [read_pulse(office.redis, name).problem for name in ("smtp", "smtp@brand")] == ["", "down"]
