"""A cursor belongs to one account, as that was when it was read."""

from datetime import UTC, datetime, timedelta

import pytest

from cases.errors import SettingsError
from cases.storage import keys
from cases.storage.cursor import Cursor, load_cursor, save_cursor
from mail.transport import inbox as imap
from tests.support.basics import make_mail
from worker.intake import positions
from worker.intake.accounts import change_account, require_same_mailboxes


def mail(subject, **headers):
    return make_mail((subject, "Hello"), f"{subject}@customer.example", **headers)


def check(office, **changes):
    office.restart(**changes)
    require_same_mailboxes(office.redis, office.settings)


@pytest.mark.parametrize("later", [["x"], ["x", "y", "z"]])
def test_a_restored_server_that_gives_out_uids_again_loses_no_mail(read, account, tmp_path, later):
    account.deliver(mail("old"))
    read()
    put_back = account.snapshot(tmp_path)
    account.deliver(mail("a"), mail("b"))
    read()
    put_back()
    account.deliver(*map(mail, later))
    assert read() == ["a", "b", *later]


def test_malformed_headers_in_the_newest_mail_do_not_look_like_a_restored_server(read, account, caplog):
    read()
    account.deliver(b"\xef\xbb\xbfSubject: a\r\nfolded without indent\r\n" + make_mail(Subject=None))
    assert read() == read() and "looking through it again" not in caplog.text


def test_another_mailbox_is_refused_though_it_numbers_alike_and_a_respelling_is_not(read, office, account, dovecot):
    read()
    account.deliver(mail("a"))
    read()
    check(office, imap_url=f"imap://{account.user.upper()}@localhost:{dovecot.port}/inbox", imap_password="new")
    check(office, **account.settings | {"imap_url": account.url.replace("@", "%40example.com@")})
    (other := dovecot.account()).number_like(account)
    other.deliver(mail("theirs"), mail("too"))
    for changes in ({"imap_url": account.url + ".Other"}, {"address": "billing@example.com"}, other.settings):
        with pytest.raises(SettingsError, match="triage mailboxes change"):
            check(office, **{"address": "support@example.com"} | account.settings | changes)
    with pytest.raises(SettingsError):  # as when the server was down at the start
        read()
    assert len(office.cases()) == 1


def test_a_released_store_is_adopted_by_its_own_mailbox_only(read, office, account, dovecot):
    read()
    account.deliver(mail("a", To="unlisted-alias@example.com"))
    read()
    office.redis.delete(keys.ACCOUNTS)
    now = load_cursor(office.redis, "inbox")
    save_cursor(office.redis, "inbox", Cursor(uidvalidity=now.uidvalidity, uid=now.uid, first_start=now.first_start))
    (other := dovecot.account()).number_like(account)
    other.deliver(mail("theirs"))
    with pytest.raises(SettingsError, match=r"unlisted-alias@example\.com"):
        check(office, address="billing@example.com", **other.settings)
    check(office, address="support@example.com", **account.settings)
    account.deliver(mail("b"))
    assert read() == ["a", "b"]


def test_a_change_of_server_loses_no_mail_and_answers_none_twice(read, office, account, dovecot, smtp, triage):
    account.deliver(old := mail("old"))
    read()
    account.deliver(answered := make_mail())
    read()
    office.settle()
    new = dovecot.account()
    new.deliver(mail("history"), at=datetime.now(UTC) - timedelta(400))
    new.deliver(old, answered.replace(b"spreadsheet?", b"\r\nspreadsheet?"))  # as the move rewrote it
    new.deliver(mail("unknown"), at=datetime.now(UTC) - timedelta(minutes=5))
    new.deliver(
        make_mail(("Export", "How do I export my bookings to a spreadsheet?"), "bo@customer.example"),
        at=datetime.now(UTC) + timedelta(seconds=5),
    )
    office.restart(address="help@example.com", aliases="support@example.com", **new.settings)
    refused = triage("poll")
    assert refused.returncode == 2 and "triage mailboxes change" in refused.stderr
    assert triage.json("mailboxes", "change")[0]["address"] == "help@example.com"
    check(office)
    assert read() == ["Export", "Exporting bookings", "unknown"]
    office.settle()
    assert [sent["To"] for sent in smtp.mails] == ["maya@customer.example", "bo@customer.example"]
    assert "old_mail" in office.store.needing_person()[0].holds


def test_a_change_to_an_account_that_does_not_open_changes_nothing(read, office, account):
    read()
    office.restart(imap_url=account.url + ".Missing")
    with pytest.raises(imap.InboxError):
        change_account(office.redis, office.settings)
    check(office, **account.settings)


def test_a_large_folder_is_searched_in_ranges_and_only_its_newest_mail_is_listed(
    odd, read, office, account, monkeypatch
):
    monkeypatch.setattr(imap, "_SEARCH_RANGE", 2)
    monkeypatch.setattr(positions, "LISTED_AS_OLD", 2)
    days_ago = {days: datetime.now(UTC) - timedelta(days) for days in range(9, 2, -1)}
    old = [mail(f"d{days}", Date=f"{at:%d %b %Y %H:%M} +0000") for days, at in days_ago.items()]
    for raw, at in zip(old, days_ago.values(), strict=True):
        account.deliver(raw, at=at)
    assert read() == [] and office.redis.scard(keys.OLD_MAIL) == 2
    assert read(days_ago[6].date()) == ["d3", "d4", "d5", "d6"]
    assert any(b"UID 3:4 SINCE" in command for command in odd.commands)

    account.deliver(old[0], mail("new"))  # a move can give old mail today's date
    account.renumber()
    assert read() == ["d3", "d4", "d5", "d6", "new"]
