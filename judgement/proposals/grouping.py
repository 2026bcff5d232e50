"""Finds the replies that say much the same, by MinHash, in time that grows with their number and not its square."""

import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from backends.knowledge.citing import LINK
from backends.knowledge.words import Terms, telling_words
from basics.stems import stem

ALIKE = 0.5  # the share of their words that two replies have in common
_BANDS, _ROWS = 32, 3  # two replies that are just alike meet in some band 99 times in 100
_FACTORS, _OFFSETS = np.random.default_rng(0).integers(2**63, size=(2, _BANDS * _ROWS, 1), dtype=np.uint64) | 1


def words_in(text: str) -> frozenset[int]:
    """As the search's terms, without links and numbers, which differ between copies of one answer."""
    return frozenset(filter(None, map(_term, set(LINK.sub("", text).split()))))


@lru_cache(maxsize=2**16)
def _term(token: str) -> int:
    word = max(telling_words(token), key=len, default="")
    return zlib.crc32(stem(word).encode()) if word.isalpha() else 0


def likeness(one: frozenset[int], other: frozenset[int]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared or 1)


def groups_of(texts: Sequence[Terms]) -> list[list[int]]:
    """Their places. Each is like its group's first, so no chain of small differences joins two answers."""
    bands = np.zeros((len(texts), _BANDS), np.uint64)
    for place, terms in enumerate(texts):
        bands[place] = (_FACTORS * terms + _OFFSETS).min(axis=1).reshape(_BANDS, _ROWS).sum(axis=1)
    met = np.zeros(bands.shape, np.intp)  # the first text with the same value in that band
    for band in range(_BANDS):
        _, firsts, buckets = np.unique(bands[:, band], return_index=True, return_inverse=True)
        met[:, band] = firsts[buckets]
    leaders, groups = np.arange(len(texts)), defaultdict(list)
    for place, terms in enumerate(texts):
        words, others = frozenset(terms.tolist()), set(leaders[met[place]].tolist()) - {place}
        scored = ((likeness(words, frozenset(texts[other].tolist())), other) for other in others)
        score, leader = max(scored, default=(0, place))
        leaders[place] = leader = leader if score >= ALIKE else place
        groups[leader].append(place)
    return list(groups.values())
