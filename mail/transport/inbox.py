"""The mailbox. Folders are opened read-only, so that colleagues' unread flags stay as they are."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from imapclient import SEEN, IMAPClient

from cases.model import Mail
from mail.transport.imap_session import IdleBroke, InboxError, imap_session, step
from mail.transport.server import MailServer

_BATCH = 500
_FIRST_BYTES = 256 * 1024
_SENT_NAMES = (
    "sent",
    "sent items",
    "sent mail",
    "sent messages",
    "gesendet",
    "gesendete elemente",
    "enviados",
    "inviata",
)


def is_sent_name(folder: str) -> bool:
    return folder.lower().removeprefix("inbox").lstrip("./") in _SENT_NAMES


@dataclass(frozen=True)
class Fetched:
    uid: int
    raw: bytes
    arrived_at: datetime | None
    size: int
    whole: bool


@contextmanager
def open_inbox(server: MailServer) -> Iterator["Inbox"]:
    with ExitStack() as connection:
        yield Inbox(server, connection)


def fetch_original(server: MailServer, mail: Mail) -> bytes | None:
    """The whole mail, from the server of its `mailbox`. None if it has left its folder, or that was renumbered."""
    if mail.uid is None:
        return None
    with open_inbox(server) as inbox:
        if not inbox.has_folder(mail.folder) or inbox.select(mail.folder) != mail.uidvalidity:
            return None
        fetched = inbox.fetch(mail.uid, sys.maxsize)
    return fetched.raw if fetched else None


class Inbox:
    """Searches and fetches apply to the folder that was selected last."""

    def __init__(self, server: MailServer, connection: ExitStack) -> None:
        self._server, self._connection = server, connection
        self._client: IMAPClient = connection.enter_context(imap_session(server))
        self.folder, self.uidvalidity = server.folder, 0

    def select(self, folder: str = "") -> int:
        """Open a folder afresh, by default the one in the URL, and return its UIDVALIDITY."""
        self.folder = folder or self._server.folder
        with step(self._server, f"opening of the folder {self.folder!r}"):
            self.uidvalidity = int(self._client.select_folder(self.folder, readonly=True)[b"UIDVALIDITY"])
        return self.uidvalidity

    def has_folder(self, folder: str) -> bool:
        with step(self._server, "listing of the folders"):
            return bool(self._client.folder_exists(folder))

    def find_sent_folder(self, configured: str = "") -> str | None:
        if configured:
            return configured
        with step(self._server, "listing of the folders"):
            folders = self._client.list_folders()
        marked = (name for flags, _, name in folders if rb"\sent" in map(bytes.lower, flags))
        named = (name for *_, name in folders if is_sent_name(name))
        return next(marked, None) or next(named, None)

    def uids_after(self, uid: int) -> list[int]:
        # "n:*" always matches the newest mail, even when its UID is below n.
        return [found for found in self._search("UID", f"{uid + 1}:*") if found > uid] if uid else self._search("ALL")

    def uids_since(self, day: date, to: str = "") -> list[int]:
        # Servers differ on searching for non-ASCII text, and a caller checks the recipients anyway.
        return self._search("SINCE", day, *(["OR", "TO", to, "CC", to] if to and to.isascii() else []))

    def headers(self, uids: list[int], names: tuple[str, ...] = ()) -> Iterator[Fetched]:
        """The named headers, or else all, of each mail that the server can hand over."""
        section = f"HEADER.FIELDS ({' '.join(names)})" if names else "HEADER"
        for start in range(0, len(uids), _BATCH):
            batch = uids[start : start + _BATCH]
            items = self._fetch_around_damage(batch, f"BODY.PEEK[{section}]")
            for uid in batch:
                if (raw := _body(items.get(uid, {}))) is not None:
                    yield Fetched(uid, raw, items[uid].get(b"INTERNALDATE"), items[uid].get(b"RFC822.SIZE", 0), False)

    def fetch(self, uid: int, max_bytes: int) -> Fetched | None:
        """None if the mail has been deleted. Of one over `max_bytes`, only the start is fetched."""
        item = self._fetch([uid], f"BODY.PEEK[]<0.{_FIRST_BYTES}>").get(uid, {})
        raw, size = _body(item), item.get(b"RFC822.SIZE", 0)
        whole = raw is not None and len(raw) != _FIRST_BYTES  # Exchange only estimates sizes
        if raw is not None and not whole and size <= max_bytes:
            raw, whole = _body(self._fetch([uid], "BODY.PEEK[]").get(uid, {})), True
        if raw is not None:
            return Fetched(uid, raw, item.get(b"INTERNALDATE"), size, whole)
        if uid in self._search("UID", str(uid)):
            raise InboxError(f"{self._server} lists mail {uid} but did not hand it over.")
        return None

    def start_of(self, uid: int) -> bytes | None:
        """Enough for the text of nearly any mail. None if the server cannot hand it over."""
        return _body(self._fetch_around_damage([uid], f"BODY.PEEK[]<0.{_FIRST_BYTES}>").get(uid, {}))

    def append(self, folder: str, raw: bytes) -> None:
        with step(self._server, f"filing in the folder {folder!r}"):
            self._client.append(folder, raw, flags=[SEEN])

    def wait(self, seconds: float) -> bool:
        """Return when the folder may have changed, or after `seconds`. False at once if the server has no IDLE."""
        with step(self._server, "IDLE", IdleBroke):
            if not self._client.has_capability("IDLE"):
                return False
            self._client.idle()
            self._client.idle_check(seconds)
            # On a closed connection idle_check returns at once, every time; only this call notices.
            self._client.idle_done()
        return True

    def _fetch_around_damage(self, uids: list[int], section: str, again: bool = True) -> dict[int, dict[bytes, Any]]:
        """One damaged mail fails its whole batch, and Dovecot then hangs up. Halving the batch finds it."""
        try:
            return self._fetch(uids, section)
        except InboxError:
            self._reconnect()
        if len(uids) == 1:
            return self._fetch_around_damage(uids, section, again=False) if again else {}
        half = len(uids) // 2
        return self._fetch_around_damage(uids[:half], section) | self._fetch_around_damage(uids[half:], section)

    def _reconnect(self) -> None:
        self._connection.close()
        self._client = self._connection.enter_context(imap_session(self._server))
        if self.uidvalidity != self.select(self.folder):
            raise InboxError(f"{self._server} renumbered {self.folder} while it was being read.")

    def _fetch(self, uids: list[int], section: str) -> dict[int, dict[bytes, Any]]:
        with step(self._server, "fetch"):
            return dict(self._client.fetch(uids, ["INTERNALDATE", "RFC822.SIZE", section]))

    def _search(self, *criteria: object) -> list[int]:
        with step(self._server, "search"):
            return sorted(self._client.search(list(criteria)))


def _body(item: dict[bytes, Any]) -> bytes | None:
    return next((value for name, value in item.items() if name.startswith(b"BODY[")), None)
