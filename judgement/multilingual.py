"""Learns from shipped examples through the multilingual encoder, so that an example in one language teaches all.

Embedding the examples would take the first foreign mail a minute or more, so their vectors ship with them. One that
is missing there is embedded when it is needed. `python -m bench.example_vectors` brings the file up to date.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from backends.encoders.inference import MULTILINGUAL, Vectors, embed
from judgement import ridge
from judgement.fetching import download
from judgement.saved import Arrays, trained_once, unpacked

# Those that the encoder was trained on.
_CODES = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nb nl no pl pt"
    " ro ru sk sl sq sr sv th tr uk ur vi zh"
)
LANGUAGES = frozenset(_CODES.split())
SHIPPED = Path(__file__).with_name("example_vectors.npz")
_MAX_TOKENS = 128


def vectors(texts: Sequence[str]) -> Vectors:
    """The encoder knows capitals, and makes little of a text that is all in them."""
    download.require()
    return embed([text.lower() if text.isupper() else text for text in texts], MULTILINGUAL, _MAX_TOKENS)


def key_of(text: str) -> bytes:
    return hashlib.sha256(text.encode()).hexdigest()[:12].encode()


def rounded_vectors(texts: Sequence[str]) -> NDArray[np.int8]:
    """As they ship: a byte for each number."""
    saved = unpacked(SHIPPED.read_bytes() if SHIPPED.exists() else b"")
    known = dict(zip(saved.get("keys", ()), saved.get("vectors", ()), strict=True))
    return np.array([known[key] if (key := key_of(text)) in known else _rounded(text) for text in texts], np.int8)


def _rounded(text: str) -> NDArray[np.int8]:
    (vector,) = vectors([text])
    return np.asarray(np.round(vector * 127 / np.abs(vector).max()), np.int8)


def unit(rows: Vectors | NDArray[np.int8]) -> Vectors:
    floats = rows.astype(np.float32)
    return np.asarray(floats / np.linalg.norm(floats, axis=1, keepdims=True), np.float32)


@dataclass
class Learner:
    """Kernel ridge regression."""

    examples: Callable[[], dict[str, str]]  # each text, with its label
    sharpness: float
    penalty: float

    def scores(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """For each text, about 1 for the label that it has, and about 0 for all if it is like no example."""
        model = self._model
        rows = ridge.gaussian(vectors(texts), model["known"], self.sharpness) @ model["weights"]
        return [dict(zip(map(str, model["labels"]), map(float, row), strict=True)) for row in rows]

    @cached_property
    def _model(self) -> Arrays:
        recipe = repr((self.examples(), MULTILINGUAL, _MAX_TOKENS, self.sharpness, self.penalty))
        return trained_once("multilingual", hashlib.sha256(recipe.encode()).hexdigest()[:16], self._train)

    def _train(self) -> Arrays:
        examples = self.examples()
        known, labels = unit(rounded_vectors(list(examples))), sorted(set(examples.values()))
        wanted = [[own == label for label in labels] for own in examples.values()]
        weights = ridge.fit(ridge.gaussian(known, known, self.sharpness), wanted, self.penalty)
        return {"known": known, "labels": labels, "weights": weights}
