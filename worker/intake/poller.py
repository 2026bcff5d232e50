"""Reads new mail from IMAP into the store. The cursor moves only past mail that is stored."""

import logging
import time
from collections import Counter
from datetime import UTC, date, datetime
from email.utils import formatdate
from typing import NoReturn

from redis import Redis, RedisError

from cases.holds import Hold
from cases.model import Mail
from cases.storage.cursor import Cursor, is_old_mail, load_cursor, remember_old_mail, save_cursor
from cases.storage.format import require_format
from cases.storage.health import note_pulse
from cases.storage.store import CaseStore
from mail.reading.headers import IDENTIFYING, header_key, read_headers
from mail.reading.isolated import IsolatedParser
from mail.reading.parse import MAX_BYTES, parse_headers
from mail.transport.imap_session import IdleBroke, InboxError
from mail.transport.inbox import Fetched, Inbox, open_inbox
from mail.transport.server import MailServer
from worker.intake.sent_folder import SentFolder
from worker.intake.storing import take_in
from worker.queues import Waker
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

_FIRST_BACK_OFF = 1.0
_LONGEST_BACK_OFF = 30.0
_CLOCK_SLACK = 3600
_MAX_IDLE_BREAKS = 3
_MAX_FETCH_FAILURES = 4
_LONGEST_IDLE = 240.0  # servers and firewalls drop connections that are silent for longer


def cursor_name(server: MailServer) -> str:
    # Without the host or the user, which may be respelled. Another mailbox shows itself by its UIDVALIDITY.
    return server.folder.lower()


