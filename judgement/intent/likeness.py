"""Tells whether a mail is another one in other words. It reuses the embeddings that the classifier has made."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backends.encoders.inference import Vectors
from judgement import multilingual
from judgement.intent import features
from judgement.intent.model_cache import shipped_model

REWORDED_FROM = 0.7  # mail that only shares its topic seldom gets this far
SAME_POINT_FROM = 0.5  # for a sentence, in a mail that is a rewording as a whole
_FOREIGN_SAME_POINT_FROM = 0.65


def directions(meanings: Sequence[NDArray[np.float16]]) -> Vectors:
    """Unit vectors. They go by the shipped model, so that nothing that is taught shifts what counts as alike."""
    centre = shipped_model().centre
    if not meanings:
        return np.empty((0, centre.size), np.float32)
    return np.asarray(features.centred(np.array(meanings), centre) / len(centre) ** 0.5, np.float32)


def likeness(text: str, known: Vectors) -> Vectors:
    """To each of the known directions: 1 for the same text, and about 0 for an unrelated one."""
    return np.asarray(known @ directions([features.meaning(text)])[0])


def makes_same_point(sentence: str, known: Sequence[str], *, foreign: bool = False) -> bool:
    if foreign:
        return bool(
            (multilingual.vectors(known) @ multilingual.vectors([sentence])[0] >= _FOREIGN_SAME_POINT_FROM).any()
        )
    return bool((likeness(sentence, directions([features.meaning(text) for text in known])) >= SAME_POINT_FROM).any())
