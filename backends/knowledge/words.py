"""How well texts match by their words alone. It finds the error codes and product names that an encoder blurs."""

import re
import unicodedata
import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backends.encoders.inference import Vectors
from backends.knowledge.stemming import stems_in
from basics.stems import stem

Terms = NDArray[np.uint32]  # a hash of each telling word's stem, sorted, as often as it occurs

_WORD = re.compile(r"[^\W_]+(?:[._][^\W_]+)*")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese part no words, and Korean joins particles on: each pair is a term.
_UNSPACED = re.compile("[\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3]+")
_LONGEST_WORD = 60
_COMMON = re.compile(
    "a|about|all|also|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|dont|for|from|get|had|has|have|"
    "hello|hi|how|i|if|im|in|into|is|it|its|ive|just|know|like|m|me|my|need|no|not|of|on|or|our|please|s|should|so|"
    "some|t|than|thank|thanks|that|the|their|them|then|there|these|they|this|to|trying|us|ve|want|was|way|we|were|"
    "what|when|where|which|who|why|will|with|would|you|your"
)
_K1, _B = 1.2, 0.75  # BM25's usual constants


def telling_words(text: str) -> list[str]:
    return [word[:_LONGEST_WORD] for word in _WORD.findall(text.lower()) if not _COMMON.fullmatch(word)]


def terms_of(text: str, language: str = "en") -> Terms:
    stems: list[str] = []
    if not text.isascii() and (language not in ("en", "") or _UNSPACED.search(text)):
        text = unicodedata.normalize("NFKC", text)
        stems = [run[at : at + 2] for run in _UNSPACED.findall(text) for at in range(max(len(run) - 1, 1))]
        text = _UNSPACED.sub(" ", text)
    stems += map(stem, telling_words(text)) if language in ("en", "") else stems_in(text, language)
    return np.sort(np.array([zlib.crc32(word.encode()) for word in stems], np.uint32))


def repeats(reply: frozenset[int], text: frozenset[int]) -> bool:
    """Whether a reply has most of a text's terms, and not so many others that it might have them by chance."""
    return len(reply & text) >= max(0.7 * len(text), 0.3 * len(reply), 4)


class WordIndex:
    def __init__(self, texts: Sequence[Terms]) -> None:
        counted = [np.unique(terms, return_counts=True) for terms in [*texts, np.zeros(0, np.uint32)]]
        terms = np.concatenate([terms for terms, _ in counted])
        order = np.argsort(terms, kind="stable")
        self._size = len(texts)
        self._terms = terms[order]
        self._texts = np.repeat(np.arange(len(counted), dtype=np.int32), [len(terms) for terms, _ in counted])[order]
        self._counts = np.concatenate([counts for _, counts in counted]).astype(np.float32)[order]
        _, holders = np.unique(self._terms, return_counts=True)
        weights = (1 + np.log(self._counts)) * np.repeat(self._rarity(holders), holders)
        self._weights = (weights / np.sqrt(self._summed(slice(None), weights**2))[self._texts]).astype(np.float32)
        lengths = np.array([len(terms) for terms in texts], np.float32)
        self._lengths = lengths * len(lengths) / max(lengths.sum(), 1)

    def cosines(self, query: Terms) -> Vectors:
        """Of TF-IDF vectors. A word that no text has lowers them all, since the texts do not cover it."""
        terms, counts = np.unique(query, return_counts=True)
        places, holders = self._postings(terms)
        weights = (1 + np.log(counts)) * self._rarity(holders)
        return self._summed(places, self._weights[places] * np.repeat(weights / np.linalg.norm(weights), holders))

    def bm25(self, query: Terms) -> Vectors:
        places, holders = self._postings(np.unique(query))
        counts, lengths = self._counts[places], self._lengths[self._texts[places]]
        saturated = counts / (counts + _K1 * (1 - _B + _B * lengths))
        return self._summed(places, saturated * np.repeat(self._rarity(holders), holders))

    def _postings(self, terms: Terms) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where these terms stand, and how many texts hold each."""
        starts, ends = np.searchsorted(self._terms, terms), np.searchsorted(self._terms, terms, side="right")
        return np.concatenate([np.arange(0), *map(np.arange, starts, ends)]), ends - starts

    def _rarity(self, holders: NDArray[np.intp]) -> Vectors:
        return np.asarray(np.log((self._size + 1) / (np.maximum(holders, 1) + 0.5)), np.float32)

    def _summed(self, places: slice | NDArray[np.intp], values: NDArray[np.floating]) -> Vectors:
        return np.bincount(self._texts[places], values, self._size).astype(np.float32)
