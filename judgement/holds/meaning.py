"""Judges a text by its meaning: kernel ridge regression on the embeddings of the shipped examples.

It has a closed form, so the same examples always give the same model.
"""

import contextlib
import hashlib
import tempfile
import zipfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from backends.encoders.inference import E5, EMBEDDER, Vectors, embed
from cases.holds import Hold

ROUTINE = "routine"
# Each encoder's name, the prefix it was trained with, and its weight. The classifier loads the same two.
_ENCODERS = ((EMBEDDER, "", 0.7), (E5, "query: ", 1.3))
_RIDGE = 0.1
_MAX_TOKENS = 64
_EXAMPLES = Path(__file__).with_name("examples")


@cache
def examples() -> dict[str, str]:
    """Each shipped text, with the name of its hold or "routine"."""
    labelled, label = {}, ROUTINE
    for path in sorted(_EXAMPLES.glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("[") and line.endswith("]"):
                label = line.strip("[]")
            elif line and not line.startswith("#"):
                labelled[line] = label
    return labelled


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
    closeness = sum(weight * (first[at] @ second[at].T - 1) for at, (_, _, weight) in enumerate(_ENCODERS))
    return np.asarray(np.exp(closeness), np.float32)


def _train() -> tuple[Vectors, Vectors, Vectors]:
    vectors = _embedded(list(examples()))
    centre = vectors.mean(axis=1, keepdims=True)
    known = _centred(vectors, centre)
    wanted = np.array([[label == hold for hold in _holds()] for label in examples().values()], np.float32)
    kernel = _kernel(known, known)
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    return centre, known, np.asarray(np.linalg.solve(kernel, wanted), np.float32)


@cache
def _model() -> tuple[Vectors, Vectors, Vectors]:
    recipe = repr((examples(), _ENCODERS, _MAX_TOKENS, _RIDGE))
    name = f"{hashlib.sha256(recipe.encode()).hexdigest()[:16]}.npz"
    path = platformdirs.user_cache_path("support-triage") / "holds" / name
    with (
        contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.load(file, allow_pickle=False) as saved,
    ):
        return saved["centre"], saved["known"], saved["weights"]
    centre, known, weights = _train()
    with contextlib.suppress(OSError):  # a cache that cannot be written only costs time
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            np.savez(Path(scratch) / name, centre=centre, known=known, weights=weights)
            (Path(scratch) / name).replace(path)
    return centre, known, weights
