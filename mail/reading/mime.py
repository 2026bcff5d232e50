"""A mail's tree of parts. The standard library's parser has no limits, and copies every line at every level."""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message

from mail.reading.fields import (
    MAX_FIELDS,
    MAX_HEADER_BYTES,
    decode_base64,
    decode_words,
    header_start,
    parameters,
    split_fields,
    with_line_feeds,
)
from mail.reading.headers import as_headers, value_of

MAX_DEPTH = 50
MAX_PARTS = 1000
MESSAGE_TYPES = ("message/rfc822", "message/global", "message/news")

_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+")
_LIKELY_BOUNDARY = re.compile(rb"^--([!-~][ -~]{0,200}?)[ \t\r]{0,9}\ncontent-", re.IGNORECASE | re.MULTILINE)
_BASE64_LINES = re.compile(rb"\s*+(?:[A-Za-z0-9+/=]++[ \t]*+(?:[\r\n]++|\Z))++")


class PastLimit(Exception):
    """Its text says which limit, in words for a reviewer."""


@dataclass
class Part:
    headers: Message
    type: str
    parameters: dict[str, str]
    content: memoryview  # still in its transfer encoding
    children: list["Part"] = field(default_factory=list)

    @property
    def is_attached(self) -> bool:
        return value_of(self.headers, "Content-Disposition").startswith("attachment")

    @property
    def name(self) -> str:
        disposition = parameters(str(self.headers.get("Content-Disposition", "")))
        return decode_words(disposition.get("filename") or self.parameters.get("name", ""))[:255]

    @property
    def encoding(self) -> str:
        return value_of(self.headers, "Content-Transfer-Encoding")

    def data(self, most: int | None = None) -> bytes:
        """The content, decoded; with `most`, from only so many of its bytes."""
        data = bytes(self.content[:most])
        if "base64" in self.encoding:
            lines = _BASE64_LINES.match(data)
            if lines and (lines.end() > 40 or lines.end() == len(data)):
                # A list server may have added its footer in the clear; other noise is skipped.
                footer = data[lines.end() :].lstrip().startswith((b"--", b"__"))
                return decode_base64(lines[0] if footer else data)
            return data if data[:200].strip().count(b" ") > 2 else decode_base64(data)
        if "quoted" in self.encoding:
            return binascii.a2b_qp(re.sub(rb"=[ \t]++(?=\r?\n)", b"=", data))
        return uudecode(data) if "uu" in self.encoding else data

    def walk(self, *, into_messages: bool = True) -> Iterator["Part"]:
        yield self
        if into_messages or self.type not in MESSAGE_TYPES:
            for child in self.children:
                yield from child.walk(into_messages=into_messages)


def read_parts(raw: bytes) -> Part:
    raw = with_line_feeds(raw)
    return _Reader(len(raw)).part(raw, header_start(raw), len(raw), 0)


class _Reader:
    def __init__(self, size: int) -> None:
        self.parts = self.fields = 0
        self.decodable = 2 * size  # encoded mails inside one another would otherwise be copied at every level

    def part(self, raw: bytes, start: int, end: int, depth: int, default: str = "text/plain") -> Part:
        self.parts += depth > 0
        if depth > MAX_DEPTH:
            raise PastLimit(f"Its parts are nested more than {MAX_DEPTH} deep.")
        if self.parts > MAX_PARTS:
            raise PastLimit(f"It has more than {MAX_PARTS:,} parts.")
        fields, body = split_fields(raw, start, end)
        self.fields += len(fields)
        if len(fields) >= MAX_FIELDS or body - start >= MAX_HEADER_BYTES or self.fields > 10 * MAX_FIELDS:
            raise PastLimit("Its headers are too long.")
        headers = as_headers(fields)
        named = _TYPE.match(value_of(headers, "Content-Type").lstrip("\"'"))
        options = parameters(str(headers.get("Content-Type", "")))
        part = Part(headers, named[0] if named else default, options, memoryview(raw)[body:end])
        if part.type.startswith("multipart/"):
            inner = "message/rfc822" if part.type == "multipart/digest" else "text/plain"
            for span in _sections(raw, body, end, options.get("boundary", "")):
                part.children.append(self.part(raw, *span, depth + 1, inner))
            if not part.children:
                part.type = "text/plain"
        elif part.type in MESSAGE_TYPES:
            if "base64" in part.encoding or "quoted" in part.encoding:
                self.decodable -= end - body
                if self.decodable < 0:
                    raise PastLimit("It has too many encoded mails inside one another.")
                raw = part.data()
                body, end = 0, len(raw)
            body += header_start(raw[body : min(end, body + 2000)])
            part.children.append(self.part(raw, body, end, depth + 1))
        return part


def _sections(raw: bytes, start: int, end: int, boundary: str) -> Iterator[tuple[int, int]]:
    """By the declared boundary, or else by the one that the body itself shows."""
    marks = [boundary.strip(), *boundary.strip("'").split()[:1]] if boundary.strip() else []
    candidates = [mark.encode(errors="replace")[:250] for mark in marks]
    if shown := _LIKELY_BOUNDARY.search(raw, start, min(end, start + 10_000)):
        candidates.append(shown[1])
    for candidate in dict.fromkeys(candidates):
        delimiter = re.compile(b"\n--" + re.escape(candidate) + rb"(--)?[ \t\r]*+(?=\n|\Z)")
        opened = None
        for found in delimiter.finditer(raw, max(start - 1, 0), end):
            if opened is not None:
                yield opened, max(opened, found.start() - (raw[found.start() - 1] == 13))
            if found[1]:
                if opened is None:
                    break
                return
            opened = min(found.end() + 1, end)
        if opened is not None:
            yield opened, end
            return


def uudecode(data: bytes) -> bytes:
    decoded = bytearray()
    for line in data.splitlines():
        if not line.startswith((b"begin ", b"end")) and line:
            with suppress(binascii.Error):
                decoded += binascii.a2b_uu(line)
    return bytes(decoded) or data
