"""Fits the classifier's model."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from backends.encoders.inference import Vectors
from cases.storage.examples import Example, text_key
from judgement import ridge
from judgement.intent import features
from judgement.intent.model import INTENTS, URGENCIES, Model, softmax
from judgement.intent.shipped import shipped_examples, unclear_mails

_PENALTY = 2.5
_FOLDS = 5
_UNCLEAR_WEIGHT = 3.0  # they are few
_TIDINESS = 0.4  # the shipped examples are easier than real mail, so confidence measured on them is cut by this


def train(learned: Sequence[Example], known: Mapping[str, NDArray[np.float16]]) -> Model:
    """On the shipped examples and these. `known` has meanings by key, which spares embedding those texts again."""
    by_key = shipped_examples() | {example.key: example for example in learned}
    examples = list(by_key.values())
    unclear = [mail for mail in unclear_mails() if text_key(*mail) not in by_key]
    keys = [*by_key, *(text_key(*mail) for mail in unclear)]
    texts = [features.gist(e.subject, e.body) for e in examples] + [features.gist(*mail) for mail in unclear]
    meanings = np.array([known[k] if k in known else features.meaning(t) for k, t in zip(keys, texts, strict=True)])
    centre = meanings.mean(axis=0, dtype=np.float32)
    dense = features.centred(meanings, centre)
    terms, wording = _term_matrix(texts)

    weight = np.array([1.0] * len(examples) + [_UNCLEAR_WEIGHT] * len(unclear))
    no_label = [-1] * len(unclear)
    tasks = (
        ([INTENTS.index(e.intent) for e in examples] + no_label, len(INTENTS)),
        ([URGENCIES.index(e.urgency) if e.urgency else -1 for e in examples] + no_label, len(URGENCIES)),
        ([0] * len(examples) + [1] * len(unclear), 2),
    )
    heads = []
    for labels, classes in tasks:
        rows = np.flatnonzero(np.array(labels) >= 0)
        heads.append(_calibrated(dense[rows], wording[rows], np.array(labels)[rows], classes, weight[rows]))
    heads[0] *= 1 - _TIDINESS * (1 - len(learned) / len(examples))
    weights = np.hstack(heads).astype(np.float32)
    return Model(centre, terms, weights, np.array(keys, np.bytes_), meanings, np.array(len(examples)))


def _term_matrix(texts: Sequence[str]) -> tuple[NDArray[np.uint32], sparse.csr_array]:
    hashes, values = zip(*map(features.wording, texts), strict=True)
    terms, columns = np.unique(np.concatenate(hashes), return_inverse=True)
    return terms, sparse.csr_array((np.concatenate(values), columns, np.cumsum([0, *map(len, hashes)])))


def _calibrated(
    dense: Vectors, wording: sparse.csr_array, labels: NDArray[np.int64], classes: int, weight: NDArray[np.float64]
) -> Vectors:
    """Weights scaled so that a softmax of the scores is as confident as it was right on rows left out."""
    targets = (np.eye(classes)[labels] - 1 / classes).astype(np.float32)
    fold = np.arange(len(labels)) % _FOLDS
    left_out = np.zeros_like(targets)
    for number in range(_FOLDS):
        seen, unseen = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
        fitted = _fit(dense[seen], wording[seen], targets[seen], weight[seen])
        left_out[unseen] = dense[unseen] @ fitted[: dense.shape[1]] + wording[unseen] @ fitted[dense.shape[1] :]

    def surprise(scale: float) -> float:
        return float(-np.log(softmax(left_out * scale)[np.arange(len(labels)), labels] + 1e-9).mean())

    scale: float = min((step / 4 for step in range(4, 49)), key=surprise)
    return _fit(dense, wording, targets, weight) * scale


def _fit(dense: Vectors, wording: sparse.csr_array, targets: Vectors, weight: NDArray[np.float64]) -> Vectors:
    """A weight for each feature. The matrix of all pairs of examples is never built."""
    solution = ridge.fit(lambda by: dense @ (dense.T @ by) + wording @ (wording.T @ by), targets, _PENALTY, weight)
    return np.vstack([dense.T @ solution, wording.T @ solution])
