"""The knowledge base as the rest of the product sees it."""

import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote

from backends.knowledge import ranking
from backends.knowledge.basis import Basis, basis_of
from backends.knowledge.confidence import LIKELY, MAY_ANSWER, NEAR, SURE, confidence, is_vouched
from backends.knowledge.database import is_damage
from backends.knowledge.excerpt import best_sections
from backends.knowledge.folder import printable, scan
from backends.knowledge.index import (
    Index,
    Progress,
    Shelf,
    State,
    fingerprint,
    load_article,
    names_of,
    stored_states,
    was_ever_whole,
)
from backends.knowledge.indexer import Indexer, Indexing
from backends.knowledge.query import parse_with_language
from backends.knowledge.saved import SavedShelf, as_article
from backends.knowledge.searching import Searcher
from cases.errors import Transient
from cases.holds import Hold
from cases.model import Source
from cases.storage.answers import SavedAnswers

T = TypeVar("T")

_SOURCES = 5


@dataclass(frozen=True)
class Found:
    sources: list[Source]  # the best passage of each of the best articles, best first, even when not answerable
    answerable: bool  # worth a draft
    strong: bool  # sure enough of sources[0] to quote it to the customer unseen
    near: bool = False  # not answerable, but so close that other words might be
    sections: tuple[str, ...] = ()  # whole parts of the best article that may answer, best first; if answerable
    confidence: float = 0  # that sources[0] answers it
    may_answer: bool = False  # some article is on its subject
    vouched: bool = False  # the team has answered mail like this from sources[0]
    versions: dict[str, str] = field(default_factory=dict)  # the sources' fingerprints, as they were searched
    behind: bool = False  # some files were not indexed yet
    links: tuple[str, ...] = ()  # to each of the sections


def _link(match: ranking.Match, anchor: str) -> str:
    url = match.article.url
    return f"{url}#{quote(anchor, safe='%')}" if url and anchor and "#" not in url else url


