"""The index of one folder: its articles' passages, vectors and words, kept in step with the files."""

import hashlib
import json
import os
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from backends.encoders.inference import Vectors
from backends.knowledge.blocks import Unreadable
from backends.knowledge.citing import Catalogue, article_names
from backends.knowledge.database import connect
from backends.knowledge.embeddings import MODEL, STORED_AS, Embeddings
from backends.knowledge.folder import printable, scan
from backends.knowledge.generators.site import Site, normal, stamp_of
from backends.knowledge.passages import Passage, cut
from backends.knowledge.reading import read
from backends.knowledge.stemming import written_in
from backends.knowledge.words import Terms, WordIndex, terms_of

Progress = Callable[[int, int], None]

_VERSION = 15  # raise it when reading, cutting or the schema changes
_SAVE_SECONDS = 2
# Ids are never reused, so their count and their highest tell whether anything changed.
_SCHEMA = """
CREATE TABLE IF NOT EXISTS articles (
    id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB UNIQUE, stamp TEXT, title TEXT, url TEXT, problem TEXT,
    terms BLOB, language TEXT, original BLOB, needs TEXT);
CREATE TABLE IF NOT EXISTS passages (
    article INTEGER, place INTEGER, heading TEXT, text TEXT, anchor TEXT, vector BLOB, PRIMARY KEY (article, place));
"""
_SHELVED = """
SELECT id, path, title, url, terms, language, original, count(*)
FROM articles JOIN passages ON article = id GROUP BY id ORDER BY id
"""


@dataclass
class Article:
    path: str
    title: str = ""
    url: str = ""
    passages: list[Passage] = field(default_factory=list)
    problem: str = ""
    language: str = ""  # as in `Document`
    original: str = ""
    about: str = ""
    needs: dict[str, str] = field(default_factory=dict)  # other files that it was made from, with their stamps

    def searched(self) -> list[str]:
        titles = ["\n".join(filter(None, [self.title, self.about])), *[self.title] * len(self.passages)]
        return list(map(Passage.searched, self.passages, titles))


def load_article(folder: Path, path: str, site: Site) -> Article:
    site.needs = {}
    try:
        own = read(folder / path, site)
    except Unreadable as error:
        return Article(path, problem=str(error), needs=site.needs)
    original = own.original and os.path.relpath(own.original, normal(folder))
    return Article(path, own.title, own.url, cut(own.blocks), "", own.language, original, own.about, site.needs)


class State(NamedTuple):
    problem: str
    is_searched: bool
    has_link: bool


@dataclass(frozen=True)
class Saved:
    """A saved answer as it is searched."""

    article: Article
    text: str
    questions: int  # how many of the first passages are its title and its questions
    says: Vectors  # of the other passages
    links: frozenset[int]  # the places of the articles that it links
    words: frozenset[int]  # the terms of its text


@dataclass(frozen=True)
class Shelf:
    """What ranking needs of every readable article, in memory."""

    ids: list[int]
    names: list[str]  # a file's own, or its path where several have the same
    catalogue: Catalogue
    vectors: Vectors  # of all passages
    starts: NDArray[np.intp]  # where each article's passages begin, and the last one's end
    centres: Vectors  # of each article's passages
    words: WordIndex
    terms: list[Terms]
    saved: dict[int, Saved] = field(default_factory=dict)  # by place; they follow the articles, and have no ids
    languages: list[str] = field(default_factory=list)  # as they are written, or ""
    originals: dict[int, int] = field(default_factory=dict)  # from a translation's place to its original's


