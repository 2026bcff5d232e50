"""Judges whether a sentence is a request of its own: kernel ridge regression on the shipped examples."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from backends.encoders.inference import EMBEDDER, Vectors, embed
from judgement import ridge
from judgement.labelled import labelled_lines

_MAX_TOKENS = 64  # as in the hold rules, whose embeddings are then found in the cache
_RIDGE = 0.3


def embedded(texts: Sequence[str]) -> Vectors:
    return embed(texts, EMBEDDER, _MAX_TOKENS)


def standing(vectors: Vectors) -> Vectors:
    """About 1 for "How do I print?", and about -1 for "Has anyone else reported this?"."""
    known, weights = _model()
    return ridge.gaussian(vectors, known) @ weights


@cache
def _model() -> tuple[Vectors, Vectors]:
    labelled = labelled_lines(Path(__file__).with_name("examples.txt"))
    known = embedded(list(labelled))
    wanted = [1 if label == "request" else -1 for label in labelled.values()]
    return known, ridge.fit(ridge.gaussian(known, known), wanted, _RIDGE)
