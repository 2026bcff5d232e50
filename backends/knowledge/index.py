"""The index of one folder: its articles' passages, vectors and words, kept in step with the files."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from backends.encoders.inference import Vectors
from backends.knowledge.blocks import Unreadable
from backends.knowledge.database import connect
from backends.knowledge.embeddings import MODEL, STORED_AS, Embeddings
from backends.knowledge.passages import Passage, cut
from backends.knowledge.reading import read

Progress = Callable[[int, int], None]

_VERSION = 5  # raise it when reading, cutting or the schema changes
_SAVE_SECONDS = 2
# Ids are never reused, so their count and their highest tell whether anything changed.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS articles (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, stamp TEXT, title TEXT, url TEXT, problem TEXT);
CREATE TABLE IF NOT EXISTS passages (
    article INTEGER, place INTEGER, heading TEXT, text TEXT, vector BLOB, PRIMARY KEY (article, place));
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(title, text, tokenize='porter unicode61 remove_diacritics 2');
"""


@dataclass
class Article:
    path: str
    title: str = ""
    url: str = ""
    passages: list[Passage] = field(default_factory=list)
    problem: str = ""


def load_article(folder: Path, path: str) -> Article:
    try:
        document = read(folder / path)
    except Unreadable as error:
        return Article(path, problem=str(error))
    return Article(path, document.title, document.url, cut(document.blocks))


class Index:
    def __init__(self, folder: Path, index_folder: Path) -> None:
        name = hashlib.sha256(os.fsencode(f"{_VERSION} {MODEL} {folder.absolute()}")).hexdigest()[:16]
        self._folder = folder
        self._path = index_folder / f"docs-{name}.sqlite"
        self._state: tuple[int, ...] = ()
        self._stamps: dict[str, str] = {}
        self._vectors: Vectors | None = None
        self._owners = np.zeros(0, np.int64)

    def open(self) -> AbstractContextManager[sqlite3.Connection]:
        return connect(self._path, _SCHEMA)

    def update(self, database: sqlite3.Connection, stamps: dict[str, str], progress: Progress | None) -> None:
        if not self.stale(database, stamps):
            return
        # One process does the work. The others wait here, and then find it done.
        with FileLock(f"{self._path}.lock"):
            stale = self.stale(database, stamps)
            embeddings, saved = Embeddings(), time.monotonic()
            batch: list[tuple[Article, list[bytes]]] = []
            for done, path in enumerate(stale, 1):
                article = load_article(self._folder, path) if path in stamps else Article(path)
                batch.append(
                    (article, embeddings.of([passage.searched(article.title) for passage in article.passages]))
                )
                if done == len(stale) or time.monotonic() - saved > _SAVE_SECONDS:
                    embeddings.save()
                    _store(database, batch, stamps)
                    batch, saved = [], time.monotonic()
                if progress:
                    progress(done, len(stale))

    def stale(self, database: sqlite3.Connection, stamps: dict[str, str]) -> list[str]:
        """The paths that were added, edited or deleted."""
        self._follow(database)
        if stamps == self._stamps:
            return []
        changed = [path for path, stamp in stamps.items() if self._stamps.get(path) != stamp]
        return changed + sorted(self._stamps.keys() - stamps.keys())

    def _follow(self, database: sqlite3.Connection) -> None:
        """Forgets what is held in memory if any process has changed the index."""
        state = (*database.execute("SELECT count(*), max(id), max(stamp) FROM articles").fetchone(),)
        if state != self._state:
            rows = database.execute("SELECT path, stamp FROM articles")
            self._stamps = {os.fsdecode(path): stamp for path, stamp in rows}
            self._state, self._vectors = state, None

    def vectors_of(self, rows: slice) -> Vectors:
        assert self._vectors is not None, "the rows come from `similarities`"
        return self._vectors[rows]

    def similarities(self, database: sqlite3.Connection, queries: Vectors) -> tuple[NDArray[np.int64], Vectors]:
        """Each passage's article, and its similarity to each query. Call it inside a transaction."""
        self._follow(database)
        if self._vectors is None:
            (count,) = database.execute("SELECT count(*) FROM passages").fetchone()
            vectors, self._owners = np.empty((count, queries.shape[1]), np.float32), np.empty(count, np.int64)
            rows = database.execute("SELECT article, vector FROM passages ORDER BY article, place")
            for row, (article, vector) in enumerate(rows):
                self._owners[row], vectors[row] = article, np.frombuffer(vector, STORED_AS)
            self._vectors = vectors
        return self._owners, np.einsum("pd,qd->pq", self._vectors, queries)  # BLAS would start spinning threads


def keyword_scores(database: sqlite3.Connection, words: list[str], limit: int) -> dict[int, float]:
    """BM25 of the best articles, where a word in the title counts three times."""
    if not words:
        return {}
    select = "SELECT rowid, -bm25(words, 3, 1) AS score FROM words WHERE words MATCH ? ORDER BY score DESC LIMIT ?"
    return dict(database.execute(select, (" OR ".join(f'"{word}"' for word in words), limit)))


def stored_article(database: sqlite3.Connection, article: int) -> Article:
    path, title, url = database.execute("SELECT path, title, url FROM articles WHERE id = ?", (article,)).fetchone()
    rows = database.execute("SELECT heading, text FROM passages WHERE article = ? ORDER BY place", (article,))
    return Article(os.fsdecode(path), title, url, [Passage(*row) for row in rows])


def stored_problems(database: sqlite3.Connection) -> dict[str, str]:
    rows = database.execute("SELECT path, problem FROM articles WHERE problem != ''")
    return {os.fsdecode(path): problem for path, problem in rows}


def _store(database: sqlite3.Connection, batch: list[tuple[Article, list[bytes]]], stamps: dict[str, str]) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        for article, vectors in batch:
            path = os.fsencode(article.path)
            for old in database.execute("SELECT id FROM articles WHERE path = ?", (path,)).fetchall():
                database.execute("DELETE FROM articles WHERE id = ?", old)
                database.execute("DELETE FROM passages WHERE article = ?", old)
                database.execute("DELETE FROM words WHERE rowid = ?", old)
            if article.path not in stamps:
                continue
            row = (path, stamps[article.path], article.title, article.url, article.problem)
            new = database.execute("INSERT INTO articles VALUES (NULL, ?, ?, ?, ?, ?)", row).lastrowid
            for place, (passage, vector) in enumerate(zip(article.passages, vectors, strict=True)):
                values = (new, place, passage.heading, passage.text, vector)
                database.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?)", values)
            if article.passages:
                text = "\n".join(passage.searched("") for passage in article.passages)
                database.execute("INSERT INTO words (rowid, title, text) VALUES (?, ?, ?)", (new, article.title, text))
