"""The knowledge base as the rest of the product sees it."""

import hashlib
import sqlite3
import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from backends.knowledge import ranking
from backends.knowledge.basis import Basis, basis_of
from backends.knowledge.confidence import LIKELY, MAY_ANSWER, NEAR, SURE, confidence, is_vouched
from backends.knowledge.database import is_damage
from backends.knowledge.excerpt import best_sections
from backends.knowledge.folder import printable, scan
from backends.knowledge.index import Index, Progress, Shelf, load_article, stored_article, stored_problems
from backends.knowledge.preferring import with_saved_preferred
from backends.knowledge.query import parse_query
from backends.knowledge.saved import SavedShelf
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


class KnowledgeBase:
    """Keep one for the life of a process: it holds the vectors in memory between searches."""

    def __init__(
        self,
        folder: Path | None,
        index_folder: Path,
        voters: ranking.Voters | None = None,
        answers: SavedAnswers | None = None,
    ) -> None:
        """`voters`: what the team's own answers have taught."""
        self.voters = voters
        self._saved = SavedShelf(answers)
        self._folder = folder
        self._index_folder = index_folder
        self._index = Index(folder or Path(), index_folder)
        self._lock = threading.RLock()
        self._follows_edits = True

    def articles(self) -> list[Path]:
        if self._folder is None:
            return []
        return sorted(self._folder / path for path in scan(self._folder).stamps)

    def problems(self) -> dict[str, str]:
        """The files that cannot be read, and why. It loads no model."""
        if self._folder is None:
            return {}
        listing = scan(self._folder)
        stale, known = self._use(
            lambda database: (self._index.stale(database, listing.stamps), stored_problems(database))
        )
        known |= {path: load_article(self._folder, path).problem if path in listing.stamps else "" for path in stale}
        return {printable(path): problem for path, problem in sorted((known | listing.problems).items()) if problem}

    def refresh(self, progress: Progress | None = None) -> None:
        """Brings the index up to date. `progress` is told how many of the changed files are done, out of how many."""
        if self._folder is not None:
            stamps = scan(self._folder).stamps
            self._use(lambda database: self._index.update(database, stamps, progress))

    def search(self, query: str, only: str = "") -> Found:
        """With `only`, a reviewer has said which article answers."""
        if self._folder is None and not self._saved.current():
            return Found([], False, False)
        asked = parse_query(query)

        def look_up(shelf: Shelf | None, database: sqlite3.Connection) -> list[ranking.Match]:
            return ranking.candidates(shelf, database, asked, self.voters, only) if shelf and asked.whole else []

        matches = with_saved_preferred(self._on_shelf(look_up))
        chance = confidence(matches)
        answerable = bool(matches) if only else chance >= LIKELY
        may_answer = any(match.score >= MAY_ANSWER for match in matches)
        sections = best_sections(matches[0], with_care=answerable) if matches else []
        sources: list[Source] = []
        for match in matches[:_SOURCES]:
            text = match.saved.text if match.saved else match.passage.text if sources else sections[0]
            sources.append(Source(article=match.name, title=match.article.title, text=text, url=match.article.url))
        near, vouched = NEAR <= chance < LIKELY, bool(matches) and is_vouched(matches[0])
        return Found(sources, answerable, chance >= SURE, near, tuple(sections), chance, may_answer, vouched)

    def basis_of(self, answer: str, named: Sequence[str] = ()) -> Basis:
        """What one of the team's answers rests on. Articles that a person has `named` come before any guess."""
        return self._on_shelf(partial(basis_of, answer, named)) if answer or named else Basis([], [], "")

    def fingerprints(self, names: Collection[str]) -> dict[str, str]:
        """Each changes with anything that a reply could take from its article. One that is gone is left out."""

        def read(shelf: Shelf | None, database: sqlite3.Connection) -> dict[str, str]:
            if shelf is None:
                raise Transient(Hold.DOCS_UNAVAILABLE, "No article can be read.")
            found = {}
            for place, name in enumerate(shelf.names):
                if name in names:
                    saved = shelf.saved.get(place)
                    article = saved.article if saved else stored_article(database, shelf.ids[place])
                    said = [article.title, article.url, *(f"{p.heading}\n{p.text}" for p in article.passages)]
                    said += [saved.text] if saved else []
                    found[name] = hashlib.sha256("\n".join(said).encode(errors="replace")).hexdigest()[:16]
            return found

        return self._on_shelf(read)

    @contextmanager
    def unchanging(self) -> Iterator[None]:
        """For many calls in a row, which then do not each look through the folder for edits."""
        self.refresh()
        self._follows_edits = False
        try:
            yield
        finally:
            self._follows_edits = True

    def _on_shelf(self, work: Callable[[Shelf | None, sqlite3.Connection], T]) -> T:
        stamps = scan(self._folder).stamps if self._folder and self._follows_edits else None

        def in_one_view(database: sqlite3.Connection) -> T:
            if stamps is not None:
                self._index.update(database, stamps, None)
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