class KnowledgeBase:
    """Keep one for the life of a process: it holds the vectors in memory between searches."""

    def __init__(
        self,
        folder: Path | None,
        index_folder: Path,
        voters: ranking.Voters | None = None,
        answers: SavedAnswers | None = None,
        url: str = "",
    ) -> None:
        """`voters`: what the team's own answers have taught. `url`: where the folder's articles are published."""
        self.voters = voters
        self._saved = SavedShelf(answers)
        self._searcher = Searcher(index_folder)
        self._folder = folder
        self._index_folder = index_folder
        self._url = url
        self._index = Index(folder or Path(), index_folder, url)
        self._lock = threading.RLock()
        self._follows_edits = True
        self._indexer: Indexer | None = None

    def index_apart(self) -> None:
        """From now on another process indexes, and searches use what is there. They may raise `Indexing`."""
        self._searcher.backlog.apart = True
        if self._folder and not self._indexer:
            self._indexer = Indexer(self._folder, self._index_folder, self._url)

    def notice_edits(self) -> bool:
        """Whether the index is behind the files. If so, it is being seen to."""
        if self._folder is None:
            return False
        return self._use(partial(self._catch_up, scan(self._folder).stamps))

    def articles(self) -> list[Path]:
        if self._folder is None:
            return []
        return sorted(self._folder / path for path in scan(self._folder).stamps)

    def problems(self) -> dict[str, str]:
        """The files that cannot be read, and why. It loads no model."""
        return {path: state.problem for path, state in self.states().items() if state.problem}

    def states(self) -> dict[str, State]:
        """Of every file, as it is now. It loads no model."""
        if self._folder is None:
            return {}
        listing = scan(self._folder)
        stale, known = self._use(
            lambda database: (self._index.stale(database, listing.stamps), stored_states(database))
        )
        site = listing.plan.site(self._url)
        for path in listing.stamps.keys() & stale:
            article = load_article(self._folder, path, site)
            known[path] = State(article.problem, bool(article.passages), bool(article.url))
        known = {path: known[path] for path in listing.stamps}
        known |= {path: State("", False, False) for path in listing.left_out}
        known |= {path: State(problem, False, False) for path, problem in listing.problems.items()}
        return {printable(path): state for path, state in sorted(known.items())}

    def refresh(self, progress: Progress | None = None) -> None:
        """Brings the index up to date. `progress` is told how many of the changed files are done, out of how many."""
        if self._folder is not None:
            stamps = scan(self._folder).stamps
            self._use(lambda database: self._index.update(database, stamps, progress))

    def search(self, query: str, only: str = "", language: str = "") -> Found:
        """With `only`, a reviewer has said which article answers. Without the query's `language`, it is guessed."""
        if self._folder is None and not self._saved.current():
            return Found([], False, False)
        asked, behind = parse_with_language(query, language), self._follows_edits and self.notice_edits()
        matches = self._searcher.matches(self._on_shelf, asked, self.voters, only)
        versions = {m.name: fingerprint(m.article, m.saved.text if m.saved else None) for m in matches[:_SOURCES]}
        if behind and matches and self.changed({matches[0].name: versions[matches[0].name]}):
            raise Indexing
        chance = confidence(matches)
        answerable = bool(matches) if only else chance >= LIKELY
        may_answer = any(match.score >= MAY_ANSWER for match in matches)
        sections = best_sections(matches[0], with_care=answerable and matches[0].in_english) if matches else []
        sources: list[Source] = []
        for match in matches[:_SOURCES]:
            part = match.passage if sources else sections[0]
            text, url = match.saved.text if match.saved else part.text, _link(match, part.anchor)
            sources.append(Source(article=match.name, title=match.article.title, text=text, url=url))
            sources[-1].language = match.language
        near, vouched = NEAR <= chance < LIKELY, bool(matches) and is_vouched(matches[0])
        strong = chance >= SURE
        texts, links = tuple(s.text for s in sections), tuple(_link(matches[0], s.anchor) for s in sections)
        return Found(sources, answerable, strong, near, texts, chance, may_answer, vouched, versions, behind, links)

    def basis_of(self, answer: str, named: Sequence[str] = ()) -> Basis:
        """What one of the team's answers rests on. Articles that a person has `named` come before any guess."""
        if not (answer or named):
            return Basis([], [], "")
        if self._follows_edits and self.notice_edits():
            raise Indexing
        return self._on_shelf(partial(basis_of, answer, named))

    def fingerprints(self, names: Collection[str]) -> dict[str, str]:
        """Of the articles as they are now. One that is gone is left out. It neither indexes nor loads a model."""
        stamps, answers = scan(self._folder).stamps if self._folder else {}, self._saved.current()

        def read(database: sqlite3.Connection) -> dict[str, str]:
            database.execute("BEGIN")
            found = {a.name: fingerprint(as_article(a), a.text) for a in answers if a.name in names}
            for path, name in names_of(stamps).items():
                if name in names and (article := self._index.article(database, path, stamps[path])).passages:
                    found[name] = fingerprint(article)
            if not (found or answers or any(self._index.article(database, *file).passages for file in stamps.items())):
                raise Transient(Hold.DOCS_UNAVAILABLE, "No article can be read.")
            return found

        return self._use(read)

    def changed(self, versions: dict[str, str]) -> list[str]:
        """Those of these articles that no longer have these fingerprints."""
        now = self.fingerprints(versions) if versions else {}
        return [name for name, version in versions.items() if now.get(name) != version]

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """For many calls in a row, which then do not each look through the folder for edits."""
        self.refresh()
        self._follows_edits = False
        try:
            yield
        finally:
            self._follows_edits = True

    def _catch_up(self, stamps: dict[str, str], database: sqlite3.Connection) -> bool:
        if self._indexer and self._index.stale(database, stamps) and self._indexer.keep_running():
            return True
        self._index.update(database, stamps, None)  # after an indexer that failed, this raises the reason
        if self._indexer:
            self._indexer.forget_failure()
        return False

    def _on_shelf(self, work: Callable[[Shelf | None, sqlite3.Connection], T]) -> T:
        def in_one_view(database: sqlite3.Connection) -> T:
            # Also when the file has just been found damaged, and begun anew.
            if self._folder and not was_ever_whole(database) and self._catch_up(scan(self._folder).stamps, database):
                raise Indexing  # among a few articles, the wrong one would have no rival
            database.execute("BEGIN")  # whatever other processes write meanwhile
            return work(self._saved.beside(self._index.shelf(database) if self._folder else None), database)

        return self._use(in_one_view)

    def _use(self, work: Callable[[sqlite3.Connection], T], again: bool = True) -> T:
        try:
            with self._lock, self._index.open() as database:
                return work(database)
        except (sqlite3.Error, OSError) as error:
            if again and isinstance(error, sqlite3.Error) and is_damage(error):
                return self._use(work, again=False)  # the damaged file is gone, so this builds a new one
            raise Transient(Hold.DOCS_UNAVAILABLE, f"Cannot use the index in {self._index_folder}: {error}.") from error
