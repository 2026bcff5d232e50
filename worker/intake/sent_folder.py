"""The Sent folder: where colleagues' answers show up, and where our own replies are filed."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import partial

from redis.exceptions import LockError

from cases.conversation import COLLEAGUE, add_colleagues_reply, confirm_sent, link, links, subject_reference
from cases.errors import Refused
from cases.holds import Hold
from cases.model import Case, Reply, now
from cases.storage import keys
from cases.storage.cursor import Cursor, load_cursor, save_cursor
from cases.storage.store import CaseStore
from mail.compose import OWN_HEADER, case_of_reply
from mail.reading.headers import addresses, decode_words, header_key, message_ids, read_headers
from mail.reading.parse import parse_mail
from mail.transport.imap_session import InboxError
from mail.transport.inbox import Fetched, Inbox
from worker.setup.settings import Settings

_HEADERS = (
    "From",
    "To",
    "Cc",
    "Date",
    "Subject",
    "Message-ID",
    "In-Reply-To",
    "References",
    "Auto-Submitted",
    OWN_HEADER,
)
_CURSOR = ":sent"  # no folder's own cursor has a name like this
_LOOK_BACK = timedelta(days=30)
_DAY = timedelta(days=1)  # IMAP compares whole days, in the server's time zone


@dataclass(frozen=True)
class _SentMail:
    fetched: Fetched
    message_id: str
    sender: str
    recipients: list[str]
    references: list[str]
    subject: str
    automatic: bool

    @classmethod
    def read(cls, fetched: Fetched) -> "_SentMail":
        headers = read_headers(fetched.raw)
        # Some providers replace our Message-ID, but they leave our own header.
        ids = message_ids(headers, OWN_HEADER) + message_ids(headers, "Message-ID")
        return cls(
            fetched=fetched,
            message_id=next(iter(ids), header_key(fetched.raw)),
            sender=next((address for _, address in addresses(headers, "From")), ""),
            recipients=[address for name in ("To", "Cc") for _, address in addresses(headers, name)],
            references=message_ids(headers, "References") + message_ids(headers, "In-Reply-To"),
            subject=decode_words(headers.get("Subject", "")),
            automatic=not headers.get("Auto-Submitted", "no").strip().lower().startswith("no"),
        )

    @property
    def links(self) -> list[str]:
        """Only to its recipients: a mail that was forwarded to someone else has not been answered."""
        references = [*reversed(self.references[-30:]), subject_reference(self.subject)]
        return [link(address, reference) for address in self.recipients[:50] for reference in references]


class SentFolder:
    def __init__(self, store: CaseStore, settings: Settings) -> None:
        self._store, self._settings = store, settings

    def catch_up(self, inbox: Inbox, first_day: date, *, again: bool = False) -> None:
        """Take note of what has been sent since the last look, then file what we have sent."""
        redis = self._store.redis
        if not (folder := inbox.find_sent_folder(self._settings.sent_folder)):
            self._file_replies(inbox, None)
            return
        # One poller at a time, or each would file the same reply.
        with suppress(LockError), redis.lock(keys.SENT_FOLDER_LOCK, timeout=60, blocking=False) as lock:
            uidvalidity, cursor = inbox.select(folder), load_cursor(redis, _CURSOR)
            if again or cursor is None or cursor.uidvalidity != uidvalidity:
                cursor = Cursor(uidvalidity=uidvalidity, uid=max(inbox.uids_after(0), default=0), first_start=0)
                uids = inbox.uids_since(first_day - _DAY)
            else:
                uids = inbox.uids_after(cursor.uid)
            for sent in self._read(inbox, uids):
                lock.reacquire()
                self._take_note(inbox, sent)
            cursor.uid = max([cursor.uid, *uids])
            save_cursor(redis, _CURSOR, cursor)
            lock.reacquire()
            self._file_replies(inbox, folder)

    def look_again(self, inbox: Inbox, case: Case) -> None:
        """Just before sending. A search, because the poller may be behind, or down."""
        if not (folder := inbox.find_sent_folder(self._settings.sent_folder)):
            return
        inbox.select(folder)
        since = case.mails[0].came_at - (_LOOK_BACK if case.mails[0].references else _DAY)
        known = links(case)
        uids = inbox.uids_since(since.date(), to=case.mail.reply_to)
        if len(found := list(self._read(inbox, uids))) < len(uids):
            raise InboxError(f"The server did not hand over every mail to this customer in {folder}.")
        for sent in found:
            if sent.automatic or case_of_reply(sent.message_id):
                continue
            if sent.message_id in case.mails[0].references:
                detail = "It answers a colleague's mail."
                self._store.update(case.id, partial(Case.hold, hold=Hold.WROTE_BACK, detail=detail))
            elif not known.isdisjoint(sent.links):
                self._add_reply(inbox, case, sent)

    @staticmethod
    def _read(inbox: Inbox, uids: list[int]) -> Iterator[_SentMail]:
        return map(_SentMail.read, inbox.headers(uids, _HEADERS))

    def _take_note(self, inbox: Inbox, sent: _SentMail) -> None:
        if case_id := case_of_reply(sent.message_id):
            with suppress(Refused):  # not a case of this installation
                self._store.update(case_id, partial(confirm_sent, message_id=sent.message_id))
        elif not sent.automatic:
            for case in self._store.linked(sent.links):
                self._add_reply(inbox, case, sent)

    def _add_reply(self, inbox: Inbox, case: Case, sent: _SentMail) -> None:
        if any(reply.message_id == sent.message_id for reply in case.replies):
            return
        sent_at = sent.fetched.arrived_at or now()
        names_a_mail = any(mail.message_id in sent.references for mail in case.mails)
        if not names_a_mail and sent_at < case.mails[0].came_at:
            return  # the same thread or subject, but from before this case
        reply = Reply(
            answers="",
            message_id=sent.message_id,
            to=sent.recipients,
            text=self._text(inbox, sent),
            references=sent.references[-30:],
            by=COLLEAGUE if self._settings.ours.owns(sent.sender) or not sent.sender else sent.sender,
            at=datetime.fromtimestamp(sent_at.timestamp(), UTC),
            state="sent",
        )
        self._store.update(case.id, partial(add_colleagues_reply, reply=reply))

    def _text(self, inbox: Inbox, sent: _SentMail) -> str:
        start = inbox.start_of(sent.fetched.uid)
        return parse_mail(start, self._settings.ours).text if start else ""

    def _file_replies(self, inbox: Inbox, folder: str | None) -> None:
        """After the look at the folder, which finds a copy filed by the provider, or by us before a crash."""
        started = now()
        for case in self._store.with_unfiled_replies():
            for reply in case.replies:
                # A provider that files replies itself gets a moment to do so.
                if reply.unfiled and reply.state != "claimed" and reply.at <= started - timedelta(seconds=3):
                    if folder and self._settings.files_in_sent:
                        inbox.append(folder, reply.unfiled.encode())
                    self._store.update(case.id, partial(confirm_sent, message_id=reply.message_id))
            if now() > started + timedelta(seconds=20):
                return  # the inbox is waiting, and the lock will not last
