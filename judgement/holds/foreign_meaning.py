"""Judges text in other languages by its meaning. There are no word rules to fall back on, so doubt begins early."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cases.holds import Hold, Trait
from judgement.holds import meaning
from judgement.holds.meaning import ROUTINE, STUCK, Likeness
from judgement.holds.pieces import word_count
from judgement.labelled import labelled_lines
from judgement.multilingual import Learner

_HOLD_FROM, _DOUBT_FROM = 0.42, 0.3
_NAMED_FROM, _ALARM_FROM = 0.33, 0.4  # the likeness to that hold alone; the second for one that alerts at once
_CONTEXT_WEIGHT, _CONTEXT_FLOOR = 0.35, 0.15
_FRAGMENT_WORDS, _FRAGMENT_PENALTY = 4, 0.15
_CHANCE, _CHANCE_UP_TO = 0.04, 25


@dataclass(frozen=True)
class Found:
    hold: Hold
    text: str
    clear: bool


@cache
def examples() -> dict[str, str]:
    return meaning.examples() | labelled_lines(*sorted(Path(__file__).with_name("foreign_examples").glob("*.txt")))


_LEARNER = Learner(examples, sharpness=2, penalty=0.2)


def judge(texts: Sequence[str], off: Collection[str] = ()) -> list[Likeness]:
    """As `meaning.judge`."""
    judged = []
    for scores in _LEARNER.scores(texts):
        kept = {label: score for label, score in scores.items() if label != ROUTINE and _hold(label) not in off}
        top = max(kept, key=kept.__getitem__)
        judged.append(Likeness(_hold(top), (sum(kept.values()) + kept[top]) / 2, 0 if top == STUCK else kept[top]))
    return judged


def _hold(label: str) -> Hold:
    return Hold.OUTAGE if label == STUCK else Hold(label)


def scored(pieces: Sequence[str], gist: str, off: Collection[str]) -> list[tuple[float, Likeness, str]]:
    """Each piece in the light of the whole, the strongest first, and then the whole."""
    whole, *parts = judge([gist, *pieces], off)
    chance = _CHANCE * math.log(min(len(pieces) + 1, _CHANCE_UP_TO))
    context = _CONTEXT_WEIGHT * max(whole.score, _CONTEXT_FLOOR) - chance
    fragments = [_FRAGMENT_PENALTY * (word_count(piece) < _FRAGMENT_WORDS) for piece in pieces]
    each = [
        ((1 - _CONTEXT_WEIGHT) * (part.score - penalty) + context, part, piece)
        for piece, part, penalty in zip(pieces, parts, fragments, strict=True)
    ]
    return [*sorted(each, key=lambda entry: -entry[0]), (whole.score, whole, gist)]


def find(pieces: Sequence[str], gist: str, off: Collection[str]) -> list[Found]:
    pieces = [piece for piece in pieces if any(map(str.isalpha, piece)) and examples().get(piece) != ROUTINE]
    found = []
    for score, like, text in scored(pieces, gist or " ".join(pieces), off) if pieces else []:
        named_from = _ALARM_FROM if Trait.ALERTS_AT_ONCE in like.hold.traits else _NAMED_FROM
        if score >= _DOUBT_FROM:
            found.append(Found(like.hold, text, score >= _HOLD_FROM and like.alone >= named_from))
    return found
