"""Judges a text by its meaning: kernel ridge regression on the embeddings of the shipped examples."""

import hashlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from backends.encoders.inference import E5, EMBEDDER, Vectors, embed
from cases.holds import Hold
from judgement import ridge
from judgement.labelled import labelled_lines
from judgement.saved import Arrays, trained_once

ROUTINE = "routine"
# Each encoder's name, the prefix it was trained with, and its weight. The classifier loads the same two.
_ENCODERS = ((EMBEDDER, "", 0.7), (E5, "query: ", 1.3))
_RIDGE = 0.1
_MAX_TOKENS = 64
_EXAMPLES = Path(__file__).with_name("examples")


@cache
def examples() -> dict[str, str]:
    """Each shipped text, with the name of its hold or "routine"."""
    return labelled_lines(*sorted(_EXAMPLES.glob("*.txt")))


def judge(texts: Sequence[str]) -> list[tuple[Hold, float]]:
    """For each text, the likeliest hold and a score: about 0 if it is routine, about 1 if it needs any hold."""
    centre, known, weights = _model()
    scores = _kernel(_centred(_embedded(texts), centre), known) @ weights
    # The sum decides, so that a sentence halfway between two holds is not let through by both.
    return [(_holds()[row.argmax()], float(row.sum())) for row in scores]


@cache
def _holds() -> list[Hold]:
    return [Hold(label) for label in sorted(set(examples().values()) - {ROUTINE})]


def _embedded(texts: Sequence[str]) -> Vectors:
    """Indexed by encoder, text and dimension."""
    return np.stack([embed([prefix + text for text in texts], name, _MAX_TOKENS) for name, prefix, _ in _ENCODERS])


def _centred(vectors: Vectors, centre: Vectors) -> Vectors:
    """E5's vectors all point much the same way; what is left without their mean tells texts apart."""
    moved = vectors - centre
    return np.asarray(moved / np.linalg.norm(moved, axis=2, keepdims=True), np.float32)


def _kernel(first: Vectors, second: Vectors) -> Vectors:
    each = [ridge.gaussian(first[at], second[at], weight) for at, (_, _, weight) in enumerate(_ENCODERS)]
    return np.asarray(np.prod(each, axis=0))


def _train() -> Arrays:
    vectors = _embedded(list(examples()))
    centre = vectors.mean(axis=1, keepdims=True)
    known = _centred(vectors, centre)
    wanted = [[label == hold for hold in _holds()] for label in examples().values()]
    return {"centre": centre, "known": known, "weights": ridge.fit(_kernel(known, known), wanted, _RIDGE)}


@cache
def _model() -> tuple[Vectors, Vectors, Vectors]:
    recipe = repr((examples(), _ENCODERS, _MAX_TOKENS, _RIDGE))
    saved = trained_once("holds", hashlib.sha256(recipe.encode()).hexdigest()[:16], _train)
    return saved["centre"], saved["known"], saved["weights"]
