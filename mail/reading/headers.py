"""What a mail's headers say, read without touching its body. No input makes these functions raise."""

import hashlib
import re
from email.message import Message

from basics.text import one_line
from mail.reading.charsets import decode_bytes
from mail.reading.fields import (
    MAX_HEADER_BYTES,
    Fields,
    decode_words,
    header_start,
    parameters,
    split_fields,
    with_line_feeds,
)

__all__ = [
    "IDENTIFYING",
    "addresses",
    "as_headers",
    "decode_words",
    "header_key",
    "is_address",
    "is_cut_short",
    "mail_key",
    "message_ids",
    "read_headers",
    "value_of",
]

IDENTIFYING = ("Message-ID", "From", "Reply-To", "Date", "Subject")
MESSAGE_ID = re.compile(r"<[!-;=?-~]{1,900}+>")

_BARE_ID = re.compile(r"[!-;=?A-~]{1,600}@[!-;=?A-~]{1,255}")
_ADDRESS = re.compile(r"[^\s@<>(),;:\"\\\[\]]{1,64}@[\w-]{1,63}(\.[\w-]{1,63}){0,10}")
_TOKEN = re.compile(
    r'"(?:[^"\\]|\\.){0,500}+"|\((?:[^()]|\([^()]*+\))*+\)|<[^<>]*+>|=\?[^?\s]{1,60}\?\w\?[^?@<]*+\?=|[^\s"(<,;:]++|\S'
)
_MAX_ADDRESS_TEXT = 60_000
_MAX_GUESSED_FIELDS = 10


def read_headers(raw: bytes) -> Message:
    return as_headers(_fields(raw))


def _fields(raw: bytes) -> Fields:
    head = with_line_feeds(raw[:MAX_HEADER_BYTES])
    return split_fields(head, header_start(head), len(head))[0]


def as_headers(fields: Fields) -> Message:
    """Each field is decoded by itself, since each server on the way may have written another charset."""
    content_type = next((value for name, value in fields if name.lower() == "content-type"), b"")
    charset = parameters(content_type.decode("latin-1")).get("charset", "")
    charset = "" if re.match("(?i)utf-?(7|16|32)", charset) else charset
    headers, guesses = Message(), _MAX_GUESSED_FIELDS
    for name, value in fields:
        if value.isascii() and b"\x1b" not in value:
            headers[name] = value.decode()
        elif (guesses := guesses - 1) >= 0 or (name in IDENTIFYING and name not in headers):
            headers[name] = decode_bytes(value, charset).encode(errors="ignore").decode()
        else:
            headers[name] = value.decode(errors="replace")
    return headers


def value_of(headers: Message, name: str) -> str:
    """The first such field, in lower case and cut short, for rules to test."""
    return one_line(str(headers.get(name, ""))[:1000]).lower()


def is_address(text: str) -> bool:
    return bool(_ADDRESS.fullmatch(text))


def addresses(headers: Message, name: str) -> list[tuple[str, str]]:
    """(display name, address) for each usable address in the header."""
    value = _joined(headers, name)
    if len(value) > _MAX_ADDRESS_TEXT:  # at a comma, since half an address may be somebody else's
        value = value[:_MAX_ADDRESS_TEXT].rsplit(",", 1)[0]
    value = one_line(value)
    # Some programs encode the whole field, address and all.
    return _mailboxes(value) or _mailboxes(decode_words(value))


def is_cut_short(headers: Message, name: str) -> bool:
    """Whether `addresses` leaves some out."""
    return len(_joined(headers, name)) > _MAX_ADDRESS_TEXT


def _joined(headers: Message, name: str) -> str:
    return ",".join(map(str, headers.get_all(name, [])))


def _mailboxes(value: str) -> list[tuple[str, str]]:
    """The standard library's reader recurses on comments, and loses the address after an unquoted odd name."""
    found: list[tuple[str, str]] = []
    words: list[str] = []
    comment = surname = ""
    for token in [*_TOKEN.findall(value), ","]:
        if token.startswith("<") and len(token) > 1:
            display = " ".join(_unquoted(word) for word in words)
            found.append((f"{surname}, {display}" if surname and display else display, token[1:-1].rpartition(":")[2]))
            words, comment, surname = [], "", ""
        elif token in (",", ";"):
            bare = [word for word in words if "@" in word and not word.startswith('"')]
            bare = bare or [_unquoted(word) for word in words if "@" in word and len(words) == 1]
            found += [(comment, word) for word in bare]
            surname = "" if bare else " ".join(words)
            words, comment = [], ""
        elif token.startswith("("):
            comment = token[1:-1]
        elif token == ":":  # what came before is a group's name
            words = []
        else:
            words.append(token)
    tidied = ((display, address.strip(" '>").rstrip(".").lower()) for display, address in found)
    return [(decode_words(display[:1000]), address) for display, address in tidied if is_address(address)]


def _unquoted(word: str) -> str:
    return re.sub(r"\\(.)", r"\1", word[1:-1]) if word.startswith('"') else word


def message_ids(headers: Message, name: str) -> list[str]:
    """Only ids that are safe to copy into a reply's headers."""
    value = str(headers.get(name, ""))
    if found := MESSAGE_ID.findall(value):
        return found
    value = decode_words(value[:20_000])  # some programs encode long ids, fold them, or leave the brackets out
    return MESSAGE_ID.findall(value.replace(" ", "")) or ([f"<{value}>"] if _BARE_ID.fullmatch(value) else [])


def header_key(raw: bytes) -> str:
    """Recognises a mail from its headers alone, leaving out those that each delivery adds."""
    # From the bytes, so that the key is the same when a server hands over only the identifying fields.
    first = {name.lower(): value for name, value in reversed(_fields(raw))}
    values = [one_line(first.get(name.lower(), b"").decode(errors="backslashreplace")) for name in IDENTIFYING]
    return hashlib.sha256(repr(values).encode()).hexdigest()[:24]


def mail_key(raw: bytes) -> str:
    """The same for every delivery of one mail. Message-ID alone will not do: it can be missing or reused."""
    raw = with_line_feeds(raw)
    digest = hashlib.sha256(header_key(raw).encode())
    digest.update(raw[split_fields(raw, header_start(raw), len(raw))[1] :].replace(b"\r", b"").rstrip())
    return digest.hexdigest()[:32]
