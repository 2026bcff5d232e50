"""A mail in a Sent folder, as its headers describe it."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.message import Message

from cases.conversation import link, subject_reference
from cases.model import now
from mail.compose import OWN_HEADER, RECEIPT_HEADER, case_of_reply, is_receipt
from mail.reading.headers import IDENTIFYING, addresses, decode_words, header_key, message_ids, read_headers, value_of
from mail.transport.inbox import Fetched, Inbox

_ORIGINAL_ID = (
    OWN_HEADER,
    RECEIPT_HEADER,
    "Message-ID",
    "X-Microsoft-Original-Message-ID",
    "X-Google-Original-Message-ID",
)
_OTHERS = ("To", "Cc", "In-Reply-To", "References", "Auto-Submitted", "X-Auto-Response-Suppress")
_HEADERS = tuple(dict.fromkeys([*IDENTIFYING, *_ORIGINAL_ID, *_OTHERS]))


@dataclass(frozen=True)
class SentMail:
    fetched: Fetched
    message_id: str  # the one that we gave it, if it is ours and that has survived anywhere
    filed_as: str  # its Message-ID here
    sender: str
    recipients: list[str]
    in_reply_to: str
    references: list[str]
    subject: str
    automatic: bool
    ours: bool

    @classmethod
    def read(cls, fetched: Fetched) -> "SentMail":
        headers = read_headers(fetched.raw)
        filed_as = next(iter(message_ids(headers, "Message-ID")), "")
        given = _ids_given(headers)
        own_id = next(filter(case_of_reply, given), "")
        # A provider may leave no trace of our id. An out-of-office notice suppresses more, or nothing.
        marked = value_of(headers, "X-Auto-Response-Suppress") == "oof, autoreply"
        references = message_ids(headers, "References") + message_ids(headers, "In-Reply-To")
        receipt = any(is_receipt(id_) and id_ not in message_ids(headers, "In-Reply-To") for id_ in given)
        return cls(
            fetched=fetched,
            message_id=own_id or filed_as or header_key(fetched.raw),
            filed_as=filed_as,
            sender=next((address for _, address in addresses(headers, "From")), ""),
            recipients=recipients_of(headers),
            in_reply_to=next(iter(message_ids(headers, "In-Reply-To")), ""),
            references=[reference for reference in references if reference != own_id],
            subject=decode_words(headers.get("Subject", "")),
            automatic=receipt or not headers.get("Auto-Submitted", "no").strip().lower().startswith("no"),
            ours=bool(own_id) or (marked and not receipt and value_of(headers, "Auto-Submitted") == "auto-replied"),
        )

    @property
    def at(self) -> datetime:
        return datetime.fromtimestamp((self.fetched.arrived_at or now()).timestamp(), UTC)

    @property
    def links(self) -> list[str]:
        """Only to its recipients: a mail that was forwarded to someone else has not been answered."""
        references = [*reversed(self.references[-30:]), subject_reference(self.subject)]
        return [link(address, reference) for address in self.recipients[:50] for reference in references]


def read_sent(inbox: Inbox, uids: list[int]) -> Iterator[SentMail]:
    return map(SentMail.read, inbox.headers(uids, _HEADERS))


def recipients_of(headers: Message) -> list[str]:
    return [address for name in ("To", "Cc") for _, address in addresses(headers, name)]


def _ids_given(headers: Message) -> list[str]:
    """Those that we may have given it."""
    ids = [found for name in _ORIGINAL_ID for found in message_ids(headers, name)]
    # Our replies end their References with their own id. In anyone else's, the last is the mail that they answer.
    references, parents = message_ids(headers, "References"), message_ids(headers, "In-Reply-To")
    if references and parents and parents[0] in references[:-1] and parents[0] != references[-1]:
        ids.append(references[-1])
    return ids
