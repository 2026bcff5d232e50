"""Bytes to text, whether their charset is declared rightly, wrongly or not at all."""

import codecs
import re
from contextlib import suppress

from basics.decoding import decode

_SAMPLE = 20_000
# Clients name a charset and then write its vendor's superset.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "tis-620": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
}
_ALIASES = {
    "sjis": "cp932",
    "windows-31j": "cp932",
    "cp-850": "cp850",
    "unicode-1-1-utf-7": "utf-7",
    "iso-8859-8-i": "iso8859-8",
    "iso-8859-8-e": "iso8859-8",
    "iso-8859-6-i": "iso8859-6",
    "mac-roman": "mac-roman",
    "gb_2312-80": "gb18030",
    "cp50220": "iso2022_jp",
    "cp50221": "iso2022_jp",
}
# Python has codecs that are no charsets, such as punycode, whose time is quadratic.
_CHARSET = re.compile(r"utf-(7|8|16|32)|iso|cp\d|gb|big5|euc|shift|koi8|mac|tis|hz|johab|kz|ptcp")
_HIGH = bytes(range(128, 256))
_HIGH_RUN = re.compile(rb"[\x80-\xff]{4}")
_NOT_WESTERN = re.compile(r"[^\W\d][³¹¿¾¼¥£][^\W\d]|[a-z][¹³]|[øìè][a-zíá]{0,3}[ýíù]")


def decode_bytes(data: bytes, charset: str | None = None) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return decode(data)
    codec = _codec(charset or "")
    if codec.startswith(("utf-16", "utf-32")) and b"\0" not in data and data.isascii() and b" " in data:
        codec = ""
    if b"\x1b$B" in data or b"\x1b$@" in data:
        codec = codec if codec.startswith("iso2022") else "iso2022_jp_ext"
        if data.isascii():
            return _japanese(data, codec)
    if codec.startswith(("utf-16", "utf-32")) or (codec.startswith(("utf-7", "hz", "iso2022")) and data.isascii()):
        return data.decode(codec, "replace")
    # Text in another charset is almost never valid UTF-8 by chance, so this outranks the label.
    with suppress(UnicodeError):
        return data.decode("utf-8-sig")
    if codec and codec != "utf-8" and not (codec == "cp1252" and _mostly_high(data)):
        text = data.decode(codec, "replace")
        if text.count("\ufffd") * 10 <= _high(data) + 9 * (codec == "cp1252"):
            return text
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd")
    if len(text) - len(text.encode("ascii", "ignore")) - damaged >= 2 * damaged:
        return text  # UTF-8 with a few stray bytes
    return _guessed(data)


def _codec(label: str) -> str:
    label = re.sub(r"^(3d|charset=|x-)+", "", label[:60].strip("\"' \t;").lower()).strip("\"'")
    label = _ALIASES.get(label) or re.sub(r"^(windows|win|cp|ansi)[-_]?(?=\d)", "cp", label)
    try:
        name = codecs.lookup(label).name
    except (LookupError, ValueError):
        return ""
    return _SUPERSETS.get(name, name) if _CHARSET.match(name) else ""


def _japanese(data: bytes, codec: str) -> str:
    with suppress(UnicodeError, RuntimeError):
        return data.decode(codec)
    # Outlook adds NEC's signs, such as circled digits, which only the 2004 edition has.
    with suppress(UnicodeError, RuntimeError):
        return data.replace(b"\x1b$B", b"\x1b$(Q").decode("iso2022_jp_2004")
    return data.decode("iso2022_jp_ext", "replace")


def _high(data: bytes) -> int:
    return len(data) - len(data.translate(None, _HIGH))


def _mostly_high(data: bytes) -> bool:
    """Western text has an accent here and there; other scripts have whole words of high bytes."""
    runs = _HIGH_RUN.findall(data[:_SAMPLE])
    return sum(len(set(run)) > 2 for run in runs) * 12 > _high(data[:_SAMPLE])


def _guessed(data: bytes) -> str:
    sample = b"\n".join(line for line in data[: 50 * _SAMPLE].split(b"\n") if not line.isascii())[:_SAMPLE]
    if _mostly_high(sample) or _high(sample) * 3 >= len(sample):
        return decode(data)
    # A name or a subject with an accent or two is too little for a detector, and Western is by far the likeliest.
    return data.decode("cp1250" if _NOT_WESTERN.search(sample.decode("cp1252", "replace")) else "cp1252", "replace")
