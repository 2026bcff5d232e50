"""To whom a Sent folder's recent mail went. A worker keeps one, since a search for each reply is slow, and may miss."""

from collections import defaultdict
from datetime import date

from mail.reading.headers import read_headers
from mail.transport.inbox import Inbox
from worker.intake.sent_mail import recipients_of


class SentIndex:
    """Its folder must be the selected one."""

    def __init__(self, inbox: Inbox, since: date) -> None:
        self.since, self._made_on = since, date.today()
        self._uidvalidity, self._up_to, self._complete = inbox.uidvalidity, inbox.uidnext - 1, True
        self._to: defaultdict[str, set[int]] = defaultdict(set)
        self._add(inbox, inbox.uids_since(since))

    def is_good_for(self, inbox: Inbox) -> bool:
        """For a day at most, so that it stays small."""
        return (self._uidvalidity, self._made_on) == (inbox.uidvalidity, date.today()) and self._up_to < inbox.uidnext

    def uids_to(self, inbox: Inbox, address: str, since: date) -> list[int]:
        if inbox.uidnext > self._up_to + 1:
            self._add(inbox, inbox.uids_after(self._up_to))
        found = inbox.still_there(sorted(self._to.get(address, ())))
        if since < self.since or not self._complete:
            found += inbox.uids_since(since, to=address)
        return sorted(set(found))

    def _add(self, inbox: Inbox, uids: list[int]) -> None:
        up_to, read = max([inbox.uidnext - 1, *uids]), 0
        for found in inbox.headers(uids, ("To", "Cc")):
            read += 1
            for recipient in recipients_of(read_headers(found.raw)):
                self._to[recipient].add(found.uid)
        self._up_to, self._complete = up_to, self._complete and read == len(uids)
