"""Reads one mailbox's new mail from IMAP into the store. The cursor moves only past mail that is stored."""

import logging
import threading
import time
from collections import Counter, deque
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from email.utils import formatdate
from typing import NoReturn

from redis import Redis, RedisError

from cases.conversation import link
from cases.errors import TriageError
from cases.holds import Hold
from cases.model import Mail
from cases.storage.accounts import Account
from cases.storage.cursor import Cursor, forget_sent_cursors, load_cursor, save_cursor
from cases.storage.format import require_format
from cases.storage.health import keep_pulse, note_pulse
from cases.storage.keys import of_mailbox
from cases.storage.receipts import note_receipts
from cases.storage.store import CaseStore
from mail.reading.isolated import IsolatedParser
from mail.reading.parse import MAX_BYTES, parse_headers
from mail.transport.imap_session import IdleBroke, InboxError, Throttled
from mail.transport.inbox import Fetched, Inbox, open_inbox
from worker.intake import positions
from worker.intake.accounts import confirm_account
from worker.intake.look_ahead import LookAhead
from worker.intake.marks import note_marks
from worker.intake.positions import cursor_name as cursor_name
from worker.intake.routing import answering, route
from worker.intake.sent_folder import SentFolder
from worker.intake.storing import MAX_STORED_BYTES, take_in
from worker.intake.throttling import note_throttling, require_no_throttling
from worker.queues import Waker
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

_FIRST_BACK_OFF = 1.0
_LONGEST_BACK_OFF = 30.0
_MAX_IDLE_BREAKS = 3
_MAX_FETCH_FAILURES = 4
_LONGEST_IDLE = 240.0  # servers and firewalls drop connections that are silent for longer
_BATCH = 20  # mails a round trip; each may bring 256 KB
_OLD_BATCH = 500
_MOST_BOUNCES = 200
_STORING = threading.Lock()  # mailboxes take turns, since a mail may be in several and they share the encoders


