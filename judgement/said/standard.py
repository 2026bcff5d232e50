"""Whether a line is standard wording or a person's own: kernel ridge regression on the shipped examples."""

import hashlib
from functools import cache
from pathlib import Path

from backends.encoders.inference import EMBEDDER, Vectors, embed
from judgement import ridge
from judgement.labelled import labelled_lines
from judgement.saved import Arrays, trained_once
from mail.reading import notices

_MAX_TOKENS = 64  # as in the hold rules, whose embeddings are then found in the cache
_RIDGE, _SHARPNESS = 0.2, 2
_KINDS = ("notice", "signature", "said")


@cache
def examples() -> dict[str, str]:
    return dict.fromkeys(notices.examples(), "notice") | labelled_lines(Path(__file__).with_name("lines.txt"))


def standard(text: str, kind: str) -> float:
    """About 1 for a "notice" or a line of a "signature", and about -1 for what a customer says."""
    model = _model()
    scores = (ridge.gaussian(_embedded([text]), model["known"], _SHARPNESS) @ model["weights"])[0]
    return float(scores[_KINDS.index(kind)] - scores[-1])


def _embedded(texts: list[str]) -> Vectors:
    return embed([" ".join(text.split()) for text in texts], EMBEDDER, _MAX_TOKENS)


@cache
def _model() -> Arrays:
    def train() -> Arrays:
        known = _embedded(list(examples()))
        wanted = [[label == kind for kind in _KINDS] for label in examples().values()]
        return {"known": known, "weights": ridge.fit(ridge.gaussian(known, known, _SHARPNESS), wanted, _RIDGE)}

    recipe = repr((examples(), EMBEDDER, _MAX_TOKENS, _RIDGE, _SHARPNESS))
    return trained_once("said", hashlib.sha256(recipe.encode()).hexdigest()[:16], train)