class Poller:
    def __init__(self, settings: Settings, redis: Redis, waker: Waker, since: date | None = None) -> None:
        self._server, self._interval = settings.imap, settings.poll_seconds
        self._redis, self._store, self._waker, self._since = redis, CaseStore(redis), waker, since
        self._mailbox, self._cursor_name = settings.address, cursor_name(self._server)
        self._mailbox_name = settings.mailbox_name
        self._ours, self._parser = settings.ours, IsolatedParser(settings.ours)
        self._sent_folder, self._sent_folder_due = SentFolder(self._store, settings), 0.0
        self._own_phrases = settings.hold_phrases
        self._idle_breaks, self._pause = 0, _FIRST_BACK_OFF
        self._fetch_failures: Counter[int] = Counter()

    def run(self) -> NoReturn:
        self._parser.start()
        while True:
            try:
                with open_inbox(self._server) as inbox:
                    while True:
                        self.catch_up(inbox, sent_too=time.monotonic() >= self._sent_folder_due)
                        self._pulse()
                        self._pause = _FIRST_BACK_OFF
                        self._wait(inbox)
            except IdleBroke:
                self._idle_breaks += 1
                time.sleep(0.2)
            except (InboxError, RedisError) as error:
                problem = str(error).rstrip(".")
                log.warning("%s. Trying again in %g s.", problem, self._pause)
                self._pulse(problem)
                time.sleep(self._pause)
                self._pause = min(self._pause * 2, _LONGEST_BACK_OFF)

    def _wait(self, inbox: Inbox) -> None:
        """IDLE is only a hint: every wake-up and every timeout ends in a search by UID."""
        if self._idle_breaks < _MAX_IDLE_BREAKS and inbox.wait(min(self._interval, _LONGEST_IDLE)):
            self._idle_breaks = 0
            return
        time.sleep(self._interval)
        self._idle_breaks = min(self._idle_breaks, _MAX_IDLE_BREAKS - 1)  # IDLE gets one more try

    def _pulse(self, problem: str = "") -> None:
        note_pulse(self._redis, "poller", self._interval + 90, problem)

    def catch_up(self, inbox: Inbox, *, sent_too: bool = True) -> None:
        require_format(self._redis)
        cursor = self._cursor(inbox)
        since = cursor.backfill_since
        for uid in inbox.uids_since(since) if since else []:
            if uid > cursor.backfilled_uid:
                self._take(inbox, uid, not_before=None)
                cursor.backfilled_uid = uid
                self._save(cursor)
        self._read_new_mail(inbox, cursor)
        if sent_too or since:
            # After the inbox, so that a colleague's answer finds the case that it belongs to.
            self._sent_folder_due = time.monotonic() + self._interval / 2
            try:
                self._sent_folder.catch_up(inbox, since or date.fromtimestamp(cursor.first_start), again=bool(since))
            except InboxError as error:
                log.warning("The Sent folder was not read: %s", error)  # no reason to slow the intake
            else:
                cursor.backfill_since, cursor.backfilled_uid = None, 0
                if since:
                    self._save(cursor)
            self._read_new_mail(inbox, self._cursor(inbox))

    def close(self) -> None:
        self._parser.close()

    def _read_new_mail(self, inbox: Inbox, cursor: Cursor) -> None:
        while uids := inbox.uids_after(cursor.uid):
            renumbered = inbox.headers([uid for uid in uids if uid <= cursor.renumbered_up_to], IDENTIFYING)
            old = {found.uid for found in renumbered if self._was_there_at_first_start(found, cursor)}
            for uid in uids:
                if uid not in old:
                    self._take(inbox, uid, not_before=cursor.first_start - _CLOCK_SLACK)
                cursor.uid = uid
                self._save(cursor)
                self._pause = _FIRST_BACK_OFF  # a backlog may never be caught up between two short outages

    def _was_there_at_first_start(self, found: Fetched, cursor: Cursor) -> bool:
        headers = read_headers(found.raw)
        # With neither a date nor an id, a new mail can have just the headers of an old one.
        distinctive = "Date" in headers or "Message-ID" in headers
        came_before = found.arrived_at is not None and found.arrived_at.timestamp() <= cursor.first_start
        return (distinctive or came_before) and is_old_mail(self._redis, header_key(found.raw))

    def _cursor(self, inbox: Inbox) -> Cursor:
        uidvalidity = inbox.select()
        stored = load_cursor(self._redis, self._cursor_name)
        if stored is None:
            present = inbox.uids_after(0)
            remember_old_mail(self._redis, [header_key(found.raw) for found in inbox.headers(present, IDENTIFYING)])
            cursor = Cursor(uidvalidity=uidvalidity, uid=max(present, default=0), first_start=time.time())
            if not self._since:
                log.info("First start: the %d mails already in %s are left alone.", len(present), self._server.folder)
        elif stored.uidvalidity != uidvalidity:
            # The old UIDs mean nothing now. Read again all that came since the first start; the store knows each mail.
            newest = max(inbox.uids_after(0), default=0)
            cursor = stored.model_copy(
                update={"uidvalidity": uidvalidity, "uid": 0, "backfilled_uid": 0, "renumbered_up_to": newest}
            )
            log.warning("The server renumbered %s; looking through it again.", self._server.folder)
        else:
            cursor = stored.model_copy()
        if self._since:
            cursor.backfill_since, cursor.backfilled_uid = self._since, 0
        if cursor != stored:
            self._save(cursor)
        self._since = None
        return cursor

    def _save(self, cursor: Cursor) -> None:
        save_cursor(self._redis, self._cursor_name, cursor)

    def _take(self, inbox: Inbox, uid: int, not_before: float | None) -> None:
        try:
            fetched = inbox.fetch(uid, MAX_BYTES)
        except InboxError as error:
            self._fetch_failures[uid] += 1
            if self._fetch_failures[uid] < _MAX_FETCH_FAILURES:
                raise
            # One damaged mail must not hold up all that follow it.
            raw = f"Subject: Mail {uid} in {self._server.folder}\r\nDate: {formatdate()}\r\n\r\n".encode()
            self._keep(inbox, uid, parse_headers(raw, self._ours, f"Open it in the mailbox. {error}"), raw)
            return
        if fetched:
            self._fetch_failures.pop(uid, None)
            self._keep(inbox, uid, self._read(fetched, not_before), fetched.raw)
            self._pulse()

    def _keep(self, inbox: Inbox, uid: int, mail: Mail, raw: bytes) -> None:
        mail.mailbox, mail.folder, mail.uidvalidity, mail.uid = self._mailbox, inbox.folder, inbox.uidvalidity, uid
        mail.mailbox_name = self._mailbox_name
        take_in(self._store, self._waker, mail, raw, self._own_phrases)

    def _read(self, fetched: Fetched, not_before: float | None) -> Mail:
        if fetched.whole:
            mail = self._parser.parse(fetched.raw)
        else:
            problem = f"It has {fetched.size / 2**20:.0f} MB, and the limit is {MAX_BYTES >> 20} MB."
            mail = parse_headers(fetched.raw, self._ours, problem)
        mail.arrived_at = fetched.arrived_at and datetime.fromtimestamp(fetched.arrived_at.timestamp(), UTC)
        if not_before is not None:
            # Moved back from an archive, or restored: a new UID, but not new mail.
            came_before = mail.arrived_at is not None and mail.arrived_at.timestamp() < not_before
            if came_before or is_old_mail(self._redis, header_key(fetched.raw)):
                mail.holds[Hold.OLD_MAIL.value] = ""
        return mail