class Index:
    def __init__(self, folder: Path, index_folder: Path, url: str = "") -> None:
        name = hashlib.sha256(os.fsencode(f"{_VERSION} {MODEL} {folder.absolute()} {url}")).hexdigest()[:16]
        self._folder, self._url = folder, url
        self.path = index_folder / f"docs-{name}.sqlite"
        self._state: tuple[int, ...] = ()
        self._stamps: dict[str, str] = {}
        self._needs: dict[tuple[str, str], list[str]] = {}  # from a file and its stamp to the articles made from it
        self._shelf: Shelf | None = None

    def open(self) -> AbstractContextManager[sqlite3.Connection]:
        return connect(self.path, _SCHEMA)

    def site(self) -> Site:
        return scan(self._folder).plan.site(self._url)

    def update(self, database: sqlite3.Connection, stamps: dict[str, str], progress: Progress | None) -> None:
        if self.stale(database, stamps):
            self._take_in(database, stamps, progress)
        if not was_ever_whole(database):
            database.execute("PRAGMA user_version = 1")

    def _take_in(self, database: sqlite3.Connection, stamps: dict[str, str], progress: Progress | None) -> None:
        # One process does the work. The others wait here, and then find it done.
        with FileLock(f"{self.path}.lock"):
            stale = self.stale(database, stamps)
            embeddings, saved, site = Embeddings(), time.monotonic(), self.site()
            batch: list[tuple[Article, list[bytes]]] = []
            for done, path in enumerate(stale, 1):
                article = load_article(self._folder, path, site) if path in stamps else Article(path)
                batch.append((article, embeddings.of(article.searched())))
                if done == len(stale) or time.monotonic() - saved > _SAVE_SECONDS:
                    embeddings.save()
                    _store(database, batch, stamps)
                    batch, saved = [], time.monotonic()
                if progress:
                    progress(done, len(stale))

    def stale(self, database: sqlite3.Connection, stamps: dict[str, str]) -> list[str]:
        """The paths that were deleted, edited or added. In that order, since what is wrong matters most."""
        self._follow(database)
        outdated = {path for (file, stamp), paths in self._needs.items() if stamp_of(file) != stamp for path in paths}
        if stamps == self._stamps and not outdated:
            return []
        changed = [path for path, stamp in stamps.items() if self._stamps.get(path) != stamp or path in outdated]
        return sorted(self._stamps.keys() - stamps.keys()) + sorted(changed, key=lambda path: path not in self._stamps)

    def article(self, database: sqlite3.Connection, path: str, stamp: str) -> Article:
        """As its file is now, whether or not the index has caught up with it."""
        wanted = (os.fsencode(path), stamp)
        row = database.execute("SELECT id, needs FROM articles WHERE path = ? AND stamp = ?", wanted).fetchone()
        if row and all(stamp_of(file) == then for file, then in json.loads(row[1]).items()):
            return stored_article(database, row[0])
        return load_article(self._folder, path, self.site())

    def _follow(self, database: sqlite3.Connection) -> None:
        """Forgets what is held in memory if any process has changed the index."""
        state = (*database.execute("SELECT count(*), max(id), max(stamp) FROM articles").fetchone(),)
        if state != self._state:
            rows = database.execute("SELECT path, stamp, needs FROM articles").fetchall()
            self._stamps, self._needs = {os.fsdecode(path): stamp for path, stamp, _ in rows}, {}
            for path, _, needs in rows:
                for need in json.loads(needs).items():
                    self._needs.setdefault(need, []).append(os.fsdecode(path))
            self._state, self._shelf = state, None

    def shelf(self, database: sqlite3.Connection) -> Shelf | None:
        """None if no article can be read. Call it inside a transaction."""
        self._follow(database)
        if self._shelf is None and (rows := database.execute(_SHELVED).fetchall()):
            stored = b"".join(row[0] for row in database.execute("SELECT vector FROM passages ORDER BY article, place"))
            ids, paths, titles, urls, terms, languages, originals, counts = zip(*rows, strict=True)
            paths, starts = tuple(map(os.fsdecode, paths)), np.cumsum([0, *counts])
            names = list(map(names_of(self._stamps).__getitem__, paths))
            catalogue = Catalogue(list(map(article_names, map(printable, paths), titles, urls)))
            vectors = np.frombuffer(stored, STORED_AS).reshape(starts[-1], -1).astype(np.float32)
            sums = np.add.reduceat(vectors, starts[:-1])
            centres = sums / np.linalg.norm(sums, axis=1, keepdims=True)
            words = [np.frombuffer(stored, np.uint32) for stored in terms]
            places = {os.fsencode(path): place for place, path in enumerate(paths)}
            translated = {place: places[path] for place, path in enumerate(originals) if path in places}
            ranked = (vectors, starts, centres, WordIndex(words), words)
            self._shelf = Shelf(list(ids), names, catalogue, *ranked, languages=list(languages), originals=translated)
        return self._shelf


def was_ever_whole(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA user_version").fetchone()[0])


def names_of(paths: Collection[str]) -> dict[str, str]:
    files = Counter(path.rpartition("/")[2] for path in paths)
    return {path: printable(path if files[name := path.rpartition("/")[2]] > 1 else name) for path in paths}


def fingerprint(article: Article, saved_text: str | None = None) -> str:
    """It changes with anything that a reply could take from the article."""
    said = [article.title, article.url, *(f"{passage.heading}\n{passage.text}" for passage in article.passages)]
    said += [] if saved_text is None else [saved_text]
    return hashlib.sha256("\n".join(said).encode(errors="replace")).hexdigest()[:16]


def stored_article(database: sqlite3.Connection, article: int) -> Article:
    found = database.execute("SELECT path, title, url, language, original FROM articles WHERE id = ?", (article,))
    path, title, url, language, original = found.fetchone()
    rows = database.execute("SELECT heading, text, anchor FROM passages WHERE article = ? ORDER BY place", (article,))
    return Article(os.fsdecode(path), title, url, [Passage(*row) for row in rows], "", language, os.fsdecode(original))


def stored_states(database: sqlite3.Connection) -> dict[str, State]:
    rows = database.execute("SELECT path, problem, id IN (SELECT article FROM passages), url != '' FROM articles")
    return {os.fsdecode(path): State(*state) for path, *state in rows}


def _store(database: sqlite3.Connection, batch: list[tuple[Article, list[bytes]]], stamps: dict[str, str]) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")
        for article, vectors in batch:
            path = os.fsencode(article.path)
            for old in database.execute("SELECT id FROM articles WHERE path = ?", (path,)).fetchall():
                database.execute("DELETE FROM articles WHERE id = ?", old)
                database.execute("DELETE FROM passages WHERE article = ?", old)
            if article.path not in stamps:
                continue
            text = "\n".join(article.searched())
            terms = terms_of(text, language := written_in(text, article.language))
            row = (path, stamps[article.path], article.title, article.url, article.problem, terms.tobytes())
            rest = (language, os.fsencode(article.original), json.dumps(article.needs))
            new = database.execute(f"INSERT INTO articles VALUES (NULL{', ?' * 9})", row + rest).lastrowid
            for place, (passage, vector) in enumerate(zip(article.passages, vectors, strict=True)):
                values = (new, place, passage.heading, passage.text, passage.anchor, vector)
                database.execute("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", values)
