"""The syntax of a header block: its fields, their parameters and their encoded words. Tolerant, and linear in time."""

import binascii
import re
from itertools import groupby
from urllib.parse import unquote_to_bytes

from basics.text import one_line
from mail.reading.charsets import decode_bytes

MAX_HEADER_BYTES = 1024 * 1024
MAX_FIELDS = 5000

_LEAD = re.compile(rb"(?:\xef\xbb\xbf)?[\r\n]{0,20}(?:>?From (?! *:)[^\n]{0,1000}\n)?")
_FIELD = re.compile(rb"([!-9;-~]{1,100}+)[ \t]{0,20}:([^\n]*+(?:\n[ \t][^\n]*+)*+)\n?")
_BLANK = re.compile(rb"\r{0,2}\n")
# A fold that lost its indent: a parameter, or stray lines with more of the header after them.
_STRAY = re.compile(
    rb"(?:boundary|charset|(?:file)?name|format|type|report-type)[*\d]{0,4}=[^\n]*+\n?"
    rb"|(?:(?!--)[^\r\n][^\n]{0,2000}+\n){1,20}?"
    rb"(?=(?:content-[\w-]{1,40}|x-[\w-]{1,60}|subject|from|to|cc|date|message-id|mime-version|received|reply-to):)",
    re.IGNORECASE,
)
_WORD = re.compile(r"=\?([^?\s]{0,60})\?([bq])\?([^?]*+(?:\?(?!=)[^?]*+){0,3})(?:\?=|\Z)", re.IGNORECASE)
_PARAMETER = re.compile(
    r'(?<![\w*-])([\w-]{1,40})(?:\*(\d{1,3}))?(\*)?\s{0,9}=\s{0,9}(?:"((?:[^"\\]|\\.)*+)"?|([^;]*+))'
)
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))

Fields = list[tuple[str, bytes]]


def header_start(raw: bytes) -> int:
    """Past a byte order mark and an mbox `From ` line."""
    lead = _LEAD.match(raw)
    return lead.end() if lead else 0


def with_line_feeds(raw: bytes) -> bytes:
    """Old Mac programs end lines with CR alone."""
    return raw if b"\n" in raw[:10_000].rstrip() else raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


def split_fields(raw: bytes, start: int, end: int) -> tuple[Fields, int]:
    """The unfolded fields, and where the body starts."""
    fields: Fields = []
    end = min(end, start + MAX_HEADER_BYTES)
    for _ in range(MAX_FIELDS):
        if blank := _BLANK.match(raw, start, end):
            return fields, blank.end()
        if found := _FIELD.match(raw, start, end):
            fields.append((found[1].decode(), found[2].translate(None, b"\r\n").strip()))
        elif fields and (found := _STRAY.match(raw, start, end)):
            fields[-1] = (fields[-1][0], fields[-1][1] + b" " + b" ".join(found[0].split()))
        else:
            break
        start = found.end()
    return fields, start


def decode_base64(data: bytes) -> bytes:
    """Also without padding, or with padding in the middle, where a program encoded piece by piece."""
    pieces = re.finditer(rb"[^=]{2,}", data.translate(None, _NOT_BASE64))
    decoded = bytearray()
    for piece in pieces:
        letters = piece[0]
        decoded += binascii.a2b_base64((letters[:-1] if len(letters) % 4 == 1 else letters) + b"==")
    return bytes(decoded)


def decode_words(value: str) -> str:
    """RFC 2047, as one safe line."""
    pieces: list[tuple[str | None, bytes]] = []
    position = 0
    for word in _WORD.finditer(value):
        between = value[position : word.start()]
        if between.strip():
            pieces.append((None, between.encode(errors="replace")))
        data = word[3].encode(errors="replace")
        data = decode_base64(data) if word[2] in "bB" else binascii.a2b_qp(data, header=True)
        pieces.append((word[1].partition("*")[0].lower(), data))
        position = word.end()
    pieces.append((None, value[position:].encode(errors="ignore")))
    # Neighbours are joined first, because clients split words in the middle of a character.
    runs = groupby(pieces, key=lambda piece: piece[0])
    return one_line("".join(decode_bytes(b"".join(data for _, data in run), charset) for charset, run in runs))


def parameters(value: str) -> dict[str, str]:
    """A Content-Type's or Content-Disposition's parameters, with RFC 2231's pieces joined and decoded."""
    plain: dict[str, str] = {}
    extended: dict[str, dict[int, tuple[bool, str]]] = {}
    for found in _PARAMETER.finditer(value[:8000]):
        name = found[1].lower()
        text = found[5].strip() if found[4] is None else re.sub(r'\\(["\\])', r"\1", found[4])
        if found[2] or found[3]:
            extended.setdefault(name, {})[int(found[2] or 0)] = (bool(found[3]), text)
        else:
            plain.setdefault(name, text)
    for name, pieces in extended.items():
        charset, data = "", b""
        for index, (_, (encoded, text)) in enumerate(sorted(pieces.items())):
            if encoded and not index and text.count("'") >= 2:
                charset, _language, text = text.split("'", 2)
            literal = text.encode(errors="replace")
            data += unquote_to_bytes(literal) if encoded else literal
        plain[name] = decode_bytes(data, charset)
    return plain
