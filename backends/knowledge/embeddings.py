"""Passages' embeddings, kept by content in the user's cache so that every home and index shares them."""

import hashlib
import sqlite3
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from backends.encoders import inference as encoders
from backends.knowledge.database import connect

MODEL = encoders.EMBEDDER
STORED_AS = np.float16
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);"


def _path() -> Path:
    return platformdirs.user_cache_path("support-triage") / "embeddings.sqlite"


class Embeddings:
    """The cache only saves time, so a full or read-only one is passed over."""

    def __init__(self) -> None:
        self._unsaved: dict[bytes, bytes] = {}

    def of(self, texts: list[str]) -> list[bytes]:
        keys = [hashlib.sha256(f"{MODEL}\n{text}".encode()).digest() for text in texts]
        known: dict[bytes, bytes] = {}
        with suppress(sqlite3.Error, OSError), connect(_path(), _SCHEMA) as cache:
            for key in keys:
                known.update(cache.execute("SELECT key, vector FROM vectors WHERE key = ?", (key,)))
        for key, text in zip(keys, texts, strict=True):
            if key not in known:
                if key not in self._unsaved:
                    self._unsaved[key] = encoders.embed([text], MODEL)[0].astype(STORED_AS).tobytes()
                known[key] = self._unsaved[key]
                if len(self._unsaved) >= 64:  # so that a long manual does not start again after a kill
                    self.save()
        return [known[key] for key in keys]

    def save(self) -> None:
        if self._unsaved:
            with suppress(sqlite3.Error, OSError), connect(_path(), _SCHEMA) as cache, cache:
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", self._unsaved.items())
        self._unsaved = {}
