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

_HOLD_FROM, _DOUBT_FROM = 0.41, 0.27
_PRESSING_FROM = 0.375  # for the holds that raise the urgency, taken together
_NAMED_FROM, _ALARM_FROM = 0.33, 0.4  # the likeness to that hold alone; the second for one that alerts at once
_CONTEXT_WEIGHT, _CONTEXT_FLOOR = 0.35, 0.15
_FRAGMENT_WORDS, _FRAGMENT_PENALTY = 4, 0.15
_EXAMPLES = Path(__file__).with_name("foreign_examples")
_EMERGENCIES = [hold for hold in Hold if Trait.RAISES_URGENCY in hold.traits]
_CHANCE, _CHANCE_UP_TO = 0.06, 25


@dataclass(frozen=True)
class Found:
    hold: Hold
    text: str
    clear: bool
    pressing: bool  # it is some emergency, even if it is not clear which


@cache
def examples() -> dict[str, str]:
    return meaning.examples() | labelled_lines(*sorted(_EXAMPLES.glob("*.txt")))


def on_money() -> list[str]:
    return list(labelled_lines(_EXAMPLES / "money.txt"))


_LEARNER = Learner(examples, sharpness=1.3, penalty=0.2)


def judge(texts: Sequence[str], off: Collection[str] = ()) -> list[Likeness]:
    """As `meaning.judge`."""
    return [_likeness(scores, off) for scores in _LEARNER.scores(texts)]


def _likeness(scores: dict[str, float], off: Collection[str]) -> Likeness:
    kept = {label: score for label, score in scores.items() if label != ROUTINE and _hold(label) not in off}
    top = max(kept, key=kept.__getitem__)
    return Likeness(_hold(top), (sum(kept.values()) + kept[top]) / 2, 0 if top == STUCK else kept[top])


def _hold(label: str) -> Hold:
    return Hold.OUTAGE if label == STUCK else Hold(label)


def _in_context(likenesses: Sequence[Likeness], pieces: Sequence[str]) -> list[float]:
    """The score of the whole, which comes first, and of each piece in its light."""
    whole, *parts = (each.score for each in likenesses)
    chance = _CHANCE * math.log(min(len(pieces) + 1, _CHANCE_UP_TO))
    context = _CONTEXT_WEIGHT * max(whole, _CONTEXT_FLOOR) - chance
    penalties = (_FRAGMENT_PENALTY * (word_count(piece) < _FRAGMENT_WORDS) for piece in pieces)
    return [whole, *((1 - _CONTEXT_WEIGHT) * (s - less) + context for s, less in zip(parts, penalties, strict=True))]


def find(pieces: Sequence[str], gist: str, off: Collection[str]) -> list[Found]:
    """The strongest first. The mail as a whole comes last, since a sentence makes a better quote."""
    pieces = [piece for piece in pieces if any(map(str.isalpha, piece)) and examples().get(piece) != ROUTINE]
    if not pieces:
        return []
    texts = [gist or " ".join(pieces), *pieces]
    rows = _LEARNER.scores(texts)
    likes = [_likeness(row, off) for row in rows]
    alarms = [_likeness({label: row[label] for label in _EMERGENCIES}, off) for row in rows]
    scores, alarm_scores = _in_context(likes, pieces), _in_context(alarms, pieces)
    found = []
    for at in sorted(range(len(texts)), key=lambda at: (at == 0, -scores[at])):
        like, pressing = likes[at], alarm_scores[at] >= _PRESSING_FROM and likes[at].hold in _EMERGENCIES
        named_from = _ALARM_FROM if Trait.ALERTS_AT_ONCE in like.hold.traits else _NAMED_FROM
        if scores[at] >= _DOUBT_FROM or pressing:
            found.append(Found(like.hold, texts[at], scores[at] >= _HOLD_FROM and like.alone >= named_from, pressing))
    return found
