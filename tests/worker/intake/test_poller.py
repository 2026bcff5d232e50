import threading
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import pytest
from redis import RedisError

from cases.storage.cursor import load_cursor
from mail.reading.addressing import Ours
from mail.reading.isolated import IsolatedParser
from mail.transport.imap_session import InboxError
from mail.transport.inbox import fetch_original, open_inbox
from tests.support.basics import ADDRESS, eventually, make_mail
from tests.support.dovecot import Dovecot


def mail(subject):
    return make_mail((subject, "Hello"))


def subjects(office):
    return sorted(case.mail.subject for case in office.cases())


@pytest.fixture
def poll(office, account):
    office.restart(**account.settings)

    def poll_once(since=None):
        office.poll(since)
        return subjects(office)

    return poll_once


def test_mail_from_before_the_first_start_is_left_alone_and_later_mail_is_caught_up(poll, account, office):
    account.deliver(mail("old"))
    assert poll() == []
    account.deliver(mail("a"), mail("b"))
    assert poll() == poll() == ["a", "b"]
    assert len(office.waker.cases) == 2


def test_since_takes_earlier_mail_once_at_any_start(poll, account):
    for days in (30, 10, 2):
        account.deliver(mail(f"{days} days"), at=datetime.now(UTC) - timedelta(days))
    assert poll(date.today() - timedelta(5)) == ["2 days"]
    assert poll(date.today() - timedelta(20)) == ["10 days", "2 days"]


def test_unread_flags_stay_as_they_are_and_mail_that_a_colleague_read_is_taken(poll, account):
    poll()
    account.deliver(mail("unread"))
    with account.client() as client:
        client.append("INBOX", mail("read"), flags=[b"\\Seen"])
    assert poll() == ["read", "unread"]
    assert [b"\\Seen" in flags for flags, _ in account.contents()] == [False, True]


def test_the_cursor_does_not_pass_a_mail_that_was_not_stored(poll, account, office):
    poll()
    account.deliver(mail("a"))
    office.redis.config_set("maxmemory", 1)
    try:
        with pytest.raises(RedisError):
            poll()
    finally:
        office.redis.config_set("maxmemory", 0)
    assert poll() == ["a"]


def test_a_new_uidvalidity_loses_no_mail_and_revives_none(poll, account, office):
    account.deliver(mail("old"))
    poll()
    account.deliver(mail("taken"))
    poll()
    before = load_cursor(office.redis, "inbox")
    account.deliver(mail("missed"))
    account.renumber()
    assert poll() == ["missed", "taken"]
    assert load_cursor(office.redis, "inbox").uidvalidity != before.uidvalidity


def test_idle_wakes_on_new_mail(office, account):
    office.restart(**account.settings)
    with open_inbox(office.settings.imap) as inbox:
        inbox.select()
        threading.Timer(0.3, account.deliver, [mail("a")]).start()
        assert inbox.wait(600)
        assert inbox.uids_after(0) == [1]


def test_without_idle_the_poller_polls_and_it_reconnects_after_an_outage(triage, office, authority):
    with Dovecot(authority.issue_cert("127.0.0.1"), "imap_capability = IMAP4rev1\n") as server:
        account = server.account()
        office.restart(**account.settings, poll_seconds=0.2)
        with open_inbox(office.settings.imap) as inbox:
            assert not inbox.wait(600)
        triage.start("poll")
        triage.wait_for_log("First start")
        account.deliver(mail("a"))
        eventually(lambda: subjects(office) == ["a"])
        server.stop()
        triage.wait_for_log("Trying again in 2 s")
        server.start()
        account.deliver(mail("b"))
        eventually(lambda: subjects(office) == ["a", "b"])


def test_imap_certificates_are_verified(office, account, ca_file):
    office.restart(**account.settings | {"imap_url": f"imaps://{account.user}@127.0.0.1:{account.server.tls_port}"})
    with pytest.raises(InboxError, match="CERTIFICATE_VERIFY_FAILED"), open_inbox(office.settings.imap):
        pass
    office.restart(ca_file=ca_file)
    with open_inbox(office.settings.imap) as inbox:
        assert inbox.select()


