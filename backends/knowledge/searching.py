"""Decides, by the languages of a question and of the articles, which articles are searched and with which encoder."""

import sqlite3
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from backends.encoders.inference import Vectors
from backends.knowledge import editions, multilingual, ranking
from backends.knowledge.backlog import Backlog, Job, Unembedded
from backends.knowledge.editions import Family
from backends.knowledge.index import Shelf
from backends.knowledge.indexer import Indexing
from backends.knowledge.preferring import with_saved_preferred
from backends.knowledge.query import Query
from backends.knowledge.ranking import Match, Voters
from backends.knowledge.words import terms_of
from cases.errors import NeedsPerson

LookUp = Callable[[Shelf | None, sqlite3.Connection], list[Match]]

_KEPT_EDITIONS = 4


class Searcher:
    def __init__(self, index_folder: Path) -> None:
        self.backlog = Backlog(index_folder / "multilingual.lock")
        self._vectors = multilingual.PassageVectors()
        self._shelf: Shelf | None = None
        self._languages: list[str] = []
        self._declared: list[Family] = []
        self._families: list[Family] | None = None
        self._editions: dict[tuple[object, ...], Shelf] = {}

    def matches(
        self, on_shelf: Callable[[LookUp], list[Match]], query: Query, voters: Voters | None, only: str = ""
    ) -> list[Match]:
        """Best first. `on_shelf` runs its argument on the shelf as it is now."""
        while True:
            try:
                return on_shelf(partial(self._look_up, query, voters, only, not self.backlog.is_busy))
            except Unembedded as lack:
                jobs = lack.jobs
            try:
                self.backlog.clear(jobs)
            except (Indexing, NeedsPerson) as error:
                try:  # English mail waits for no other language
                    return on_shelf(partial(self._look_up, query, voters, only, False))
                except Unembedded:
                    raise error from None

    def _look_up(
        self, query: Query, voters: Voters | None, only: str, fully: bool, shelf: Shelf | None, db: sqlite3.Connection
    ) -> list[Match]:
        if not (shelf and query.whole):
            return []
        self._follow(shelf)
        query = replace(query, language=(language := query.language or self._likeliest(shelf, query)))
        if {language, *self._languages} == {"en"} and not shelf.originals:
            return with_saved_preferred(ranking.candidates(shelf, db, query, voters, only))
        named = [place for place, name in enumerate(shelf.names) if name == only]
        if only and not named:
            return []
        if not (only or self._families or (not fully and language == "en" and "en" in self._languages)):
            self._families = self._join_translations(shelf, db, voters if language != "en" else None)
        families = self._families or self._declared
        if only:
            shown = {named[0]: next(family for family in families if named[0] in family)}
        else:
            shown = {min(family, key=partial(self._distance, language)): family for family in families}
        english = {place: family for place, family in shown.items() if self._languages[place] == language == "en"}
        others = {place: family for place, family in shown.items() if place not in english}
        matches: list[Match] = []
        if others and (fully or not english):
            self._require(self._vectors.unembedded(shelf, db, others), voters)
            edition = self._edition(shelf, others, self._vectors.of, english=False)
            matches = _labelled(multilingual.candidates(edition, db, query, voters), edition, language)
        if english:
            edition = self._edition(shelf, english, partial(_english_vectors, shelf), english=True)
            found = _labelled(ranking.candidates(edition, db, query, voters), edition, language)
            matches = found + [_apart(match) for match in matches]
        return sorted(matches, key=lambda match: -match.score)

    def _follow(self, shelf: Shelf) -> None:
        if shelf is not self._shelf:
            self._shelf, self._families, self._editions = shelf, None, {}
            self._languages, self._declared = editions.languages_on(shelf), editions.declared_families(shelf)
            self._vectors.shelf_changed()

    def _likeliest(self, shelf: Shelf, query: Query) -> str:
        """For a few words, which do not tell: the language of the article that has them."""
        if len(spoken := sorted(set(self._languages), key=lambda one: (one != "en", -self._languages.count(one)))) == 1:
            return spoken[0]

        def fit(language: str) -> float:
            cosines = shelf.words.cosines(terms_of(query.whole, language))
            return max(float(cosine) for cosine, own in zip(cosines, self._languages, strict=True) if own == language)

        return max(spoken, key=fit)

    def _distance(self, language: str, place: int) -> tuple[bool, bool]:
        return self._languages[place] != language, self._languages[place] != "en"

    def _join_translations(self, shelf: Shelf, db: sqlite3.Connection, voters: Voters | None) -> list[Family]:
        """Those that the help centre does not declare. A saved answer can only translate another saved answer."""
        groups = [[one for one in self._declared if (one[0] in shelf.saved) == saved] for saved in (False, True)]
        unsure = [group for group in groups if editions.may_have_relatives(group, self._languages)]
        if jobs := self._vectors.unembedded(shelf, db, [family[0] for group in unsure for family in group]):
            self._require(jobs, voters)
        families = [family for group in groups if group not in unsure for family in group]
        for group in unsure:
            firsts = [self._vectors.of(family[0]) for family in group]
            families += editions.joined_by_meaning(shelf, group, firsts)
        return families

    def _require(self, jobs: list[Job], voters: Voters | None) -> None:
        if jobs := jobs + (voters.unembedded() if voters else []):
            raise Unembedded(jobs)

    def _edition(
        self, shelf: Shelf, shown: dict[int, Family], vectors_of: Callable[[int], Vectors], english: bool
    ) -> Shelf:
        """Languages without articles of their own share one."""
        key = (english, self._families is None, *shown)
        known = self._editions.pop(key, None)  # so that the one last used is the last to go
        self._editions[key] = known or editions.edition(shelf, shown, vectors_of)
        if len(self._editions) > _KEPT_EDITIONS:
            del self._editions[next(iter(self._editions))]
        return self._editions[key]


def _english_vectors(shelf: Shelf, place: int) -> Vectors:
    return shelf.vectors[shelf.starts[place] : shelf.starts[place + 1]]


def _labelled(matches: list[Match], edition: Shelf, language: str) -> list[Match]:
    return with_saved_preferred([replace(m, language=edition.languages[m.place], asked_in=language) for m in matches])


def _apart(match: Match) -> Match:
    """So that its place is not taken for one in the other edition."""
    return replace(match, place=~match.place, allies=frozenset(~place for place in match.allies))
