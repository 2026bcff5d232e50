"""Outlook's winmail.dat (MS-OXTNEF): its body and the files inside. The Python libraries are LGPL."""

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from compressed_rtf import decompress
from striprtf.striprtf import rtf_to_text

from mail.reading.charsets import decode_bytes
from mail.reading.html_text import html_to_text
from mail.reading.mime import MAX_PARTS, PastLimit

SIGNATURE = b"\x78\x9f\x3e\x22"

_MAX_RTF = 1024 * 1024
_MAX_VALUES = 20_000
_BODY, _TITLE, _NEW_FILE, _MAIL_PROPERTIES, _FILE_PROPERTIES, _CODE_PAGE = (
    0x800C,
    0x8010,
    0x9002,
    0x9003,
    0x9005,
    0x9007,
)
_FILE_DATA = 0x800F
_PLAIN, _RTF, _HTML, _LONG_NAME = 0x1000, 0x1009, 0x1013, 0x3707
_UNICODE = 0x1F
_COUNTED = (0x0D, 0x1E, _UNICODE, 0x102)
_WIDTHS = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}


@dataclass
class Winmail:
    text: str = ""
    files: list[str] = field(default_factory=list)
    contents: dict[int, bytes] = field(default_factory=dict)  # by their place in `files`


def read_tnef(data: bytes) -> Winmail:
    """Raises on damaged data."""
    found, charset = Winmail(), ""
    bodies: dict[int, bytes] = {}
    for attribute, value in _attributes(data):
        if attribute == _CODE_PAGE:
            charset = f"cp{int.from_bytes(value[:4], 'little')}"
        elif attribute == _BODY:
            bodies[_PLAIN] = value
        elif attribute == _MAIL_PROPERTIES:
            bodies |= dict(_properties(value))
        elif attribute == _NEW_FILE:
            found.files.append("unnamed")
        elif attribute == _FILE_DATA:
            found.contents[len(found.files) - 1] = value
        elif attribute in (_TITLE, _FILE_PROPERTIES) and found.files:
            name = value if attribute == _TITLE else dict(_properties(value)).get(_LONG_NAME, b"")
            found.files[-1] = decode_bytes(name[:1000], charset).strip("\0") or found.files[-1]
    if _PLAIN in bodies:
        found.text = decode_bytes(bodies[_PLAIN], charset).strip("\0")
    elif _HTML in bodies:
        found.text = html_to_text(decode_bytes(bodies[_HTML], charset))
    elif _RTF in bodies:
        if len(bodies[_RTF]) > _MAX_RTF:
            raise PastLimit("Its rich text is too long.")
        found.text = read_rtf(decompress(bodies[_RTF]))
    return found


def read_rtf(data: bytes) -> str:
    if len(data) > _MAX_RTF:
        raise PastLimit("Its rich text is too long.")
    return str(rtf_to_text(data.decode("latin-1"), errors="replace"))


def _attributes(data: bytes) -> Iterator[tuple[int, bytes]]:
    position = len(SIGNATURE) + 2
    for _ in range(20 * MAX_PARTS):
        if position + 11 > len(data):
            return
        attribute, _type, size = struct.unpack_from("<HHI", data, position + 1)
        position += 9
        if position + size > len(data):
            raise ValueError("cut short")
        yield attribute, data[position : position + size]
        position += size + 2
    raise PastLimit("Its winmail.dat has too many parts.")


def _properties(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The MAPI properties that are text or bytes. Wide strings come out as UTF-8."""
    position = values = 0

    def take(size: int) -> bytes:
        nonlocal position
        if position + size > len(data):
            raise ValueError("cut short")
        start, position = position, position + size + -size % 4
        return data[start : start + size]

    def number() -> int:
        return int.from_bytes(take(4), "little")

    for _ in range(number()):
        kind, name = struct.unpack("<HH", take(4))
        if name >= 0x8000:  # a named property: a GUID, then a number or a string
            take(16)
            take(number() if number() else 4)
        several, kind = kind & 0x1000, kind & ~0x1000
        count = number() if several or kind in _COUNTED else 1
        if (values := values + count + 1) > _MAX_VALUES:
            raise PastLimit("Its winmail.dat has too many parts.")
        for _ in range(count):
            if kind in _COUNTED:
                value = take(number())
                yield name, value.decode("utf-16-le", "replace").encode() if kind == _UNICODE else value
            else:
                take(_WIDTHS.get(kind, 4))