def test_a_mail_that_cannot_be_fetched_goes_to_a_person_and_blocks_no_other(triage, office, account):
    office.restart(**account.settings)
    account.deliver(mail("damaged"))
    account.contents()
    next(path for path in (account.server.folder / "mail" / account.user).glob("*/*,S=*")).chmod(0)
    account.deliver(mail("next"))
    triage.start("poll", "--since", "2000-01-01")
    eventually(lambda: len(subjects(office)) == 2 and "next" in subjects(office))
    office.settle()
    assert any("Open it in the mailbox" in case.holds.get("unreadable", "") for case in office.store.needing_person())


def test_old_mail_that_is_moved_back_into_the_inbox_is_not_answered_by_itself(poll, account, office, smtp):
    there_at_first_start = make_mail()
    account.deliver(there_at_first_start)
    poll()
    account.deliver(there_at_first_start)
    account.deliver(make_mail(), at=datetime.now(UTC) - timedelta(90))
    poll()
    office.settle()
    assert [list(case.holds) for case in office.cases()] == [["old_mail"]] * 2 and smtp.mails == []


def with_attachment(megabytes):
    body = (
        "--b\r\nContent-Type: text/plain\r\n\r\nHow do I export my bookings to a spreadsheet?\r\n"
        "--b\r\nContent-Type: application/zip; name=big.zip\r\nContent-Transfer-Encoding: base64\r\n\r\n"
        + ("QUJD" * 19 + "\r\n") * (megabytes * 2**20 // 78)
        + "--b--"
    )
    return make_mail((f"{megabytes} MB", body), Content_Type="multipart/mixed; boundary=b")


def test_large_attachments_stay_in_the_mailbox_and_a_mail_past_the_limit_is_parked(poll, account, office):
    poll()
    account.deliver(with_attachment(5), with_attachment(51), mail("next"))
    assert poll() == ["5 MB", "51 MB", "next"]
    office.settle()
    cases = {case.mail.subject: case for case in office.cases()}
    assert cases["5 MB"].mail.attachments == ["big.zip"] and "export" in cases["5 MB"].mail.text
    assert cases["51 MB"].status == "parked" and "limit is 50 MB" in cases["51 MB"].holds["unreadable"]
    assert sum(office.redis.memory_usage(key) for key in office.redis.scan_iter()) < 2**19


def test_a_mail_that_exhausts_the_parsers_memory_or_time_is_held_and_the_next_is_read():
    with closing(IsolatedParser(Ours(), memory_bytes=150 * 2**20)) as parser:
        heavy = parser.parse(with_attachment(100))
        assert heavy.subject == "100 MB" and "memory" in heavy.holds["unreadable"]
        assert parser.parse(mail("next")).text == "Hello"
    with closing(IsolatedParser(Ours(), seconds=0)) as parser:
        assert "more than 0 s" in parser.parse(with_attachment(5)).holds["unreadable"]


def test_a_mail_remembers_where_it_lies_and_is_fetched_again_while_it_does(poll, account, office):
    poll()
    raw = make_mail(("a", "Hello\n" * 50_000), Cc="Bo <Bo@customer.example>, cy@customer.example")
    account.deliver(raw, mail("b"))
    poll()
    first, second = sorted((case.mail for case in office.cases()), key=lambda mail: mail.uid)
    assert (first.mailbox, first.folder, first.to) == (ADDRESS, "INBOX", [ADDRESS])
    assert first.cc == ["bo@customer.example", "cy@customer.example"]
    server = office.settings.imap
    assert fetch_original(server, first).splitlines() == raw.splitlines()
    assert all(b"\\Seen" not in flags for flags, _ in account.contents())
    for elsewhere in ({"uid": None}, {"folder": "Gone"}):
        assert fetch_original(server, first.model_copy(update=elsewhere)) == fetch_original(server, first)
    assert fetch_original(server, first.model_copy(update={"uid": None, "key": "another mail's"})) is None

    with account.client() as client:
        client.select_folder("INBOX")
        client.delete_messages([second.uid])
        client.expunge()
    assert fetch_original(server, second) is None
    account.renumber()
    assert fetch_original(server, first).splitlines() == raw.splitlines()
