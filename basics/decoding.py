"""Bytes of no declared encoding, as text."""

import re
from collections.abc import Sequence

# Names, cells and settings have too few accents to tell these from Windows-1252, which is far likelier.
_LIKE_WESTERN = ("cp1250", "cp1254", "cp1257", "cp1258", "iso8859-2", "iso8859-9", "iso8859-13")


def decode(data: bytes, never: Sequence[str] = ()) -> str:
    import chardet  # slow to load, and many commands read no file

    # Without the DOS, Mac and mainframe code pages, which a single accent is otherwise taken for.
    era = chardet.EncodingEra.MODERN_WEB
    found = chardet.detect(
        data, encoding_era=era, exclude_encodings=never or None, prefer_superset=True, max_bytes=len(data) + 1
    )
    return data.decode(found["encoding"] or "utf-8", "replace")


def decode_text_file(data: bytes, never: Sequence[str] = _LIKE_WESTERN) -> str:
    """With line feeds, whatever ended its lines."""
    return re.sub(r"\r\r\n|\r\n?", "\n", decode(data, never))
