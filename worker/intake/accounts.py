"""Keeps a store to its own mailboxes. With another's mail and this one's cursor, mail is skipped or answered twice."""

import time
from collections import Counter
from contextlib import suppress
from datetime import date, datetime
from itertools import islice

from redis import Redis

from basics.loopback import is_loopback
from cases.errors import SettingsError
from cases.model import FIRST_MAILBOX, Mail, Status, new_id
from cases.storage.accounts import Account, load_account, load_accounts, save_account
from cases.storage.cursor import folders_read, forget_sent_cursors, load_cursor, save_cursor
from cases.storage.health import read_pulse
from cases.storage.keys import of_mailbox
from cases.storage.store import CaseStore
from mail.reading.headers import addresses, read_headers
from mail.transport.imap_session import InboxError
from mail.transport.inbox import Inbox, open_inbox
from worker.intake.positions import counts_alike, finds_landmark
from worker.setup.mail_login import located
from worker.setup.settings import Settings

_SAMPLE = 50  # of a released store's newest cases
_RECIPIENTS = ("To", "Cc", "Delivered-To", "X-Original-To", "Envelope-To", "Resent-To")


def account_of(settings: Settings) -> Account:
    """As the settings have it, in one spelling."""
    if not settings.imap_url:
        return Account(address=settings.address.lower(), user="", server="", folder="")
    server = located(settings, "imap")
    host = "localhost" if is_loopback(server.host) else server.host.rstrip(".")
    return Account(
        address=settings.address.lower(),
        user=server.user.lower(),
        server=host if server.port in (143, 993) else f"{host}:{server.port}",
        folder=server.folder.lower(),
    )


def require_same_mailboxes(redis: Redis, settings: Settings) -> None:
    """Raises SettingsError. Where only the server can tell and it is down, the poller decides once it is up."""
    for mailbox in settings.each_mailbox():
        if mailbox.address and not _is_same(redis, mailbox, None) and mailbox.imap_url:
            with suppress(InboxError), open_inbox(mailbox.imap) as inbox:
                _is_same(redis, mailbox, inbox)


def confirm_account(redis: Redis, settings: Settings, inbox: Inbox) -> Account:
    """For the poller. Only an account that could be opened is recorded, so a mistyped one can simply be mended."""
    known, given = load_account(redis, settings.mailbox_name), account_of(settings)
    if known and (known.address, known.login) == (given.address, given.login):
        return known
    inbox.select()
    _is_same(redis, settings, inbox)
    account = known.model_copy(update={"user": given.user, "server": given.server}) if known else given
    save_account(redis, settings.mailbox_name, account)
    return account


def change_account(redis: Redis, settings: Settings, since: date | None = None) -> Account:
    """Give the mailbox's cases to the account in the settings, which must open. Its folder is read from the top."""
    settings.require("address")
    name, account = settings.mailbox_name, account_of(settings)
    known = load_account(redis, name)
    _require_one_name(redis, settings)
    folder = known.folder if known else next(iter(folders_read(redis, name)), "")
    cursor = load_cursor(redis, folder, name)
    with open_inbox(settings.imap) as inbox:
        inbox.select()
    if known and known.login == account.login:  # at most the address is new, so the cursor stays good
        account = known.model_copy(update={"address": account.address})
    else:
        account.id = new_id()
        account.doubt_until = read_pulse(redis, of_mailbox("poller", name)).last_good or time.time()
        account.leave_until = datetime.combine(since, datetime.min.time(), settings.zone).timestamp() if since else 0
        if cursor:
            save_cursor(redis, account.folder, cursor, name)  # it knows when the first start was
        forget_sent_cursors(redis, name)
    save_account(redis, name, account)
    return account


def _is_same(redis: Redis, settings: Settings, inbox: Inbox | None) -> bool:
    """Raises if it is another mailbox. False if that takes a look at the server, and there is no `inbox`."""
    name, given = settings.mailbox_name, account_of(settings)
    if not (known := load_account(redis, name)):
        _require_one_name(redis, settings)
        return _may_adopt(redis, settings, inbox)
    if known.address != given.address or (given.user and known.folder != given.folder):
        raise _another(settings, str(known))
    if known.login == given.login:
        return True
    if not inbox:
        return False
    # A server has many names, and a user may have two. The mail in the folder tells.
    cursor = load_cursor(redis, known.folder, name)
    inbox.select()
    if cursor and cursor.account == known.id and counts_alike(inbox, cursor):
        found = finds_landmark(inbox, cursor)
        if found or (found is None and known.user.partition("@")[0] == given.user.partition("@")[0]):
            return True
    raise _another(settings, str(known))


def _may_adopt(redis: Redis, settings: Settings, inbox: Inbox | None) -> bool:
    """A store from a release that recorded no account. Its mail tells whose it is."""
    name, folder = settings.mailbox_name, account_of(settings).folder
    if not (folders := folders_read(redis, name)) or not folder:
        return True
    if not (cursor := load_cursor(redis, folder, name)):
        raise _another(settings, f"the folder {folders[0]}")
    mails = _newest_mail(CaseStore(redis), name)
    to_us = sum(any(map(settings.ours.is_this_mailbox, recipients)) for _, recipients in mails)
    if 2 * to_us > len(mails) or not mails:
        return True
    if not inbox:
        return False
    # It may have come through an address that the settings do not name. Then some is still here, or none at all is.
    inbox.select()
    ids = [mail.message_id for mail, _ in mails if mail.message_id][:10]
    if counts_alike(inbox, cursor) and (any(map(inbox.uids_with_id, ids)) or (cursor.uid and not inbox.count)):
        return True
    commonest = Counter(address for _, recipients in mails for address in recipients).most_common(1)[0][0]
    raise _another(settings, f"the mailbox that got mail for {commonest}")


def _newest_mail(store: CaseStore, mailbox: str) -> list[tuple[Mail, list[str]]]:
    """Each with the addresses that it was sent to."""
    mails = []
    newest = (found for found in store.with_raw_mail(reversed(store.ids(Status))) if found[0].mailbox == mailbox)
    for case, raws in islice(newest, _SAMPLE):
        headers = read_headers(raws[0])
        if recipients := [address for header in _RECIPIENTS for _, address in addresses(headers, header)]:
            mails.append((case.mails[0], recipients))
    return mails


def _require_one_name(redis: Redis, settings: Settings) -> None:
    """Under a new name it would start afresh, and pass over the mail that has come in the meantime."""
    given = account_of(settings)
    for name, known in load_accounts(redis).items():
        if name not in settings.mailbox_names and (known.address == given.address or known.login == given.login):
            raise SettingsError(
                f"This store knows {known} as the mailbox {name}, but the settings call it {settings.mailbox_name}. "
                f"Its cases go by that name, so describe it under [mailboxes.{name}] again."
            )


def _another(settings: Settings, known: str) -> SettingsError:
    name = "" if settings.mailbox_name == FIRST_MAILBOX else f" {settings.mailbox_name}"
    return SettingsError(
        f"{f'In this store, the mailbox{name} is' if name else 'This store belongs to'} {known}, "
        f"but the settings name {account_of(settings)}. "
        f"If the mailbox has a new address or server, run `triage mailboxes change{name}`. "
        "If it is another mailbox, add it under [mailboxes.NAME], or give it its own TRIAGE_HOME or TRIAGE_REDIS_URL."
    )
