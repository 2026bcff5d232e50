"""The Sent folders: where colleagues' answers show up, and where our own replies are filed."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import date, timedelta
from functools import partial

from redis.exceptions import LockError
from redis.lock import Lock

from cases.conversation import confirm_sent
from cases.errors import Refused
from cases.model import Case, now
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.cursor import Cursor, load_cursor, save_cursor, sent_cursor_name
from cases.storage.store import CaseStore
from cases.storage.uploads import read_uploads
from mail.compose import with_files
from mail.transport.imap_session import InboxError
from mail.transport.inbox import Inbox
from worker.intake.positions import counts_alike, finds_landmark, landmark_at
from worker.intake.sent_evidence import SentEvidence
from worker.intake.sent_index import SentIndex
from worker.intake.sent_mail import read_sent
from worker.setup.settings import Settings

log = logging.getLogger(__name__)

_LOOK_BACK = timedelta(days=30)
_DAY = timedelta(days=1)  # IMAP compares whole days, in the server's time zone
_LOCK_SECONDS = 60
_LISTING_SECONDS = 2  # for which replies in a row share one listing of the folders


class SentFolder:
    def __init__(self, store: CaseStore, settings: Settings) -> None:
        self._store, self._settings, self._mailbox = store, settings, settings.mailbox_name
        self._evidence = SentEvidence(store, settings.ours, self._mailbox)
        self._connection: Inbox | None = None  # on which the two below were learned
        self._indexes: dict[str, SentIndex] = {}
        self._folders: tuple[float, list[str]] = (0, [])  # until when, and which

    def catch_up(self, inbox: Inbox, first_day: date, *, again: bool = False) -> None:
        """Take note of what has been sent since the last look, then file what we have sent."""
        if not (folders := inbox.sent_folders(self._settings.sent_folder)):
            self._file_replies(inbox, None)
            return
        # One poller at a time, or each would file the same reply.
        name = keys.of_mailbox(keys.SENT_FOLDER_LOCK, self._mailbox)
        with suppress(LockError), self._store.redis.lock(name, timeout=_LOCK_SECONDS, blocking=False) as lock:
            keep_lock = _keeper(lock)
            for place, folder in enumerate(folders):
                self._read(inbox, folder, sent_cursor_name(folder, place), first_day, again, keep_lock)
            keep_lock()
            self._file_replies(inbox, folders[0])

    def _read(
        self, inbox: Inbox, folder: str, name: str, first_day: date, again: bool, keep_lock: Callable[[], None]
    ) -> None:
        stored = load_cursor(self._store.redis, name, self._mailbox)
        inbox.select(folder)
        if stored and not again and counts_alike(inbox, stored) and finds_landmark(inbox, stored) is not False:
            cursor, uids = stored.model_copy(), inbox.uids_after(stored.uid)
        else:
            cursor = Cursor(uidvalidity=inbox.uidvalidity, uid=inbox.uidnext - 1, first_start=0)
            uids = inbox.uids_since(first_day - _DAY)
        strangers = 0
        for sent in read_sent(inbox, uids):
            keep_lock()
            strangers += not self._evidence.take_note(inbox, sent) and sent.ours
        if uids:
            cursor.landmark = landmark_at(inbox, uids[-1])
        cursor.uid, cursor.folder = max([cursor.uid, *uids]), folder
        if cursor != stored:
            save_cursor(self._store.redis, name, cursor, self._mailbox)
        if strangers and not stored and not again:
            log.warning(
                "%s of %s holds %d replies of ours that this store does not know. If the store was lost, "
                "`triage run --since DAY` takes in the mail that is still unanswered.",
                *(folder, self._settings.address, strangers),
            )

    def look_again(self, inbox: Inbox, case: Case) -> bool:
        """Just before sending, because the poller may be behind, or down. False if no mail went to this customer."""
        if inbox is not self._connection:
            self._connection, self._indexes, self._folders = inbox, {}, (0, [])
        if time.monotonic() >= self._folders[0]:
            self._folders = time.monotonic() + _LISTING_SECONDS, inbox.sent_folders(self._settings.sent_folder)
        first = case.mails[0]
        since = (first.came_at - (_LOOK_BACK if first.references or first.replying else _DAY)).date()
        any_found = False
        for place, folder in enumerate(self._folders[1]):
            inbox.select(folder)
            uids = self._index(inbox, sent_cursor_name(folder, place), since).uids_to(inbox, case.mail.reply_to, since)
            if len(found := list(read_sent(inbox, uids))) < len(uids):
                raise InboxError(f"The server did not hand over every mail to this customer in {folder}.")
            for sent in found:
                self._evidence.weigh(inbox, case, sent)
                any_found = True
        return any_found

    def _index(self, inbox: Inbox, cursor_name: str, since: date) -> SentIndex:
        """Of the last day or two. Further back the server's search will do, once the poller has read that too."""
        index, first_day = self._indexes.get(inbox.folder), (now() - _DAY).date()
        if not index or not index.is_good_for(inbox) or since < index.since:
            cursor = load_cursor(self._store.redis, cursor_name, self._mailbox)
            if not cursor or not counts_alike(inbox, cursor):
                first_day = min(since, first_day)
        if not index or not index.is_good_for(inbox) or first_day < index.since:
            index = self._indexes[inbox.folder] = SentIndex(inbox, first_day)
        return index

    def _file_replies(self, inbox: Inbox, folder: str | None) -> None:
        """After the look at the folder, which finds a copy filed by the provider, or by us before a crash."""
        started = now()
        # A provider that files replies itself gets a moment to do so.
        settled = started - timedelta(seconds=3)
        waiting = texts(self._store.redis.zrangebyscore(keys.UNFILED_REPLIES, "-inf", settled.timestamp()))
        for case in self._store.each(waiting):
            for reply in case.replies if case.mailbox == self._mailbox else []:
                if reply.unfiled and reply.state != "claimed" and reply.at <= settled:
                    if folder and self._settings.files_in_sent:
                        files = read_uploads(self._store.redis, reply.files)
                        inbox.append(folder, with_files(reply.unfiled.encode(), files))
                    with suppress(Refused):  # removed this moment
                        self._store.update(case.id, partial(confirm_sent, message_id=reply.message_id))
            if now() > started + timedelta(seconds=20):
                return  # the inbox is waiting, and the lock will not last


def _keeper(lock: Lock) -> Callable[[], None]:
    """Renews the lock now and then: each renewal costs Redis a sync to disk."""
    renewed = time.monotonic()

    def keep() -> None:
        nonlocal renewed
        if time.monotonic() > renewed + _LOCK_SECONDS / 12:
            lock.reacquire()
            renewed = time.monotonic()

    return keep
