"""The mailbox. Folders are opened read-only, so that colleagues' unread flags stay as they are."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import date, datetime
from itertools import chain, pairwise
from typing import Any

from imapclient import SEEN, IMAPClient

from cases.model import Mail
from mail.reading.headers import mail_key, message_ids, read_headers
from mail.transport.imap_session import IdleBroke, InboxError, Throttled, imap_session, step
from mail.transport.server import MailServer

_BATCH = 500
_SEARCH_RANGE = 50_000  # mails; imaplib refuses a line over 1,000,000 bytes, and a UID takes up to 11
_MOST_NAMESAKES = 20
_FIRST_BYTES = 256 * 1024
# A mail client that finds no marked folder makes its own, in its user's language.
_SENT_NAMES = (
    *("sent", "sent items", "sent mail", "sent messages", "gesendet", "gesendete elemente", "gesendete objekte"),
    *("envoyés", "éléments envoyés", "messages envoyés", "enviados", "elementos enviados", "itens enviados"),
    *("inviata", "posta inviata", "verzonden", "verzonden items", "skickat", "sendt", "sendt post", "sendte elementer"),
    *("lähetetyt", "wysłane", "elementy wysłane", "odeslaná pošta", "отправленные", "送信済みアイテム", "已发送邮件"),
)
_JUNK_NAMES = (
    *("junk", "spam", "junk email", "junk e-mail", "junk-e-mail", "bulk mail", "courrier indésirable", "indésirables"),
    *("correo no deseado", "lixo eletrônico", "posta indesiderata", "ongewenste e-mail", "skräppost", "спам"),
)


def is_sent_name(folder: str) -> bool:
    return _bare(folder) in _SENT_NAMES


def _bare(folder: str) -> str:
    return folder.lower().removeprefix("inbox").lstrip("./")


@dataclass(frozen=True)
class Fetched:
    uid: int
    raw: bytes
    arrived_at: datetime | None
    size: int
    whole: bool
    flags: frozenset[str] = frozenset()  # in lower case

    def is_of(self, mail: Mail) -> bool:
        """A restored server, or another account, may have given the mail's UID to a different one."""
        ids = message_ids(read_headers(self.raw), "Message-ID")
        return ids[0] == mail.message_id if ids else not (self.whole and mail.message_id)  # a server may overlook it


@contextmanager
def open_inbox(server: MailServer) -> Iterator["Inbox"]:
    with ExitStack() as connection:
        yield Inbox(server, connection)


def fetch_original(server: MailServer, mail: Mail, max_bytes: int = sys.maxsize) -> bytes | None:
    """From the server of its `mailbox`. None if it has left its folder. Of one over `max_bytes`, only the start."""
    with open_inbox(server) as inbox:
        for folder in dict.fromkeys(filter(None, [mail.folder, server.folder])):
            if inbox.has_folder(folder) and (found := _find(inbox, folder, mail, max_bytes)):
                return found.raw
    return None


def _find(inbox: "Inbox", folder: str, mail: Mail, max_bytes: int) -> Fetched | None:
    same_uids = (inbox.select(folder), folder) == (mail.uidvalidity, mail.folder)
    if same_uids and mail.uid is not None and (found := inbox.fetch(mail.uid, max_bytes)) and found.is_of(mail):
        return found
    # Anyone can reuse a Message-ID, so only the content proves that it is the same mail.
    for uid in inbox.uids_with_id(mail.message_id)[:_MOST_NAMESAKES] if mail.message_id else []:
        if (found := inbox.fetch(uid, max_bytes)) and mail_key(found.raw) == mail.key:
            return found
    return None


