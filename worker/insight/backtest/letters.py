"""What pairing needs to know about a past mail, from its headers alone."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC
from email.message import Message
from email.utils import parsedate_to_datetime

from cases.conversation import subject_reference
from mail.compose import OWN_HEADER
from mail.reading.addressing import Ours
from mail.reading.automated import judge
from mail.reading.headers import addresses, header_key, message_ids, read_headers
from mail.reading.parse import parse_headers
from worker.insight.backtest.archives import Entry, Place

_DAY = 86_400


@dataclass(frozen=True, slots=True)
class Letter:
    key: str  # the same for each copy
    place: Place
    at: float  # 0 if it has no date
    from_team: bool
    people: tuple[str, ...]  # the customer's addresses, the one to answer first; or those that the team wrote to
    ids: tuple[str, ...]
    references: tuple[str, ...]
    subject: str
    automated: bool
    by_triage: bool

    @property
    def topic(self) -> str:
        return _topic(self.subject)


def _topic(subject: str) -> str:
    """Without "Re:", and without the tags that groups and ticket systems add."""
    return subject_reference(" ".join(re.sub(r"\[[^\]]{0,60}\]", " ", subject).split())).removeprefix("subject:")


def read_letter(entry: Entry, ours: Ours) -> Letter:
    headers, mail = read_headers(entry.start), parse_headers(entry.start, ours)
    recipients = [address for name in ("To", "Cc", "Bcc") for _, address in addresses(headers, name)][:50]
    sent_as_us = ours.owns(mail.sender)
    from_a_form = sent_as_us and bool(mail.reply_to) and all(map(ours.owns, recipients))
    from_team = (entry.in_sent or sent_as_us) and not from_a_form
    people = recipients if from_team else [mail.reply_to, mail.customer]
    # By its id where there is one, since a group's copy has another subject and a footer.
    named = mail.message_id and mail.date and f"{mail.message_id} {mail.date} {mail.sender} {_topic(mail.subject)}"
    return Letter(
        key=named or f"{mail.key} {header_key(entry.start)} {0 if mail.message_id else _body_size(entry)}",
        place=entry.place,
        at=_time(headers, entry),
        from_team=from_team,
        people=tuple(dict.fromkeys(address for address in people if address and not ours.owns(address))),
        ids=tuple(filter(None, [mail.message_id, *message_ids(headers, OWN_HEADER)[:1]])),
        references=tuple(mail.references[:1] + mail.references[1:][-30:]),
        subject=mail.subject[:300],
        automated=_is_automatic(headers) if from_team else bool(mail.automated_because),
        by_triage=OWN_HEADER in headers,
    )


def _body_size(entry: Entry) -> int:
    """Tells apart two mails of which the key has seen only the headers."""
    return entry.size - len(entry.start)


def _is_automatic(headers: Message) -> bool:
    """Not by its sender or its list headers: help desks put those on what people write, too."""
    submitted = str(headers.get("Auto-Submitted", "no")).strip().lower()
    return not submitted.startswith("no") or judge(headers, Ours(), "").kind == "auto_reply"


def _time(headers: Message, entry: Entry) -> float:
    """Date comes first, because moving a mailbox resets the arrival times."""
    for text in (str(headers.get("Date", "")), str(headers.get("Received", "")).rpartition(";")[2]):
        try:
            moment = parsedate_to_datetime(text[:100])
            stamp = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (ValueError, OverflowError):
            continue
        if 0 < stamp < time.time() + _DAY:
            return stamp
    return entry.arrived_at.timestamp() if entry.arrived_at else 0


def senders_in_sent(entries: Iterable[Entry]) -> tuple[str, ...]:
    """Our addresses, when the settings name none. A rare one may be a customer's, on mail that was redirected."""
    senders = Counter(
        address for entry in entries if entry.in_sent for _, address in addresses(read_headers(entry.start), "From")[:1]
    )
    return tuple(address for address, count in senders.most_common() if count * 10 >= max(senders.values()))
