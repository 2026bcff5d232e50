"""Which articles one of the team's answers rests on: by its links, or else by its wording."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from backends.knowledge import ranking
from backends.knowledge.citing import LINK, link_names
from backends.knowledge.confidence import LIKELY, confidence
from backends.knowledge.editions import with_translations
from backends.knowledge.index import Shelf
from backends.knowledge.preferring import with_saved_preferred
from backends.knowledge.query import Query, parse_with_language
from backends.knowledge.words import repeats, terms_of
from cases.storage.lessons import Citation

_MOST_LINKS = 20
_FEWEST_WORDS = 4
_WORTH_A_SEARCH = 0.2  # the words' cosine to the closest article

FoundBy = Literal["link", "wording", "reviewer", ""]


@dataclass(frozen=True)
class Basis:
    articles: list[str]
    citations: list[Citation]  # also of links that lead to no article yet
    found_by: FoundBy


def basis_of(answer: str, named: Sequence[str], shelf: Shelf | None, database: sqlite3.Connection) -> Basis:
    links = [names for url in LINK.findall(answer)[:_MOST_LINKS] if (names := link_names(url))]
    if shelf is None:
        return Basis([], links, "")

    def of(places: list[int], found_by: FoundBy) -> Basis:
        places = list(dict.fromkeys(places))
        return Basis([shelf.names[p] for p in places], [shelf.catalogue.citations[p] for p in places], found_by)

    if vouched := [shelf.names.index(name) for name in named if name in shelf.names]:
        return of(vouched, "reviewer")
    words = frozenset(terms_of(LINK.sub("", answer)).tolist()) if shelf.saved else frozenset()
    if repeated := [place for place, saved in shelf.saved.items() if repeats(words, saved.words)]:
        return of([max(repeated, key=lambda place: len(words & shelf.saved[place].words))], "wording")
    if linked := [place for place in map(with_translations(shelf).catalogue.place, links) if place is not None]:
        return of(linked, "link")
    said = parse_with_language("\n" + LINK.sub("", answer))
    query, terms = Query(said.whole, said.whole, language=said.language), terms_of(said.whole, said.language)
    if len(terms) >= _FEWEST_WORDS and shelf.words.cosines(terms).max() >= _WORTH_A_SEARCH:
        matches = with_saved_preferred(ranking.candidates(shelf, database, query))
        if confidence(matches) >= LIKELY:
            return of([matches[0].place], "wording")
    return Basis([], links, "")
