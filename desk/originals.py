"""A case's mails as they came, and their attachments. A small mail is stored whole; the mailbox has the others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from basics.file_names import safe_file_name
from cases.errors import Refused, SettingsError, TriageError
from cases.holds import Hold
from cases.mentions import NO_SOURCE
from cases.model import Case, Mail
from cases.storage.store import CaseStore
from desk.attaching import File, numbered_attachments
from mail.reading.isolated import TOO_COSTLY
from mail.reading.parse import MAX_BYTES
from mail.reading.whole import Message, files_in, messages_in
from mail.transport.imap_session import InboxError
from mail.transport.inbox import fetch_original
from worker.intake.storing import MAX_STORED_BYTES
from worker.setup.settings import Settings

Fetch = Callable[[Settings, Mail], bytes]


class MailboxUnavailable(TriageError):
    """The mail may well be there."""


@dataclass(frozen=True)
class Original:
    messages: list[Message]
    problem: str = ""  # why that is not all of it


def from_the_mailbox(settings: Settings, mail: Mail) -> bytes:
    own = settings.nearest_to(mail.mailbox_name)
    if own.mailbox_name != mail.mailbox_name:
        raise Refused(f"This mail lies in the mailbox {mail.mailbox_name}, which is not in the settings here.")
    if mail.uid is None and not mail.message_id:
        raise Refused("This mail has no Message-ID to find it by. Look for it in a mail client.")
    try:
        raw = fetch_original(own.imap, mail, MAX_BYTES)
    except (InboxError, SettingsError) as error:
        raise MailboxUnavailable(f"The mail could not be fetched. {own.in_its_terms(str(error))}").on_a_page(
            f"The mailbox cannot be reached. Try again soon, or use a mail client. {error}"
            if isinstance(error, InboxError)
            else "The page has no login to the mailbox. Ask whoever runs it, or use a mail client."
        ) from None
    if raw is None:
        folder = mail.folder or own.imap.folder
        raise Refused(f"This mail has left the mailbox: it is no longer in {folder}. If it was moved, move it back.")
    return raw


class Originals:
    def __init__(self, store: CaseStore, settings: Settings, fetch: Fetch = from_the_mailbox) -> None:
        self._store, self._settings, self._fetch = store, settings, fetch

    def original(self, mail: Mail) -> Original:
        """As much of it as can be had."""
        try:
            start = self._stored(mail)
            try:
                raw, problem = self._whole(mail, start), ""
            except TriageError as error:
                raw, problem = start, error.plain + " Only its start is stored." * bool(start)
            with _reading():
                return Original(messages_in(raw) if raw else [], problem)
        except Refused as error:
            return Original([], str(error))

    def attachment(self, case: Case, number: int) -> File:
        """Counted from 1, across the case's mails."""
        listed = numbered_attachments(case)
        if not 1 <= number <= len(listed):
            has = f"Its attachments are numbered 1 to {len(listed)}." if listed else "It has none."
            raise Refused(f"Case {case.id} has no attachment {number}. {has}")
        _, mail, place, name = listed[number - 1]
        raw = self._whole(mail, self._stored(mail))
        with _reading():
            found = files_in(raw, mail)[place]
            data = found.load() if found and found.load else None
        if data is None:
            raise Refused(f"{name} cannot be taken out of its mail. Open it in a mail client.")
        return File(safe_file_name(name), data)

    def _stored(self, mail: Mail) -> bytes:
        if (start := self._store.raw_mail(mail.key)) == NO_SOURCE:
            raise Refused("This mail names a person who was erased, so its original and its files are not shown.")
        if mail.holds.get(Hold.UNREADABLE, "").startswith(TOO_COSTLY):  # and here no limit would stop it
            raise Refused(f"{mail.holds[Hold.UNREADABLE]} Open it in a mail client.")
        return start

    def _whole(self, mail: Mail, start: bytes) -> bytes:
        return start if 0 < len(start) < MAX_STORED_BYTES else self._fetch(self._settings, mail)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # as at intake, a stranger's mail may trip any decoder
        raise Refused(f"This mail cannot be read ({type(error).__name__}). Open it in a mail client.") from None