class Inbox:
    """Searches and fetches apply to the folder that was selected last."""

    def __init__(self, server: MailServer, connection: ExitStack) -> None:
        self._server, self._connection = server, connection
        self._client: IMAPClient = connection.enter_context(imap_session(server))
        self.folder, self.uidvalidity = server.folder, 0
        self.uidnext, self.count = 1, 0  # as they were when the folder was selected

    def select(self, folder: str = "") -> int:
        """Open a folder afresh, by default the one in the URL, and return its UIDVALIDITY."""
        self.folder = folder or self._server.folder
        with step(self._server, f"opening of the folder {self.folder!r}"):
            found = self._client.select_folder(self.folder, readonly=True)
        self.uidvalidity, self.count = int(found[b"UIDVALIDITY"]), int(found.get(b"EXISTS", 0))
        self.uidnext = int(found.get(b"UIDNEXT", 0)) or max(self.newest_uids(1), default=0) + 1  # some leave it out
        return self.uidvalidity

    def has_folder(self, folder: str) -> bool:
        with step(self._server, "listing of the folders"):
            return bool(self._client.folder_exists(folder))

    def find_sent_folder(self, configured: str = "") -> str | None:
        """The one in which replies are filed."""
        return next(iter(self.sent_folders(configured)), None)

    def sent_folders(self, configured: str = "") -> list[str]:
        """Each mail client may keep its own."""
        return [configured] if configured else self._folders_for(rb"\sent", _SENT_NAMES)

    def has_junk_folder(self) -> bool:
        return bool(self._folders_for(rb"\junk", _JUNK_NAMES))

    def _folders_for(self, use: bytes, usual_names: tuple[str, ...]) -> list[str]:
        with step(self._server, "listing of the folders"):
            listed = {name: set(map(bytes.lower, flags)) for flags, _, name in self._client.list_folders()}
        folders = [name for name, flags in listed.items() if flags.isdisjoint((rb"\noselect", rb"\nonexistent"))]
        marked = sorted(name for name in folders if use in listed[name])
        return marked + sorted(name for name in folders if _bare(name) in usual_names and name not in marked)

    def uids_after(self, uid: int) -> list[int]:
        return self._search_in_ranges(uid)

    def uids_since(self, day: date, to: str = "") -> list[int]:
        # Servers differ on searching for non-ASCII text, and a caller checks the recipients anyway.
        # Exchange may match TO against the display name alone, but HEADER against all of it.
        recipient = ["OR", "OR", "TO", to, "CC", to, "HEADER", "To", to] if to and to.isascii() else []
        return self._search_in_ranges(0, "SINCE", day, *recipient)

    def uids_with_id(self, message_id: str) -> list[int]:
        return self._search_in_ranges(0, "HEADER", "Message-ID", message_id)

    def uids_concerning(self, address: str, message_id: str, *, after: int) -> list[int]:
        """Mail from or to the address, and answers to the id."""
        keys = [["FROM", address], ["TO", address]] if address and address.isascii() else []
        keys += [["HEADER", "In-Reply-To", message_id]] if message_id else []
        return self._search_in_ranges(after, *["OR"] * (len(keys) - 1), *chain(*keys)) if keys else []

    def still_there(self, uids: list[int]) -> list[int]:
        batches = (uids[start : start + _BATCH] for start in range(0, len(uids), _BATCH))
        return [uid for batch in batches for uid in self._search("UID", ",".join(map(str, batch)))]

    def newest_uids(self, most: int) -> list[int]:
        return self._search(f"{max(self.count - most + 1, 1)}:*") if self.count else []

    def headers(self, uids: list[int], names: tuple[str, ...] = ()) -> Iterator[Fetched]:
        """The named headers, or else all, of each mail that the server can hand over."""
        section = f"HEADER.FIELDS ({' '.join(names)})" if names else "HEADER"
        for start in range(0, len(uids), _BATCH):
            batch = uids[start : start + _BATCH]
            items = self._fetch_around_damage(batch, f"BODY.PEEK[{section}]")
            for uid in batch:
                if (raw := _body(items.get(uid, {}))) is not None:
                    yield _fetched(uid, items[uid], raw, whole=False)

    def fetch(self, uid: int, max_bytes: int) -> Fetched | None:
        """None if the mail has been deleted. Of one over `max_bytes`, only the start is fetched."""
        fetched = self.starts([uid]).get(uid)
        if fetched and not fetched.whole and fetched.size <= max_bytes:
            item = self._fetch([uid], "BODY.PEEK[]").get(uid, {})
            fetched = None if (raw := _body(item)) is None else _fetched(uid, item, raw, whole=True)
        if not fetched and uid in self._search("UID", str(uid)):
            raise InboxError(f"{self._server} lists mail {uid} but did not hand it over.")
        return fetched

    def starts(self, uids: list[int], size: int = _FIRST_BYTES) -> dict[int, Fetched]:
        """In one round trip. For most mails, that is all of them."""
        return {
            uid: _fetched(uid, item, raw, whole=len(raw) != size)  # Exchange only estimates sizes
            for uid, item in self._fetch(uids, f"BODY.PEEK[]<0.{size}>").items()
            if (raw := _body(item)) is not None
        }

    def hands_over_others(self, uid: int) -> bool:
        """Only then is a failure to fetch this mail its own fault, and not the server's."""
        others = [*self.newest_uids(3), *(self._search("1") if self.count else [])]
        for other in dict.fromkeys(other for other in others if other != uid):
            try:
                if self.starts([other]):
                    return True
            except Throttled:
                raise
            except InboxError:
                self._reconnect()
        return False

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
        except Throttled:
            raise
        except InboxError:
            self._reconnect()
            if not again and self.count > 1 and not self.hands_over_others(uids[0]):
                raise
        if len(uids) == 1:
            return self._fetch_around_damage(uids, section, again=False) if again else {}
        half = len(uids) // 2
        return self._fetch_around_damage(uids[:half], section) | self._fetch_around_damage(uids[half:], section)

    def _reconnect(self) -> None:
        self._connection.close()
        self._client = self._connection.enter_context(imap_session(self._server))
        uidvalidity, uidnext = self.uidvalidity, self.uidnext
        if self.select(self.folder) != uidvalidity or self.uidnext < uidnext:
            raise InboxError(f"{self._server} renumbered {self.folder} while it was being read.")

    def _fetch(self, uids: list[int], section: str) -> dict[int, dict[bytes, Any]]:
        with step(self._server, "fetch"):
            return dict(self._client.fetch(uids, ["FLAGS", "INTERNALDATE", "RFC822.SIZE", section]))

    def _search_in_ranges(self, after: int, *criteria: object) -> list[int]:
        starts = [after]
        if min(self.count, self.uidnext - after) > _SEARCH_RANGE:
            # Cut at every so many mails, since UIDs can be sparse; but by UID, since an expunge shifts the positions.
            positions = ",".join(map(str, range(_SEARCH_RANGE, self.count, _SEARCH_RANGE)))
            starts += [uid for uid in self._search(positions) if uid > after]
        found = [uid for low, high in pairwise(starts) for uid in self._search("UID", f"{low + 1}:{high}", *criteria)]
        rest = (
            self._search("UID", f"{starts[-1] + 1}:*", *criteria) if starts[-1] else self._search(*criteria or ["ALL"])
        )
        return found + [uid for uid in rest if uid > starts[-1]]  # "n:*" matches the newest mail even if it is below n

    def _search(self, *criteria: object) -> list[int]:
        with step(self._server, "search"):
            return sorted(self._client.search(list(criteria)))


def _fetched(uid: int, item: dict[bytes, Any], raw: bytes, *, whole: bool) -> Fetched:
    flags = frozenset(flag.decode(errors="replace").lower() for flag in item.get(b"FLAGS", ()) if type(flag) is bytes)
    return Fetched(uid, raw, item.get(b"INTERNALDATE"), item.get(b"RFC822.SIZE", 0), whole, flags)


def _body(item: dict[bytes, Any]) -> bytes | None:
    return next((value for name, value in item.items() if name.startswith(b"BODY[")), None)
