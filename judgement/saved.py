"""Trained arrays as bytes, and in the user's cache folder."""

import io
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from zipfile import BadZipFile

import numpy as np
import platformdirs
from filelock import FileLock

Arrays = dict[str, Any]


def packed(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def unpacked(data: bytes) -> Arrays:
    """Empty when it is damaged: it can always be trained again."""
    with suppress(BadZipFile, EOFError, TypeError, ValueError), np.load(io.BytesIO(data), allow_pickle=False) as saved:
        return dict(saved)
    return {}


def trained_once(kind: str, recipe: str, train: Callable[[], Arrays]) -> Arrays:
    """`recipe` must change with all that the arrays depend on. One process trains, and the others wait for it."""
    path = platformdirs.user_cache_path("support-triage") / kind / f"{recipe}.npz"

    def read() -> Arrays:
        with suppress(OSError):
            return unpacked(path.read_bytes())
        return {}

    if arrays := read():
        return arrays
    with suppress(OSError):  # a read-only cache costs time, and nothing else
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not (arrays := read()):
                arrays = train()
                path.with_suffix(".part").write_bytes(packed(arrays))
                path.with_suffix(".part").replace(path)
    return arrays or train()
