"""Passages' embeddings, kept by content in the user's cache so that every home and index shares them."""

import hashlib
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from backends.encoders import inference as encoders
from backends.knowledge.database import connect

MODEL = encoders.EMBEDDER
STORED_AS = np.float16
MULTILINGUAL_TOKENS = 128  # it was trained on no more
_SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB NOT NULL);"


def _path() -> Path:
    return platformdirs.user_cache_path("support-triage") / "embeddings.sqlite"


def embedded(text: str, model: str = MODEL) -> bytes:
    vectors = encoders.embed([text], model, MULTILINGUAL_TOKENS) if model != MODEL else encoders.embed([text], model)
    return bytes(vectors[0].astype(STORED_AS).tobytes())


def unpacked(vectors: Sequence[bytes]) -> encoders.Vectors:
    return np.frombuffer(b"".join(vectors), STORED_AS).reshape(len(vectors), -1).astype(np.float32)


class Embeddings:
    """The cache only saves time, so a full or read-only one is passed over."""

    def __init__(self, model: str = MODEL) -> None:
        self._model = model
        self._unsaved: dict[bytes, bytes] = {}

    def cached(self, texts: Iterable[str]) -> dict[str, bytes]:
        known = {}
        with suppress(sqlite3.Error, OSError), connect(_path(), _SCHEMA) as cache:
            for text in texts:
                for (vector,) in cache.execute("SELECT vector FROM vectors WHERE key = ?", (self._key(text),)):
                    known[text] = vector
        return known

    def of(self, texts: list[str]) -> list[bytes]:
        known = self.cached(texts)
        for text in texts:
            if text not in known:
                if (key := self._key(text)) not in self._unsaved:
                    self._unsaved[key] = embedded(text, self._model)
                known[text] = self._unsaved[key]
                if len(self._unsaved) >= 64:  # so that a long manual does not start again after a kill
                    self.save()
        return [known[text] for text in texts]

    def _key(self, text: str) -> bytes:
        return hashlib.sha256(f"{self._model}\n{text}".encode()).digest()

    def save(self) -> None:
        if self._unsaved:
            with suppress(sqlite3.Error, OSError), connect(_path(), _SCHEMA) as cache, cache:
                cache.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", self._unsaved.items())
        self._unsaved = {}