class Poller:
    def __init__(
        self,
        settings: Settings,
        redis: Redis,
        waker: Waker,
        since: date | None = None,
        parser: IsolatedParser | None = None,
    ) -> None:
        self._settings, self._server, self._interval = settings, settings.imap, settings.poll_seconds
        self._redis, self._store, self._waker, self._since = redis, CaseStore(redis), waker, since
        self._name, self._cursor_name = settings.mailbox_name, cursor_name(self._server)
        self._in_log = f"Mailbox {self._name}: " if settings.mailboxes else ""
        self._ours, self._parser = settings.ours, parser or IsolatedParser(settings.ours)
        self._sent_folder, self._sent_folder_due = SentFolder(self._store, settings), 0.0
        self._idle_breaks, self._pause = 0, _FIRST_BACK_OFF
        self._fetch_failures: Counter[int] = Counter()
        self._look_ahead = LookAhead()
        self._one_by_one_up_to = 0  # a batch with this UID failed
        self._bounces: deque[tuple[Mail, bytes]] = deque(maxlen=_MOST_BOUNCES)  # since Sent was last read
        self._checked: Inbox | None = None  # the connection on which the cursor's landmark was last looked for

    def run(self) -> NoReturn:
        self._parser.start()
        while True:
            try:
                require_no_throttling(self._redis, self._settings)
                with open_inbox(self._server) as inbox:
                    while True:
                        self.catch_up(inbox, sent_too=time.monotonic() >= self._sent_folder_due)
                        self._pause = _FIRST_BACK_OFF
                        self._wait(inbox)
            except IdleBroke:
                self._idle_breaks += 1
                time.sleep(0.2)
            except Throttled as error:
                note_throttling(self._redis, self._settings, error)
                self._back_off(str(error), at_least=error.seconds)
            except (TriageError, RedisError) as error:
                self._back_off(str(error))
            except Exception as error:  # ending the process would stop the other mailboxes too
                log.error("%sThe poller failed.", self._in_log, exc_info=error)
                self._back_off(f"Unexpected {type(error).__name__}; the log says where")

    def _back_off(self, problem: str, at_least: float = 0) -> None:
        problem, seconds = problem.rstrip("."), max(self._pause, at_least)
        log.warning("%s%s. Trying again in %g s.", self._in_log, problem, seconds)
        note_pulse(self._redis, of_mailbox("poller", self._name), self._interval + 90 + at_least, problem)
        time.sleep(seconds)
        self._pause = min(self._pause * 2, _LONGEST_BACK_OFF)

    def _wait(self, inbox: Inbox) -> None:
        """IDLE is only a hint: every wake-up and every timeout ends in a search by UID."""
        if self._idle_breaks < _MAX_IDLE_BREAKS and inbox.wait(min(self._interval, _LONGEST_IDLE)):
            self._idle_breaks = 0
            return
        time.sleep(self._interval)
        self._idle_breaks = min(self._idle_breaks, _MAX_IDLE_BREAKS - 1)  # IDLE gets one more try

    def _pulse(self) -> None:
        keep_pulse(self._redis, of_mailbox("poller", self._name), self._interval + 90)

    def catch_up(self, inbox: Inbox, *, sent_too: bool = True) -> None:
        require_format(self._redis)
        account = confirm_account(self._redis, self._settings, inbox)
        if not self._checked:
            receipts = self._settings.sends_receipts and self._settings.mode != "shadow"
            note_receipts(self._redis, self._name, on=receipts, afresh=bool(self._since))  # none for a backlog
        cursor = self._cursor(inbox, account, look_for_landmark=sent_too or inbox is not self._checked)
        self._checked = inbox
        if since := cursor.backfill_since:
            self._backfill(inbox, cursor, since)
        self._read_new_mail(inbox, cursor, account)
        if sent_too or since:
            # After the inbox, so that a colleague's answer finds the case that it belongs to.
            self._sent_folder_due = time.monotonic() + self._interval / 2
            try:
                self._sent_folder.catch_up(inbox, since or date.fromtimestamp(cursor.first_start), again=bool(since))
            except InboxError as error:
                if isinstance(error, Throttled) and error.seconds:
                    raise
                log.warning("%sThe Sent folder was not read: %s", self._in_log, error)  # no reason to slow the intake
            else:
                while self._bounces:  # the reply that one returns may have been found only now
                    self._store_mail(*self._bounces.popleft())
                cursor.backfill_since, cursor.backfilled_uid = None, 0
                if since:
                    self._save(cursor)
            self._read_new_mail(inbox, self._cursor(inbox, account, look_for_landmark=False), account)
        self._pulse()

    def close(self) -> None:
        self._parser.close()

    def _cursor(self, inbox: Inbox, account: Account, *, look_for_landmark: bool) -> Cursor:
        stored, folder = load_cursor(self._redis, self._cursor_name, self._name), self._server.folder
        inbox.select()
        if stored is None:
            cursor = positions.first_cursor(self._redis, self._name, inbox, account)
            if not self._since:
                log.info("%sFirst start: the %d mails already in %s are left alone.", self._in_log, inbox.count, folder)
        elif (
            stored.account != account.id
            or not positions.counts_alike(inbox, stored)
            or (look_for_landmark and positions.finds_landmark(inbox, stored) is False)
        ):
            cursor = positions.from_the_top(stored, inbox, account)
            forget_sent_cursors(self._redis, self._name)
            self._fetch_failures.clear()
            self._look_ahead = LookAhead()
            why = "The server renumbered or restored" if stored.account == account.id else "Another account now has"
            log.warning("%s%s %s; looking through it again.", self._in_log, why, folder)
        else:
            cursor = stored.model_copy()
        if self._since:
            cursor.backfill_since, cursor.backfilled_uid = self._since, 0
            forget_sent_cursors(self._redis, self._name)  # so a worker that is about to send reads Sent for itself
        if cursor != stored:
            self._save(cursor)
        self._since = None
        return cursor

    def _save(self, cursor: Cursor) -> None:
        save_cursor(self._redis, self._cursor_name, cursor, self._name)
        self._pause = _FIRST_BACK_OFF  # a backlog may never be caught up between two short outages

    def _backfill(self, inbox: Inbox, cursor: Cursor, since: date) -> None:
        for batch in _batches([uid for uid in inbox.uids_since(since) if uid > cursor.backfilled_uid], _BATCH):
            for uid, fetched in self._fetch(inbox, batch):
                if fetched:
                    self._keep(inbox, uid, self._read(inbox, fetched), fetched.raw)
                cursor.backfilled_uid = uid
                self._note_progress(cursor, uid, batch)

    def _read_new_mail(self, inbox: Inbox, cursor: Cursor, account: Account) -> None:
        while uids := inbox.uids_after(cursor.uid):
            for batch in _batches(self._without_old_mail(inbox, cursor, uids), _BATCH):
                if len(uids) > _BATCH and cursor.uid >= cursor.renumbered_up_to:
                    self._take_urgent_first(inbox, cursor, account)
                for uid, fetched in self._fetch(inbox, batch):
                    if fetched:
                        self._take_new(inbox, fetched, cursor, account)
                        cursor.landmark = positions.landmark_of(fetched)
                    cursor.uid = uid
                    self._note_progress(cursor, uid, batch)
            if cursor.uid < uids[-1]:
                cursor.uid = uids[-1]
                self._save(cursor)

    def _take_urgent_first(self, inbox: Inbox, cursor: Cursor, account: Account) -> None:
        for uid in self._look_ahead.urgent(inbox, cursor.uid):
            if fetched := inbox.fetch(uid, MAX_BYTES):
                self._take_new(inbox, fetched, cursor, account)

    def _note_progress(self, cursor: Cursor, uid: int, batch: list[int]) -> None:
        """Once a batch: after a crash its mails are read again, and the store knows them."""
        if uid == batch[-1] or uid <= self._one_by_one_up_to:
            self._save(cursor)
            self._pulse()

    def _without_old_mail(self, inbox: Inbox, cursor: Cursor, uids: list[int]) -> list[int]:
        renumbered = [uid for uid in uids if uid <= cursor.renumbered_up_to]
        if renumbered and cursor.old_until:  # IMAP compares whole days, in the server's time zone
            recent = set(inbox.uids_since(date.fromtimestamp(cursor.old_until) - timedelta(days=2)))
            candidates = [uid for uid in renumbered if uid in recent]
        else:
            candidates = renumbered
        old = set(renumbered) - set(candidates)
        for batch in _batches(candidates, _OLD_BATCH):
            for found in inbox.headers(batch, positions.DATING):
                if positions.was_there_at_first_start(self._redis, self._name, found, cursor):
                    old.add(found.uid)
            self._pulse()
        return [uid for uid in uids if uid not in old]

    def _fetch(self, inbox: Inbox, batch: list[int]) -> Iterator[tuple[int, Fetched | None]]:
        """None for a mail that is gone, or that a case now stands in for."""
        starts: dict[int, Fetched] = {}
        if len(batch) > 1 and batch[0] > self._one_by_one_up_to:
            try:
                starts = inbox.starts(batch)
            except Throttled:
                raise
            except InboxError:
                self._fetch_failures.update(batch)
                self._one_by_one_up_to = batch[-1]
                raise
        for uid in batch:
            start = starts.pop(uid, None)
            yield uid, start if start and start.whole else self._fetch_one(inbox, uid)

    def _fetch_one(self, inbox: Inbox, uid: int) -> Fetched | None:
        to_blame = self._fetch_failures[uid] >= _MAX_FETCH_FAILURES - 1 and inbox.hands_over_others(uid)
        try:
            fetched = inbox.fetch(uid, MAX_BYTES)
        except Throttled:
            raise
        except InboxError as error:
            self._fetch_failures[uid] += 1
            self._one_by_one_up_to = max(self._one_by_one_up_to, uid)
            if not to_blame:
                raise
            # One damaged mail must not hold up all that follow it.
            raw = f"Subject: Mail {uid} in {self._server.folder}\r\nDate: {formatdate()}\r\n\r\n".encode()
            self._keep(inbox, uid, parse_headers(raw, self._ours, f"Open it in the mailbox. {error}"), raw)
            return None
        self._fetch_failures.pop(uid, None)
        return fetched

    def _take_new(self, inbox: Inbox, fetched: Fetched, cursor: Cursor, account: Account) -> None:
        mail = self._read(inbox, fetched)
        renumbered = fetched.uid <= cursor.renumbered_up_to
        if renumbered and self._is_stored_in_another_form(mail):
            return
        if positions.is_not_new(self._redis, self._name, fetched, cursor):
            mail.holds[Hold.OLD_MAIL.value] = ""
        elif renumbered and mail.came_at.timestamp() <= account.doubt_until:
            mail.holds[Hold.OLD_MAIL.value] = "It came to this account while another one was being read."
        self._keep(inbox, fetched.uid, mail, fetched.raw)

    def _is_stored_in_another_form(self, mail: Mail) -> bool:
        """A move to another server can rewrite a mail's bytes, and with them its key."""
        cases = self._store.linked([link(mail.customer, mail.message_id)]) if mail.message_id and mail.date else []
        return any(_gist(known) == _gist(mail) for case in cases for known in case.mails)

    def _keep(self, inbox: Inbox, uid: int, mail: Mail, raw: bytes) -> None:
        mail.mailbox, mail.mailbox_name = self._settings.address, self._name
        mail.folder, mail.uidvalidity, mail.uid = inbox.folder, inbox.uidvalidity, uid
        self._store_mail(mail, raw)
        if mail.undelivered:
            self._bounces.append((mail, raw[:MAX_STORED_BYTES]))

    def _store_mail(self, mail: Mail, raw: bytes) -> None:
        route(mail, self._settings)
        with _STORING:
            take_in(self._store, self._waker, mail, raw, self._settings.hold_phrases)

    def _read(self, inbox: Inbox, fetched: Fetched) -> Mail:
        if fetched.whole:
            mail = self._parser.parse(fetched.raw, self._ours)
            if (other := answering(mail, self._settings)).mailbox_name != self._name:
                mail = self._parser.parse(
                    fetched.raw, other.ours
                )  # its forms and colleagues count, whoever reads first
        else:
            problem = f"It has {fetched.size / 2**20:.0f} MB, and the limit is {MAX_BYTES >> 20} MB."
            mail = parse_headers(fetched.raw, self._ours, problem)
        mail.arrived_at = fetched.arrived_at and datetime.fromtimestamp(fetched.arrived_at.timestamp(), UTC)
        note_marks(mail, fetched, inbox)
        return mail


def _gist(mail: Mail) -> tuple[str, str, list[str]]:
    return mail.message_id, mail.subject, mail.text.split()


def _batches(uids: list[int], size: int) -> Iterator[list[int]]:
    return (uids[start : start + size] for start in range(0, len(uids), size))
