"""Bytes of no declared encoding, as text."""

import re
from collections.abc import Sequence

# Names, cells and settings have too few accents to tell one code page from another, and this one is far the likeliest.
_USUAL = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def decode(data: bytes, among: Sequence[str] | None = None) -> str:
    import chardet  # slow to load, and many commands read no file

    # Without the DOS, Mac and mainframe code pages, which a single accent is otherwise taken for.
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(
        data, encoding_era=era, include_encodings=among, prefer_superset=True, max_bytes=len(data) + 1
    )
    return data.decode(found["encoding"] or "utf-8", "replace")


def decode_text_file(data: bytes, among: Sequence[str] | None = _USUAL) -> str:
    """With line feeds, whatever ended its lines."""
    return re.sub(r"\r\r\n|\r\n?", "\n", decode(data, among))
