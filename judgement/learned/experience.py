"""Which articles answered questions like this one: a kernel ridge regression on its nearest lessons.

It is fitted anew for each question, in milliseconds. So there is no model to train or to share, a new lesson counts at
once, and one that is removed leaves no trace.
"""

from collections import defaultdict
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray
from redis import Redis

from backends.encoders.inference import Vectors
from backends.knowledge.backlog import Job
from backends.knowledge.citing import Catalogue
from backends.knowledge.embeddings import MODEL, unpacked
from backends.knowledge.ranking import Vote
from backends.knowledge.words import Terms
from cases.storage.lessons import Gist, Lesson, Lessons, Position
from judgement import ridge
from judgement.learned.multilingual import MultilingualLessons

_NEIGHBOURS = 120
_SHARPNESS, _WORDS_WEIGHT, _PENALTY = 3, 0.7, 1.0
# How like the nearest lesson a question must be, for the lessons to count at all and to count in full.
_STRANGE, _FAMILIAR = 0.35, 0.55
_UNFIT = -0.5
_CHECKED = 3  # so many of the best are fitted again without their strongest voter; the rest count as one voter's


class Experience:
    def __init__(self, redis: Redis | None, mailboxes: Collection[str] | None = None) -> None:
        """Without Redis it knows only what `add` tells it. `mailboxes`: only their lessons count."""
        self._mailboxes = mailboxes
        self._lessons, self._position = Lessons(redis) if redis else None, Position()
        self._gists: dict[str, Gist] = {}
        self._rows: list[Gist] = []
        self._vectors: Vectors | None = None
        self._multilingual = MultilingualLessons(self._lessons)

    def add(self, lesson: Lesson) -> None:
        """For this process only, as in a backtest."""
        self._take({lesson.id: lesson.gist if lesson.gist.fits or lesson.gist.unfit else None})
        if lesson.id in self._gists:
            self._multilingual.add(lesson)

    def catch_up(self) -> None:
        if self._lessons:
            now, changes = self._lessons.changes(self._position)
            if now.store != self._position.store or now.change < self._position.change:
                self._gists, self._vectors = {}, None
                self._multilingual = MultilingualLessons(self._lessons)
            self._position = now
            self._take({id_: gist if gist and self._counts(gist) else None for id_, gist in changes.items()})
        if self._vectors is None and self._gists:
            self._rows = list(self._gists.values())
            self._vectors = _vectors_of(self._rows)

    def unembedded(self) -> list[Job]:
        self.catch_up()
        return self._multilingual.unembedded(self._gists)

    def votes(self, vector: Vectors, terms: Terms, catalogue: Catalogue, model: str = MODEL) -> dict[int, Vote]:
        """By the articles' places in the catalogue. An article that is gone gets none. `model` made the vector."""
        self.catch_up()
        rows, known = (self._rows, self._vectors) if model == MODEL else self._multilingual.table(self._gists)
        if known is None:
            return {}
        closeness = np.einsum("ld,d->l", known, vector)
        nearest = np.argsort(-closeness, kind="stable")[:_NEIGHBOURS]
        if not (trust := float(np.interp(closeness[nearest[0]], (_STRANGE, _FAMILIAR), (0, 1)))):
            return {}
        gists, vectors = [rows[row] for row in nearest], np.vstack([known[nearest], vector])
        words = _shared_words([*(np.frombuffer(gist.terms, np.uint32) for gist in gists), np.unique(terms)])
        kernel = ridge.gaussian(vectors, vectors, _SHARPNESS) + _WORDS_WEIGHT * words
        targets: dict[int, Vectors] = defaultdict(lambda: np.zeros(len(gists), np.float32))
        for row, gist in enumerate(gists):
            for place, target in _targets(gist, catalogue).items():
                targets[place][row] = trust * target
        voters, weights = np.array([gist.voter for gist in gists]), _weights(kernel, np.ones(len(gists), bool))
        totals = {place: float(weights @ target) for place, target in targets.items()}
        votes = {place: Vote(total, max(total, 0)) for place, total in totals.items()}
        for place in sorted(totals, key=totals.__getitem__)[-_CHECKED:]:
            others = voters != voters[(weights * targets[place]).argmax()]
            votes[place] = Vote(totals[place], max(totals[place] - float(_weights(kernel, others) @ targets[place]), 0))
        return votes

    def _counts(self, gist: Gist) -> bool:
        return self._mailboxes is None or gist.mailbox in self._mailboxes

    def _take(self, changes: dict[str, Gist | None]) -> None:
        self._multilingual.notice(changes)
        for id_, gist in changes.items():
            if self._gists.pop(id_, None):
                self._vectors = None
            if gist:
                self._gists[id_] = gist
        if self._vectors is not None and (added := list(filter(None, changes.values()))):
            self._rows, self._vectors = self._rows + added, np.vstack([self._vectors, _vectors_of(added)])


def _weights(kernel: Vectors, counted: NDArray[np.bool_]) -> Vectors:
    """How much each lesson says about the question, which is the kernel's last row."""
    weights, rows = np.zeros(len(counted), np.float32), np.flatnonzero(counted)
    weights[rows] = ridge.fit(kernel[np.ix_(rows, rows)], kernel[-1, rows], _PENALTY) if len(rows) else 0
    return weights


def _vectors_of(gists: list[Gist]) -> Vectors:
    return unpacked([gist.vector for gist in gists])


def _targets(gist: Gist, catalogue: Catalogue) -> dict[int, float]:
    fits, unfit = ({catalogue.place(citation) for citation in cited} for cited in (gist.fits, gist.unfit))
    known = [place for place in fits if place is not None]
    return {place: _UNFIT for place in unfit if place is not None} | {place: 1 / len(known) for place in known}


def _shared_words(texts: list[Terms]) -> Vectors:
    """The cosine of each pair. A word counts by how rare it is among these, which is what tells them apart."""
    _, columns, holders = np.unique(np.concatenate(texts), return_inverse=True, return_counts=True)
    table = np.zeros((len(texts), len(holders)), np.float32)
    table[np.repeat(range(len(texts)), list(map(len, texts))), columns] = np.log((len(texts) + 1) / holders)[columns]
    shared = (table / np.linalg.norm(table, axis=1, keepdims=True).clip(1e-9))[:, holders > 1]
    cosines = np.asarray(shared @ shared.T)
    np.fill_diagonal(cosines, 1)
    return cosines
