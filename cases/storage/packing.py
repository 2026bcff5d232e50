"""Compression for what is kept long and read seldom: raw mail and closed cases."""

import zlib

_MARK = b"\x00z"


def pack(data: bytes) -> bytes:
    return _MARK + zlib.compress(data, 3)


def unpack(stored: bytes) -> bytes:
    return zlib.decompress(stored[len(_MARK) :]) if stored.startswith(_MARK) else stored
