"""Where reading starts: whether a cursor still fits its folder, and which mail is from before the first start."""

import time
from contextlib import suppress
from email.utils import parsedate_to_datetime

from redis import Redis

from cases.storage.accounts import Account
from cases.storage.cursor import Cursor, Landmark, is_old_mail, remember_old_mail
from mail.reading.headers import IDENTIFYING, header_key, read_headers
from mail.transport.inbox import Fetched, Inbox
from mail.transport.server import MailServer

LISTED_AS_OLD = 1000  # of the mails there at the first start, the newest. The others are known by when they came
DATING = (*IDENTIFYING, "Received")
CLOCK_SLACK = 3600


def cursor_name(server: MailServer) -> str:
    # Without the host or the user, which may be respelled. The cursor itself names its account.
    return server.folder.lower()


def landmark_of(fetched: Fetched) -> Landmark:
    return Landmark(uid=fetched.uid, header_key=header_key(fetched.raw))


def landmark_at(inbox: Inbox, uid: int) -> Landmark | None:
    return next(map(landmark_of, inbox.headers([uid], IDENTIFYING)), None)


def finds_landmark(inbox: Inbox, cursor: Cursor) -> bool | None:
    """None if there is no telling, as when that mail has been moved away."""
    if not (known := cursor.landmark) or not (found := landmark_at(inbox, known.uid)):
        return None
    # It may have been taken from the whole mail, whose malformed headers the server reads otherwise than we do.
    return found == known or header_key(inbox.start_of(known.uid) or b"") == known.header_key


def counts_alike(inbox: Inbox, cursor: Cursor) -> bool:
    """Load the cursor before selecting the folder, or another poller's progress looks like a restored server."""
    same_folder = cursor.folder.lower() in ("", inbox.folder.lower())
    return same_folder and cursor.uidvalidity == inbox.uidvalidity and cursor.uid < inbox.uidnext


def first_cursor(redis: Redis, mailbox: str, inbox: Inbox, account: Account) -> Cursor:
    """Past all that the selected folder holds."""
    last, started = inbox.uidnext - 1, time.time()
    cursor = Cursor(uidvalidity=inbox.uidvalidity, uid=last, first_start=started, account=account.id)
    newest = list(inbox.headers([uid for uid in inbox.newest_uids(LISTED_AS_OLD) if uid <= last], IDENTIFYING))
    remember_old_mail(redis, [header_key(found.raw) for found in newest], mailbox)
    cursor.folder, cursor.landmark = inbox.folder, landmark_of(newest[-1]) if newest else None
    if inbox.count > LISTED_AS_OLD:
        # By the server's clock, unless it is ahead of ours.
        arrivals = (found.arrived_at.timestamp() for found in newest if found.arrived_at)
        cursor.old_until, cursor.partly_listed = min(max(arrivals, default=started), started), True
    return cursor


def from_the_top(cursor: Cursor, inbox: Inbox, account: Account) -> Cursor:
    """The old UIDs mean nothing now. All that came since the first start is read again; the store knows each mail."""
    cursor = cursor.model_copy(update={"uid": 0, "backfilled_uid": 0, "landmark": None, "folder": inbox.folder})
    cursor.uidvalidity, cursor.renumbered_up_to = inbox.uidvalidity, inbox.uidnext - 1
    if cursor.account != account.id:  # its own old mail was never listed
        cursor.account = account.id
        cursor.old_until = max(cursor.old_until, cursor.first_start - CLOCK_SLACK, account.leave_until)
    return cursor


def was_there_at_first_start(redis: Redis, mailbox: str, found: Fetched, cursor: Cursor) -> bool:
    """For a renumbered mail, with the headers in `DATING`."""
    arrived = found.arrived_at.timestamp() if found.arrived_at else time.time()
    if arrived <= cursor.old_until:
        return True
    # A migration can give every mail the day of the move. The headers still tell when it came.
    if cursor.partly_listed and (stamp(found, "Received") or stamp(found, "Date") or arrived) < cursor.old_until:
        return True
    headers = read_headers(found.raw)
    # With neither a date nor an id, a new mail can have just the headers of an old one.
    distinctive = "Date" in headers or "Message-ID" in headers
    return (distinctive or arrived <= cursor.first_start) and is_old_mail(redis, header_key(found.raw), mailbox)


def is_not_new(redis: Redis, mailbox: str, found: Fetched, cursor: Cursor) -> bool:
    """Moved back from an archive, or restored: it has a new UID, but it came before the first start."""
    if found.arrived_at and found.arrived_at.timestamp() < max(cursor.first_start - CLOCK_SLACK, cursor.old_until):
        return True
    if cursor.old_until and (received := stamp(found, "Received")) and received < cursor.old_until - CLOCK_SLACK:
        return True
    return is_old_mail(redis, header_key(found.raw), mailbox)


def stamp(found: Fetched, header: str) -> float | None:
    """The time in the topmost such header. The topmost Received is our own server's."""
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(str(read_headers(found.raw).get(header, "")).rpartition(";")[2]).timestamp()
    return None
