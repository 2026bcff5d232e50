"""Judges whether a sentence is a request of its own: kernel ridge regression on the shipped examples."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from backends.encoders.inference import EMBEDDER, Vectors, embed

_MAX_TOKENS = 64  # as in the hold rules, whose embeddings are then found in the cache
_RIDGE = 0.3


def embedded(texts: Sequence[str]) -> Vectors:
    return embed(texts, EMBEDDER, _MAX_TOKENS)


def standing(vectors: Vectors) -> Vectors:
    """About 1 for "How do I print?", and about -1 for "Has anyone else reported this?"."""
    known, weights = _model()
    return _kernel(vectors, known) @ weights


def _kernel(first: Vectors, second: Vectors) -> Vectors:
    return np.asarray(np.exp(first @ second.T - 1), np.float32)


@cache
def _model() -> tuple[Vectors, Vectors]:
    labelled, label = {}, 0
    for line in Path(__file__).with_name("examples.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("["):
            label = 1 if line == "[request]" else -1
        elif line and not line.startswith("#"):
            labelled[line] = label
    known = embedded(list(labelled))
    weights = np.linalg.solve(_kernel(known, known) + _RIDGE * np.eye(len(known)), list(labelled.values()))
    return known, weights.astype(np.float32)
