"""A trained classifier: plain arrays, and the arithmetic that applies them."""

from dataclasses import dataclass
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from backends.encoders.inference import Vectors
from cases.model import Intent, Urgency
from judgement.intent import features

INTENTS: tuple[Intent, ...] = get_args(Intent)
URGENCIES: tuple[Urgency, ...] = get_args(Urgency)


def softmax(scores: Vectors) -> Vectors:
    raised = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=-1, keepdims=True))


@dataclass(frozen=True)
class Model:
    centre: Vectors
    terms: NDArray[np.uint32]  # sorted
    weights: Vectors  # a row for each dimension of meaning, then each term; columns: intents, urgencies, clear, unclear
    keys: NDArray[np.bytes_]  # of the texts that it was trained on, the labelled ones first
    meanings: NDArray[np.float16]  # of the same texts
    labelled: NDArray[np.int64]  # how many have a label

    def apply(self, text: str) -> tuple[Vectors, Vectors, float]:
        """The probability of each intent, of each urgency, and that the text is no support request at all."""
        meaning = features.centred(features.meaning(text), self.centre)
        terms, values = features.wording(text)
        places = np.searchsorted(self.terms, terms).clip(max=len(self.terms) - 1)
        known = self.terms[places] == terms
        scores = meaning @ self.weights[: len(meaning)] + values[known] @ self.weights[len(meaning) + places[known]]
        intents, urgencies, clarity = map(softmax, np.split(scores, [len(INTENTS), len(INTENTS) + len(URGENCIES)]))
        return intents, urgencies, float(clarity[1])

    def nearest(self, text: str, count: int) -> list[str]:
        """The keys of the labelled examples that are closest in meaning."""
        known = features.centred(self.meanings[: int(self.labelled)], self.centre)
        order = np.argsort(-(known @ features.centred(features.meaning(text), self.centre)), kind="stable")
        return [key.decode() for key in self.keys[order[: max(count, 0)]]]

    def known_meanings(self) -> dict[str, NDArray[np.float16]]:
        return {key.decode(): meaning for key, meaning in zip(self.keys, self.meanings, strict=True)}
