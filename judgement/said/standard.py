"""Whether a line is standard wording or a person's own."""

from functools import cache
from pathlib import Path

from judgement.labelled import labelled_lines
from judgement.said.learner import Learner
from mail.reading import notices


@cache
def examples() -> dict[str, str]:
    return dict.fromkeys(notices.examples(), "notice") | labelled_lines(Path(__file__).with_name("lines.txt"))


_LEARNER = Learner(examples)


def standard(text: str, kind: str) -> float:
    """About 1 for a "notice" or a line of a "signature", and about -1 for what a customer says."""
    scores = _LEARNER.scores(text)
    return scores[kind] - scores["said"]
