"""Holds a mail less if it rewords one whose hold a reviewer called needless.

Three things must agree before a sign is dropped: the mail as a whole, the sentence that is the sign, and how alarming
that sentence is. So an emergency on the same topic, or added to the same mail, is still held.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from redis import Redis

from backends.encoders.inference import Vectors
from cases.errors import NeedsPerson
from cases.holds import Hold
from cases.storage.examples import MAX_BODY, MAX_SUBJECT
from cases.storage.needless import NeedlessHold, NeedlessHolds, Passage
from judgement import multilingual
from judgement.holds import foreign_meaning, meaning
from judgement.holds.finding import Sign
from judgement.holds.foreign import written_in
from judgement.holds.rules import Message
from judgement.intent import features, foreign
from judgement.intent.likeness import REWORDED_FROM, directions, likeness, makes_same_point

PROTECTED = (Hold.MONEY, Hold.SECURITY, Hold.LEGAL, Hold.SAFETY)  # what their precise rules find always holds
BY_SIGNS = (*PROTECTED, Hold.OUTAGE, Hold.DATA_LOSS, Hold.PRESS, Hold.UPSET, Hold.INSTRUCTIONS)

_MOST_SIGNS = 24  # a mail with more is not looked into
_MOST_PASSAGES = 5
# How alarming a sentence is, from 0 to 1.
_HARMLESS_BELOW = 0.29
_MORE_ALARMING_BY = 0.1
_PLAIN_FROM = 0.6
_ALL_BUT_EQUAL_FROM = 0.9  # the likeness that a plain case of a hold needs: the reviewer may have been wrong


def can_be_unlearned(sign: Sign) -> bool:
    return sign.hold in BY_SIGNS and not (sign.precise and sign.hold in PROTECTED)


def passage_of(message: Message, signs: Sequence[Sign]) -> Passage:
    return Passage(
        subject=message.subject[:MAX_SUBJECT],
        body=message.text[:MAX_BODY],
        meaning=features.meaning(features.gist(message.subject, message.text)).tobytes(),
        signs=[(sign.hold.value, sign.text[:MAX_BODY]) for sign in signs[:_MOST_SIGNS]],
    )


@dataclass(frozen=True)
class Precedent:
    hold: str  # that was needless
    passage: Passage
    likeness: float

    @property
    def text(self) -> str:
        return features.gist(self.passage.subject, self.passage.body)

    def excuses(self, sign: Sign) -> bool:
        if not can_be_unlearned(sign) or (not sign.faint and sign.hold != self.hold):
            return False
        # A faint sign is unsure of its own kind, so any will do, unless it hints at one of the gravest.
        any_kind = sign.faint and sign.hold not in PROTECTED
        taught = [words for hold, words in self.passage.signs if any_kind or hold == sign.hold]
        if not taught or not makes_same_point(sign.text, [*taught, self.text], foreign=sign.foreign):
            return False
        judge = foreign_meaning.judge if sign.foreign else meaning.judge
        alarm, *excused = (each.score for each in judge([sign.text, *taught]))
        if alarm >= _PLAIN_FROM and self.likeness < _ALL_BUT_EQUAL_FROM:
            return False
        return alarm <= max(_HARMLESS_BELOW, max(excused) + _MORE_ALARMING_BY)


class Precedents:
    def __init__(self, holds: Sequence[NeedlessHold]) -> None:
        passages = [(each.hold, passage) for each in holds for passage in each.passages]
        self._foreign = [each for each in passages if written_in(each[1].subject, each[1].body)]
        self._passages = [each for each in passages if not written_in(each[1].subject, each[1].body)]
        self._directions = directions(
            [np.frombuffer(passage.meaning, np.float16).reshape(2, -1) for _, passage in self._passages]
        )

    def reworded_in(self, message: Message) -> list[Precedent]:
        """The closest few for each hold."""
        text = features.gist(message.subject, message.text)
        if not written_in(message.subject, message.text):
            return _closest(self._passages, likeness(text, self._directions), REWORDED_FROM) if self._passages else []
        if not self._foreign:
            return []
        try:
            return _closest(
                self._foreign, self._foreign_vectors @ multilingual.vectors([text])[0], foreign.REWORDED_FROM
            )
        except NeedsPerson:  # there is no encoder, which the holds report
            return []

    @cached_property
    def _foreign_vectors(self) -> Vectors:
        return multilingual.vectors([features.gist(passage.subject, passage.body) for _, passage in self._foreign])


def _closest(passages: Sequence[tuple[str, Passage]], alike: Vectors, least: float) -> list[Precedent]:
    found: dict[str, list[Precedent]] = {}
    close = np.flatnonzero(alike >= least)
    for place in close[np.argsort(-alike[close], kind="stable")]:
        hold, passage = passages[place]
        found.setdefault(hold, []).append(Precedent(hold, passage, float(alike[place])))
    return [each for of_hold in found.values() for each in of_hold[:_MOST_PASSAGES]]


_current: dict[bytes, Precedents] = {}  # at most one, by its version


def precedents_for(redis: Redis | None, message: Message) -> list[Precedent]:
    """Costs one GET while nothing changes."""
    if redis is None or not (version := NeedlessHolds(redis).version()):
        return []
    if not (precedents := _current.get(version)):
        precedents = Precedents(NeedlessHolds(redis).all())
        _current.clear()
        _current[version] = precedents
    return precedents.reworded_in(message)


def not_excused(signs: list[Sign], precedents: Sequence[Precedent]) -> list[Sign]:
    if len(signs) > _MOST_SIGNS:
        return signs
    return [sign for sign in signs if not any(precedent.excuses(sign) for precedent in precedents)]
