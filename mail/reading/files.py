"""Mail files on disk: one message, or an mbox of many."""

import codecs
import re
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

from basics.decoding import decode
from cases.errors import TriageError

# A body line may start with "From " too, so a separator must have its sender and its time.
_SEPARATOR = re.compile(rb"From \S{0,300} {1,9}.{0,40}\d:\d\d")
_FIELD = re.compile(rb"[!-9;-~]{1,100}:")
_ESCAPED = re.compile(rb">++From ")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an Outlook .msg or Office file",
    b"!BDN": "an Outlook .pst archive",
    b"PK\x03\x04": "a zip archive",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF-": "a PDF",
}


def read_mail_file(path: Path) -> Iterator[bytes]:
    """Each message in the file. An mbox is read a message at a time, so it may be of any size."""
    return (raw for _, raw in locate_mail(path))


def locate_mail(path: Path, start: int = 0, most: int = -1) -> Iterator[tuple[int, bytes]]:
    """Each message from `start` on, after the `start` that finds it again. One is cut off at `most` bytes."""
    try:
        with path.open("rb") as file:
            yield from _messages(path, file, start, most)
    except OSError as error:
        raise TriageError(f"Cannot read {path}: {error.strerror}.") from None


def _messages(path: Path, file: BinaryIO, start: int, most: int) -> Iterator[tuple[int, bytes]]:
    first = file.readline(most)
    for magic, what in _OTHER_FORMATS.items():
        if first.startswith(magic):
            raise TriageError(f"{path} is {what}. Save the mail as .eml or mbox.")
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # as PowerShell's redirection saves it
        file = BytesIO(decode(first + file.read()).encode())
        first = file.readline(most)
    lines = iter(partial(file.readline, most), b"")
    position, first = len(first), first.removeprefix(codecs.BOM_UTF8)
    while not first.strip():
        if not (first := next(lines, b"")):
            raise TriageError(f"{path} is empty.")
        position += len(first)
    if first.startswith(b"From ") and not first[5:].lstrip().startswith(b":"):
        yield from _mbox(lines, file.seek(start) if start else position, most)
    else:
        yield 0, first + file.read(max(most - len(first), 0) if most > 0 else -1)


def _mbox(lines: Iterator[bytes], position: int, most: int) -> Iterator[tuple[int, bytes]]:
    start, message, separator = position, bytearray(), b""
    for line in lines:
        if separator and _FIELD.match(line):
            yield start, bytes(message)
            start = position
            message.clear()
        else:
            message += separator
        position += len(line)
        separator = b""
        if _SEPARATOR.match(line) or (line.rstrip() in (b"From", b"From -") and line.startswith(b"From ")):
            separator = line
        else:
            message += line[1:] if _ESCAPED.match(line) else line
        if 0 < most < len(message):
            del message[most:]
    yield start, bytes(message + separator)
