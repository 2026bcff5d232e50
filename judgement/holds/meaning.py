"""Judges a text by its meaning: kernel ridge regression on the embeddings of the shipped examples."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from backends.encoders.inference import E5, EMBEDDER, Vectors, embed
from cases.holds import Hold
from judgement import ridge
from judgement.labelled import labelled_lines
from judgement.saved import Arrays, trained_once

ROUTINE = "routine"
STUCK = "stuck"  # one person cannot get in: at most a faint sign, of the same kind as an outage
# Each encoder's name, the prefix it was trained with, and its weight. The classifier loads the same two.
_ENCODERS = ((EMBEDDER, "", 0.7), (E5, "query: ", 1.3))
_RIDGE = 0.1
_MAX_TOKENS = 64
_GLANCE_SHARPNESS = 1.5
_PLAINLY_ROUTINE = 0.15  # a score at a glance
_MAX_SUSPECTS = 16
_EXAMPLES = Path(__file__).with_name("examples")


@dataclass(frozen=True)
class Likeness:
    hold: Hold
    score: float  # about 0 for routine text, and 1 for a plain case of the hold
    alone: float  # the same for this hold alone: strange text is a little like several


@cache
def examples() -> dict[str, str]:
    """Each shipped text, with the name of its hold, or ROUTINE or STUCK."""
    return labelled_lines(*sorted(_EXAMPLES.glob("*.txt")))


def suspects(texts: Sequence[str]) -> list[str]:
    """Those worth judging. The first encoder alone tells, for a third of the cost of both."""
    centre, known, _, weights = _model()
    vectors = _centred(embed(texts, EMBEDDER, _MAX_TOKENS)[None], centre[:1])[0]
    scores = ridge.gaussian(vectors, known[0], _GLANCE_SHARPNESS) @ weights
    return [texts[at] for at in np.argsort(-scores, kind="stable")[:_MAX_SUSPECTS] if scores[at] >= _PLAINLY_ROUTINE]


def judge(texts: Sequence[str], off: Collection[str] = ()) -> list[Likeness]:
    """For each text, the likeliest hold of those that are not switched off."""
    centre, known, weights, _ = _model()
    holds = [Hold.OUTAGE if label == STUCK else Hold(label) for label in _labels()]
    scores = _kernel(_centred(_embedded(texts), centre), known) @ weights * [hold not in off for hold in holds]
    # The sum catches a sentence halfway between two holds, and the highest alone is less often fooled.
    return [
        Likeness(holds[top], float(row.sum() + row[top]) / 2, 0 if _labels()[top] == STUCK else float(row[top]))
        for row, top in zip(scores, scores.argmax(axis=1), strict=True)
    ]


@cache
def _labels() -> list[str]:
    return sorted(set(examples().values()) - {ROUTINE})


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
    wanted = [[label == each for each in _labels()] for label in examples().values()]
    glance = ridge.fit(ridge.gaussian(known[0], known[0], _GLANCE_SHARPNESS), np.sum(wanted, axis=1), _RIDGE)
    weights = ridge.fit(_kernel(known, known), wanted, _RIDGE)
    return {"centre": centre, "known": known, "weights": weights, "glance": glance}


@cache
def _model() -> tuple[Vectors, Vectors, Vectors, Vectors]:
    recipe = repr((examples(), _ENCODERS, _MAX_TOKENS, _RIDGE, _GLANCE_SHARPNESS))
    saved = trained_once("holds", hashlib.sha256(recipe.encode()).hexdigest()[:16], _train)
    return saved["centre"], saved["known"], saved["weights"], saved["glance"]
