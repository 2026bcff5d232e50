"""Where past mail lies: in exported files, or in an IMAP account. Both are only read."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Protocol

from cases.errors import SettingsError, TriageError
from mail.reading.files import locate_mail
from mail.reading.headers import decode_words, read_headers
from mail.reading.parse import MAX_BYTES
from mail.transport.imap_session import InboxError
from mail.transport.inbox import Inbox, is_sent_name, open_inbox
from worker.setup.settings import Settings

Note = Callable[[str], None]  # takes something that the report's reader should know
Place = tuple[str, int]  # a file and an offset, or a folder and a UID

# A draft was never an answer, and the daemon never sees what was filed as spam.
_LEFT_OUT = {"draft", "drafts", "entwürfe", "templates", "outbox", "junk", "junk email", "junk e-mail", "spam", "chat"}
_LOOK_BACK = timedelta(days=90)  # for the start of a conversation that goes on after --since


@dataclass(frozen=True)
class Entry:
    place: Place
    start: bytes  # the headers at least
    size: int
    in_sent: bool
    arrived_at: datetime | None = None


class Archive(Protocol):
    def entries(self) -> Iterator[Entry]: ...

    def read(self, place: Place) -> bytes:
        """The whole mail, or a TriageError that says why not."""


def _too_large() -> TriageError:
    return TriageError(f"It is larger than {MAX_BYTES >> 20} MB.")


class Exports:
    def __init__(self, paths: Sequence[Path], sent: Sequence[Path], note: Note) -> None:
        self._roots = [(path, True) for path in sent] + [(path, False) for path in paths]
        self._note = note

    def entries(self) -> Iterator[Entry]:
        for root, is_sent in self._roots:
            for file, folders in self._files(root):
                try:
                    for offset, raw in locate_mail(file, most=MAX_BYTES + 1):
                        labels = _gmail_labels(raw)
                        if _LEFT_OUT.isdisjoint(labels):
                            in_sent = is_sent or any(map(is_sent_name, folders + labels))
                            yield Entry((str(file), offset), raw, len(raw), in_sent)
                except TriageError as error:
                    self._note(str(error))

    def read(self, place: Place) -> bytes:
        _, raw = next(locate_mail(Path(place[0]), place[1], MAX_BYTES + 1))
        if len(raw) > MAX_BYTES:
            raise _too_large()
        return raw

    def _files(self, root: Path) -> Iterator[tuple[Path, list[str]]]:
        """Each mail file, with the names of the mail folders that it is in."""
        own_names = _folder_names(root.resolve().name)
        if root.is_file():
            yield root, own_names
            return
        if not root.is_dir():
            self._note(f"{root} is neither a file nor a folder. Save the mail to a file first.")
            return
        others = 0
        for top, folders, files in os.walk(root, onerror=lambda e: self._note(f"Cannot read {e.filename}.")):
            here, is_maildir = Path(top), "cur" in folders or "new" in folders
            folders[:] = sorted(f for f in folders if not (_is_left_out(f) or (is_maildir and f == "tmp")))
            names = own_names + [name for part in here.relative_to(root).parts for name in _folder_names(part)]
            for file in (here / name for name in sorted(files) if not name.startswith(".")):
                if here.resolve().name in ("cur", "new") and file.is_file():
                    if not re.search(r"[:;!]2,[A-Z]*D", file.name):  # Maildir's flag for a draft
                        yield file, names
                elif not _is_mail_file(file):
                    others += not is_maildir  # a Maildir has the server's own files beside the mail
                elif not _is_left_out(file.name):
                    yield file, names + _folder_names(file.name)
        if others:
            self._note(f"Files in {root} left out as not .eml, mbox or Maildir: {others:,}. Name any that are mail.")


def _folder_names(name: str) -> list[str]:
    """Maildir writes Sent/2024 as ".Sent.2024", and mail programs as "Sent.mbox" or "Sent.sbd"."""
    return [] if name.lower().endswith(".eml") else name.lower().split(".")


def _is_left_out(name: str) -> bool:
    return not _LEFT_OUT.isdisjoint(_folder_names(name))


def _is_mail_file(file: Path) -> bool:
    if not file.is_file():
        return False
    if file.suffix.lower() in (".eml", ".mbox", ".mbx"):
        return True
    try:
        with file.open("rb") as opened:
            return opened.read(5) == b"From "  # Thunderbird's and Dovecot's mbox files have no suffix
    except OSError:
        return True  # reading it will report the cause


def _gmail_labels(raw: bytes) -> list[str]:
    """Google Takeout puts all folders in one file."""
    if b"X-Gmail-Labels" not in raw[:100_000]:
        return []
    labels = decode_words(str(read_headers(raw).get("X-Gmail-Labels", ""))[:4000])
    return [label.strip().lower() for label in labels.split(",")]


class Account(ExitStack):
    def __init__(self, settings: Settings, since: date | None, note: Note) -> None:
        super().__init__()
        self._server, self._sent_folder, self._note = settings.imap, settings.sent_folder, note
        self._first_day = max(since, date(1971, 1, 1)) - _LOOK_BACK if since else None
        self._inbox: Inbox | None = None
        self._selected = ""
        self._uidvalidities: dict[str, int] = {}

    def entries(self) -> Iterator[Entry]:
        if sent := self._open(self._server.folder).find_sent_folder(self._sent_folder):
            yield from self._entries(sent, in_sent=True)
        else:
            self._note("The account has no Sent folder that we know. Name it in TRIAGE_SENT_FOLDER.")
        yield from self._entries(self._server.folder, in_sent=False)

    def _entries(self, folder: str, *, in_sent: bool) -> Iterator[Entry]:
        inbox = self._open(folder)
        uids = inbox.uids_since(self._first_day) if self._first_day else inbox.uids_after(0)
        missing = len(uids)
        for found in inbox.headers(uids):
            missing -= 1
            yield Entry((folder, found.uid), found.raw, found.size, in_sent, found.arrived_at)
        if missing:
            self._note(f"Mails in {folder} that the server did not hand over: {missing:,}.")

    def read(self, place: Place) -> bytes:
        try:
            return self._fetch(*place)
        except InboxError:  # the server may have closed a connection that sat idle during a draft
            self.close()
            self._inbox, self._selected = None, ""
            return self._fetch(*place)

    def _fetch(self, folder: str, uid: int) -> bytes:
        if not (fetched := self._open(folder).fetch(uid, MAX_BYTES)):
            raise TriageError("It was moved or deleted while the mail was being read.")
        if not fetched.whole:
            raise _too_large()
        return fetched.raw

    def _open(self, folder: str) -> Inbox:
        self._inbox = self._inbox or self.enter_context(open_inbox(self._server))
        if folder != self._selected:
            self._selected, uidvalidity = "", self._inbox.select(folder)
            if self._uidvalidities.setdefault(folder, uidvalidity) != uidvalidity:
                raise TriageError(f"{self._server} renumbered {folder} while the mail was being read.")
            self._selected = folder
        return self._inbox


@contextmanager
def open_archive(
    settings: Settings, paths: Sequence[Path], sent: Sequence[Path], since: date | None, note: Note
) -> Iterator[Archive]:
    """The exports, or without any the IMAP account."""
    if paths:
        yield Exports(paths, sent, note)
    elif sent:
        raise SettingsError("--sent goes with an export. Name the customers' mail too, as PATH.")
    elif not settings.imap_url:
        raise SettingsError("TRIAGE_IMAP_URL is not set. Set it, or name an mbox, a Maildir or .eml files.")
    else:
        with Account(settings, since, note) as account:
            yield account
