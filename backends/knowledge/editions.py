"""An article and its translations are one family. A question is shown one of each, so they are never rivals."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from backends.encoders.inference import Vectors
from backends.knowledge.citing import Catalogue
from backends.knowledge.index import Shelf
from backends.knowledge.words import WordIndex

Family = list[int]  # places on the shelf, the original first

# The least cosine between the centres of an article and its translation. The longer any two are, the more alike.
_PASSAGES, _TRANSLATES = (1, 5), (0.68, 0.88)
_LENGTHS = 2  # how many times more passages one may have


def languages_on(shelf: Shelf) -> list[str]:
    """One that is too short to tell is taken to be like most."""
    usual = Counter(filter(None, shelf.languages)).most_common(1)
    return [language or (usual[0][0] if usual else "en") for language in shelf.languages]


def declared_families(shelf: Shelf) -> list[Family]:
    members: dict[int, Family] = defaultdict(list)
    for place in sorted(range(len(shelf.names)), key=shelf.originals.__contains__):
        members[shelf.originals.get(place, place)].append(place)
    return sorted(members.values())


def may_have_relatives(families: list[Family], languages: list[str]) -> bool:
    """Whether some families have no language in common, so that one might translate another."""
    kinds = {frozenset(languages[place] for place in family) for family in families}
    return any(one.isdisjoint(other) for one in kinds for other in kinds)


def joined_by_meaning(shelf: Shelf, families: list[Family], firsts: list[Vectors]) -> list[Family]:
    """Two are one where each is the other's closest in its language. `firsts`: the passages of each one's first."""
    centres, languages = centres_of(firsts), languages_on(shelf)
    spoken = np.array([languages[family[0]] for family in families])
    rows = {language: np.flatnonzero(spoken == language) for language in sorted(set(spoken))}
    pairs = []
    for ours, theirs in ((rows[one], rows[other]) for one in rows for other in rows if one < other):
        cosines = centres[ours] @ centres[theirs].T
        back = cosines.argmax(axis=0)
        mutual = ((row, column) for row, column in enumerate(cosines.argmax(axis=1)) if back[column] == row)
        pairs += [(float(cosines[row, column]), int(ours[row]), int(theirs[column])) for row, column in mutual]
    joined, leader = dict(enumerate(families)), list(range(len(families)))
    for cosine, *pair in sorted(pairs, reverse=True):
        one, other = (leader[row] for row in pair)
        shorter, longer = sorted(len(firsts[row]) for row in pair)
        alike = longer <= _LENGTHS * shorter and cosine >= np.interp(shorter, _PASSAGES, _TRANSLATES)
        namesakes = len({shelf.names[families[row][0]].rpartition("/")[2] for row in pair}) == 1
        if (alike or namesakes) and {languages[p] for p in joined[one]}.isdisjoint(languages[p] for p in joined[other]):
            joined[one] = joined[one] + joined.pop(other)
            leader = [one if row == other else row for row in leader]
    return list(joined.values())


def with_translations(shelf: Shelf) -> Shelf:
    """A name that an article shares only with its translations then leads to it."""
    if not shelf.originals:
        return shelf
    heads = {family[0]: family for family in declared_families(shelf)}
    catalogue = _catalogue(shelf, [heads.get(place, []) for place in range(len(shelf.names))])
    catalogue.citations = shelf.catalogue.citations
    return replace(shelf, catalogue=catalogue)


def edition(shelf: Shelf, shown: dict[int, Family], vectors_of: Callable[[int], Vectors]) -> Shelf:
    """A shelf of these places only. Each stands for its family: it gets their links and their lessons."""
    places = sorted(shown)
    new = {member: at for at, place in enumerate(places) for member in shown[place]}
    vectors, languages = list(map(vectors_of, places)), languages_on(shelf)
    terms = [shelf.terms[place] for place in places]
    saved = {
        at: replace(one, says=vectors[at][one.questions :], links=frozenset(new[p] for p in one.links if p in new))
        for at, place in enumerate(places)
        if (one := shelf.saved.get(place))
    }
    return replace(
        shelf,
        ids=[shelf.ids[place] for place in places if place not in shelf.saved],
        names=[shelf.names[place] for place in places],
        catalogue=_catalogue(shelf, [[place, *shown[place]] for place in places]),
        vectors=np.vstack(vectors),
        starts=np.cumsum([0, *map(len, vectors)]),
        centres=centres_of(vectors),
        words=WordIndex(terms),
        terms=terms,
        saved=saved,
        languages=[languages[place] for place in places],
        originals={},
    )


def centres_of(articles: Sequence[Vectors]) -> Vectors:
    sums = np.array([vectors.sum(axis=0) for vectors in articles])
    return np.asarray(sums / np.linalg.norm(sums, axis=1, keepdims=True))


def _catalogue(shelf: Shelf, families: list[Family]) -> Catalogue:
    names = shelf.catalogue.citations
    return Catalogue([list(dict.fromkeys(chain(*(names[place] for place in family)))) for family in families])
