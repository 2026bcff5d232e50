"""Finds mail that looks urgent behind a backlog, so that the poller can store it out of turn."""

import quopri
from collections.abc import Iterator
from email.utils import parseaddr

from judgement.holds.glance import looks_urgent
from mail.reading.fields import decode_words
from mail.reading.headers import read_headers
from mail.transport.inbox import Inbox

_LONGEST_BACKLOG = 1000
_BATCH, _BYTES = 200, 24 * 1024


class LookAhead:
    """For one backlog. The cursor passes each mail later as usual, and the store knows those that it has."""

    def __init__(self) -> None:
        self._senders: set[str] = set()
        self._up_to = 0

    def urgent(self, inbox: Inbox, after: int) -> Iterator[int]:
        """Never one that follows other mail, since it must not be judged without that."""
        if after >= self._up_to:
            self._senders.clear()
        uids = inbox.uids_after(max(after, self._up_to))
        for start in range(0, len(uids) if len(uids) <= _LONGEST_BACKLOG else 0, _BATCH):
            batch = uids[start : start + _BATCH]
            self._up_to = batch[-1]  # first, so that a damaged mail fails this only once
            for uid, fetched in sorted(inbox.starts(batch, _BYTES).items()):
                headers = read_headers(fetched.raw)
                sender = parseaddr(str(headers.get("From", ""))[:500])[1].lower()
                follows = sender in self._senders or "In-Reply-To" in headers or "References" in headers
                self._senders.add(sender)
                if not follows and looks_urgent(
                    decode_words(str(headers.get("Subject", ""))[:500]), _body(fetched.raw)
                ):
                    yield uid


def _body(raw: bytes) -> str:
    """Roughly, since strangers' MIME is parsed only in the child process. Base64 stays unread."""
    body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")[2]
    return quopri.decodestring(body[:4000]).decode(errors="replace")
