"""A reply as the bytes that go to the mail server."""

import re
import secrets
from dataclasses import dataclass, field
from email import policy
from email.headerregistry import Address
from email.message import EmailMessage
from email.utils import formatdate

from basics.text import clean, one_line
from cases.model import Case
from mail.domains import ascii_domain
from mail.reading.notices import untagged

# Without refold_source="none", long ids in References become encoded words, which breaks threading.
_POLICY = policy.SMTP.clone(cte_type="7bit", refold_source="none")
_MAX_REFERENCES = 20
_NOT_ASCII = "The mail server cannot deliver to a non-ASCII address."

OWN_HEADER = "X-Triage-Reply"  # repeats the Message-ID, which some providers replace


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


def case_of_reply(message_id: str) -> str | None:
    """Our Message-IDs name their case, so a bounce or a copy in Sent leads straight back to it."""
    found = re.match(r"<triage\.([0-9a-f]+)\.[0-9a-f]{16}@", message_id)
    return found and found.group(1)


def compose_reply(
    case: Case, text: str, *, address: str, name: str, automatic: bool, to_all: bool = False, ascii_copies: bool = False
) -> Outgoing:
    parent = case.mail
    sender = _with_ascii_domain(address)
    recipients = [_with_ascii_domain(to) for to in [parent.reply_to, *(parent.copies if to_all else [])]]
    left_out = {copy: _NOT_ASCII for copy in recipients[1:] if ascii_copies and not copy.isascii()}
    recipients = [to for to in recipients if to not in left_out]
    message = EmailMessage(_POLICY.clone(utf8=not "".join([sender, *recipients]).isascii()))
    local, _, domain = sender.rpartition("@")
    message_id = f"<triage.{case.id}.{secrets.token_hex(8)}@{domain}>"
    message["From"] = Address(_as_header_text(name), local, domain)
    message.set_raw("To", recipients[0])
    if recipients[1:]:
        message.set_raw("Cc", ",\r\n ".join(recipients[1:]))
    message["Subject"] = _subject(parent.subject)
    message["Date"] = formatdate(localtime=True)
    message.set_raw("Message-ID", message_id)
    message.set_raw(OWN_HEADER, message_id)
    # RFC 5322, 3.6.4. A long chain keeps its root and its newest links.
    references = [*parent.references, *filter(None, [parent.message_id])]
    if parent.message_id:
        message.set_raw("In-Reply-To", parent.message_id)
    # Our own id comes last, so that an answer names it even where a relay has replaced the Message-ID.
    message.set_raw("References", "\r\n ".join([*references[:1], *references[1:][-_MAX_REFERENCES:], message_id]))
    if automatic:
        message["Auto-Submitted"] = "auto-replied"  # RFC 3834, section 5
        message["X-Auto-Response-Suppress"] = "OOF, AutoReply"  # "All" would silence bounces too
    message.set_content(clean(text))
    return Outgoing(sender, recipients, message_id, message.as_bytes(), Receipt(left_out))


def _as_header_text(text: str) -> str:
    # The email package decodes encoded words on assignment, so one left in the text could smuggle in a line break.
    return one_line(text).replace("=?", "= ?")[:500]


def _subject(original: str) -> str:
    subject = _as_header_text(untagged(original)) or "Your message"
    return subject if re.match(r"re\s*:", subject, re.IGNORECASE) else f"Re: {subject}"


def _with_ascii_domain(address: str) -> str:
    local, at, domain = address.rpartition("@")
    return f"{local}{at}{ascii_domain(domain)}"
