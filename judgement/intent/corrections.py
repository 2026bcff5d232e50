"""Carries a reviewer's correction over to the same mail in other words, and no further."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from redis import Redis

from backends.encoders.inference import Vectors
from cases.storage.examples import Example, Examples
from judgement.intent import features
from judgement.intent.likeness import REWORDED_FROM, directions, likeness
from judgement.intent.model import Model

_VOTERS = 5


class Corrections:
    def __init__(self, examples: Sequence[Example], model: Model) -> None:
        """The model spares embedding the examples that it was trained on."""
        self._examples, known = [example for example in examples if example.sender], model.known_meanings()
        self._directions: Vectors = directions(
            [
                known[key] if (key := e.key) in known else features.meaning(features.gist(e.subject, e.body))
                for e in self._examples
            ]
        )

    def reworded_in(self, text: str) -> Example | None:
        """Where corrections disagree, each customer's mail has one vote, and a tie goes to the closest."""
        alike, voters = likeness(text, self._directions), dict[str, Example]()
        close = np.flatnonzero(alike >= REWORDED_FROM)
        for place in close[np.argsort(-alike[close], kind="stable")]:
            voters.setdefault(self._examples[place].sender, self._examples[place])
        if not (votes := list(voters.values())[:_VOTERS]):
            return None
        intent = Counter(vote.intent for vote in votes).most_common(1)[0][0]
        agreed = [vote for vote in votes if vote.intent == intent]
        urgencies = Counter(vote.urgency for vote in agreed if vote.urgency).most_common(1)
        return replace(agreed[0], urgency=urgencies[0][0] if urgencies else None)


_current: dict[str, Corrections] = {}  # at most one, by the version of its examples


def current_corrections(redis: Redis, version: str, model: Model) -> Corrections:
    """They follow the store at once, even while the model lags behind it."""
    if not (corrections := _current.get(version)):
        corrections = Corrections(Examples(redis).all(), model)
        _current.clear()
        _current[version] = corrections
    return corrections
