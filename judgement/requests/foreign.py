"""Mail in other languages is not split. This notices when one answer would leave a question out."""

from collections.abc import Iterator
from pathlib import Path

from basics.sentences import sentences, tidy
from judgement import multilingual
from judgement.holds.pieces import word_count
from judgement.labelled import labelled_lines

_MOST_SENTENCES, _MIN_WORDS = 30, 4
_SAME_MATTER_FROM = 0.45  # similarity
_HEAD_START = 0.3  # of asking over pleading, since a missed request costs more than a hold


def foreign_examples() -> dict[str, str]:
    return labelled_lines(Path(__file__).with_name("foreign_examples.txt"))


_LEARNER = multilingual.Learner(foreign_examples, sharpness=1.3, penalty=0.2)


def asks_several_things(text: str) -> bool:
    said = [each for each in sentences(tidy(text)) if word_count(each) >= _MIN_WORDS][:_MOST_SENTENCES]
    if len(said) < 2 or len(matters := list(_matters(said))) < 2:
        return False
    vectors = multilingual.vectors(matters)
    return bool((vectors @ vectors.T < _SAME_MATTER_FROM).any())


def _matters(said: list[str]) -> Iterator[str]:
    """Many a request has no question mark, and in Japanese hardly any has. "Why is that?" is about what went before."""
    before = ""
    for sentence, scores in zip(said, _LEARNER.scores(said), strict=True):
        is_question = sentence[-1] in "?؟"
        if scores["pleads"] > max(scores["asks"] + _HEAD_START, 0 if is_question else scores["tells"]):
            if is_question and before:
                yield before
            continue
        if is_question or scores["asks"] > scores["tells"]:
            yield sentence
        before = sentence
