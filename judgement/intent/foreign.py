"""The intent and urgency of mail in other languages, from the same examples through the multilingual encoder."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import cast

import numpy as np
from redis import Redis

from backends.encoders.inference import Vectors
from cases.model import Intent
from cases.storage.examples import Example, Examples
from judgement import multilingual, ridge
from judgement.holds import foreign_meaning
from judgement.holds.foreign import written_in
from judgement.intent.features import gist
from judgement.intent.model import INTENTS, URGENCIES, softmax
from judgement.intent.shipped import shipped_examples, unclear_mails
from judgement.labelled import labelled_lines

REWORDED_FROM = 0.8  # between two mails' vectors, also in different languages
_SHARPNESS, _PENALTY = 1.5, 0.5
_SCALES = (5, 5, 6)  # of the scores for intent, urgency and clarity, so that a softmax is about as sure as it is right
_UNCLEAR_WEIGHT = 3.0
_MOST_TAUGHT = 300  # each is embedded by the first foreign mail that a worker sees


@cache
def _labelled() -> list[Example]:
    own = labelled_lines(Path(__file__).with_name("foreign_examples.txt"))
    foreign = [Example("", text, cast(Intent, intent), "low") for text, intent in own.items()]
    billing = [Example("", text, "billing", "medium") for text in foreign_meaning.on_money()]
    return [*shipped_examples().values(), *foreign, *billing]


def shipped_texts() -> list[str]:
    return [gist(e.subject, e.body) for e in _labelled()] + [gist(*mail) for mail in unclear_mails()]


@dataclass(frozen=True)
class ForeignModel:
    known: Vectors  # the shipped examples, the unclear mails, then what the team has taught
    weights: Vectors
    taught: Sequence[Example]

    def apply(self, text: str) -> tuple[Vectors, Vectors, float]:
        """As `Model.apply`."""
        scores = (ridge.gaussian(multilingual.vectors([text]), self.known, _SHARPNESS) @ self.weights)[0]
        heads = np.split(scores, [len(INTENTS), len(INTENTS) + len(URGENCIES)])
        intents, urgencies, clarity = (softmax(head * scale) for head, scale in zip(heads, _SCALES, strict=True))
        return intents, urgencies, float(clarity[1])

    def reworded_in(self, text: str) -> Example | None:
        """The closest of the reviewers' corrections, if the text is that mail in other words."""
        alike = self.known[len(self.known) - len(self.taught) :] @ multilingual.vectors([text])[0]
        close = [at for at, example in enumerate(self.taught) if example.sender and alike[at] >= REWORDED_FROM]
        return self.taught[max(close, key=alike.__getitem__)] if close else None


@cache
def _shipped_vectors() -> Vectors:
    return multilingual.unit(multilingual.rounded_vectors(shipped_texts()))


def _train(taught: Sequence[Example], theirs: Sequence[Vectors]) -> ForeignModel:
    rows = [*_labelled(), *[None] * len(unclear_mails()), *taught]
    known = np.vstack([_shipped_vectors(), *theirs])
    kernel, weight = ridge.gaussian(known, known, _SHARPNESS), np.array([1 if e else _UNCLEAR_WEIGHT for e in rows])
    tasks = (
        ([INTENTS.index(e.intent) if e else -1 for e in rows], len(INTENTS)),
        ([URGENCIES.index(e.urgency) if e and e.urgency else -1 for e in rows], len(URGENCIES)),
        ([0 if e else 1 for e in rows], 2),
    )
    heads = []
    for labels, classes in tasks:
        seen, head = np.flatnonzero(np.array(labels) >= 0), np.zeros((len(rows), classes), np.float32)
        targets = np.eye(classes)[np.array(labels)[seen]] - 1 / classes
        head[seen] = ridge.fit(kernel[np.ix_(seen, seen)], targets, _PENALTY, weight[seen])
        heads.append(head)
    return ForeignModel(known, np.hstack(heads), taught)


@cache
def shipped_foreign_model() -> ForeignModel:
    return _train([], [])


_current: dict[str, ForeignModel] = {}  # at most one, by the version of its examples


def current_foreign_model(redis: Redis | None) -> ForeignModel:
    """It learns from the team's foreign examples and from their corrections in any language."""
    if redis is None or not (version := Examples(redis).version()):
        return shipped_foreign_model()
    if version not in _current:
        ranked = [(not written_in(e.subject, e.body), not e.sender, e) for e in Examples(redis).all()]
        wanted = sorted((row for row in ranked if not all(row[:2])), key=lambda row: row[:2])
        taught = [example for *_, example in wanted[:_MOST_TAUGHT]]
        last = next(iter(_current.values()), shipped_foreign_model())
        had = dict(zip((e.key for e in last.taught), last.known[len(_shipped_vectors()) :], strict=True))
        theirs = [had[e.key] if e.key in had else multilingual.vectors([gist(e.subject, e.body)])[0] for e in taught]
        _current.clear()
        _current[version] = _train(taught, theirs)
    return _current[version]
