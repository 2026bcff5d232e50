"""Scores a text for each label of some shipped examples: kernel ridge regression on their meaning and wording."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from zlib import crc32

import numpy as np

from backends.encoders.inference import EMBEDDER, Vectors, embed
from judgement import ridge
from judgement.saved import Arrays, trained_once
from mail.reading.notices import stem_of, words_of

_RIDGE, _SHARPNESS = 0.1, 1.5
_WORDING, _BUCKETS = 0.4, 2048  # its weight: an encoder sees the topic, which a pitch and a request may share


def _wording(text: str) -> Vectors:
    """A unit vector of its words and their pairs."""
    stems = ["^", *map(stem_of, words_of(text))]
    vector = np.zeros(_BUCKETS, np.float32)
    vector[[crc32(term.encode()) % _BUCKETS for term in (*stems, *map(" ".join, pairwise(stems)))]] = 1
    return np.asarray(vector / np.linalg.norm(vector), np.float32)


@dataclass
class Learner:
    examples: Callable[[], dict[str, str]]  # each text, with its label
    max_tokens: int = 64  # as in the hold rules, whose embeddings are then found in the cache

    def scores(self, text: str) -> dict[str, float]:
        """About 1 for the label that it has, and about 0 for all if it is like no example."""
        model = self._model
        row = (ridge.gaussian(self._embedded([text]), model["known"], _SHARPNESS) @ model["weights"])[0]
        return dict(zip(map(str, model["labels"]), map(float, row), strict=True))

    def _embedded(self, texts: list[str]) -> Vectors:
        meaning, wording = embed(texts, EMBEDDER, self.max_tokens), np.array([_wording(text) for text in texts])
        return np.hstack([meaning * (1 - _WORDING) ** 0.5, wording * _WORDING**0.5])

    @cached_property
    def _model(self) -> Arrays:
        recipe = repr((self.examples(), EMBEDDER, self.max_tokens, _RIDGE, _SHARPNESS, _WORDING, _BUCKETS))
        return trained_once("what-was-said", hashlib.sha256(recipe.encode()).hexdigest()[:16], self._train)

    def _train(self) -> Arrays:
        examples = self.examples()
        known, labels = self._embedded(list(examples)), sorted(set(examples.values()))
        wanted = [[own == label for label in labels] for own in examples.values()]
        weights = ridge.fit(ridge.gaussian(known, known, _SHARPNESS), wanted, _RIDGE)
        return {"known": known, "labels": labels, "weights": weights}
