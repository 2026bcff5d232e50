"""A reply as the bytes that go to the mail server."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from email import message_from_string, policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate

from basics.text import clean, one_line
from cases.model import Case, Upload
from mail.domains import ascii_domain
from mail.html_reply import as_html
from mail.reading.notices import untagged

# Without refold_source="none", long ids in References become encoded words, which breaks threading.
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")
_MAX_REFERENCES = 20
_NO_SUBJECT = "Your message"
_NOT_ASCII = "The mail server cannot deliver to a non-ASCII address."

OWN_HEADER = "X-Triage-Reply"  # repeats the Message-ID, which some providers replace
RECEIPT_HEADER = "X-Triage-Receipt"  # the same for a receipt, which nothing may take for a reply

Files = Sequence[tuple[Upload, bytes]]


@dataclass
class Receipt:
    """What the mail server said of a reply. The outbox fills in `refused` before its claim, and the rest after."""

    refused: dict[str, str] = field(default_factory=dict)  # a copy's address -> why
    known_as: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Outgoing:
    sender: str
    recipients: list[str]
    message_id: str
    raw: bytes
    receipt: Receipt = field(default_factory=Receipt, compare=False)
    without_files: bytes = b""  # small enough to be kept in the case


def case_of_reply(message_id: str) -> str | None:
    """Our Message-IDs name their case, so a bounce or a copy in Sent leads straight back to it."""
    found = re.match(r"<triage\.([0-9a-f]+)\.[0-9a-f]{16}(\.open)?@", message_id)
    return found and found.group(1)


def keeps_open(message_id: str) -> bool:
    """The id says so, since a store that was lost or restored may know the reply only from Sent."""
    return bool(case_of_reply(message_id)) and ".open@" in message_id


def is_receipt(message_id: str) -> bool:
    return message_id.startswith("<triage-receipt.")


def compose_reply(
    case: Case,
    text: str,
    *,
    address: str,
    name: str,
    automatic: bool,
    to_all: bool = False,
    ascii_copies: bool = False,
    files: Files = (),
    keep_open: bool = False,
    language: str = "en",
    no_subject: str = _NO_SUBJECT,
) -> Outgoing:
    sender = _with_ascii_domain(address)
    recipients = [_with_ascii_domain(to) for to in [case.mail.reply_to, *(case.copies if to_all else [])]]
    left_out = {copy: _NOT_ASCII for copy in recipients[1:] if ascii_copies and not copy.isascii()}
    recipients = [to for to in recipients if to not in left_out]
    message_id = _new_id("triage", case, sender, ".open" * keep_open)
    message = _answer(case, sender, name, recipients, message_id, no_subject)
    message.set_raw(OWN_HEADER, message_id)
    if automatic:
        message["Auto-Submitted"] = "auto-replied"  # RFC 3834, section 5
        message["X-Auto-Response-Suppress"] = "OOF, AutoReply"  # "All" would silence bounces too
    raw = _with_text(message, text, language)
    return Outgoing(sender, recipients, message_id, with_files(raw, files), Receipt(left_out), raw)


def compose_receipt(
    case: Case, text: str, *, address: str, name: str, language: str = "en", no_subject: str = _NO_SUBJECT
) -> Outgoing:
    sender, recipients = _with_ascii_domain(address), [_with_ascii_domain(case.mail.reply_to)]
    message_id = _new_id("triage-receipt", case, sender)
    message = _answer(case, sender, name, recipients, message_id, no_subject)
    message.set_raw(RECEIPT_HEADER, message_id)
    message["Auto-Submitted"] = "auto-replied"
    # More than a reply suppresses: that value is how one is known in Sent when a provider has dropped its id.
    message["X-Auto-Response-Suppress"] = "RN, NRN, OOF, AutoReply"
    return Outgoing(sender, recipients, message_id, _with_text(message, text, language))


def with_files(raw: bytes, files: Files) -> bytes:
    """`raw` is a reply of ours."""
    if not files:
        return raw
    message = message_from_string(raw.decode(), policy=_POLICY.clone(utf8=not raw.isascii()))
    for upload, data in files:
        kind, _, subtype = upload.content_type.partition("/")
        message.add_attachment(data, maintype=kind, subtype=subtype, filename=_as_header_text(upload.name))
    return message.as_bytes()


def _new_id(kind: str, case: Case, sender: str, mark: str = "") -> str:
    return f"<{kind}.{case.id}.{secrets.token_hex(8)}{mark}@{sender.rpartition('@')[2]}>"


def _answer(
    case: Case, sender: str, name: str, recipients: list[str], message_id: str, no_subject: str
) -> EmailMessage:
    parent = case.mail
    message = EmailMessage(_POLICY.clone(utf8=not "".join([sender, *recipients]).isascii()))
    local, _, domain = sender.rpartition("@")
    message["From"] = Address(_as_header_text(name), local, domain)
    message.set_raw("To", recipients[0])
    if recipients[1:]:
        message.set_raw("Cc", ",\r\n ".join(recipients[1:]))
    message["Subject"] = _subject(parent.subject, no_subject)
    message["Date"] = formatdate(localtime=True)
    message.set_raw("Message-ID", message_id)
    # RFC 5322, 3.6.4. A long chain keeps its root and its newest links.
    references = [*parent.references, *filter(None, [parent.message_id])]
    if parent.message_id:
        message.set_raw("In-Reply-To", parent.message_id)
    # Our own id comes last, so that an answer names it even where a relay has replaced the Message-ID.
    message.set_raw("References", "\r\n ".join([*references[:1], *references[1:][-_MAX_REFERENCES:], message_id]))
    return message


def _with_text(message: EmailMessage, text: str, language: str) -> bytes:
    message.set_content(text := clean(text))
    message.add_alternative(as_html(text, language), subtype="html")
    return message.as_bytes()


def _as_header_text(text: str) -> str:
    # The email package decodes encoded words on assignment, so one left in the text could smuggle in a line break.
    return one_line(text).replace("=?", "= ?")[:500]


def _subject(original: str, instead: str) -> str:
    subject = _as_header_text(untagged(original)) or _as_header_text(instead)
    return subject if re.match(r"re\s*:", subject, re.IGNORECASE) else f"Re: {subject}"


def _with_ascii_domain(address: str) -> str:
    local, at, domain = address.rpartition("@")
    return f"{local}{at}{ascii_domain(domain)}"
