"""Mail in other languages is not split. This notices when one answer would leave a question out."""

from pathlib import Path

from basics.sentences import sentences, tidy
from judgement import multilingual
from judgement.holds.pieces import word_count
from judgement.labelled import labelled_lines

_MOST_SENTENCES, _MIN_WORDS = 30, 4
_SAME_MATTER_FROM, _EMPTY_FROM = 0.35, 0.6  # similarities
_EMPTY = (
    *("Can you help me?", "What can I do?", "How do I do that?", "Is that possible?", "Does anyone know why?"),
    *("How can I solve this problem?", "What am I doing wrong?", "Where do I find it?", "How are you?"),
)


def foreign_examples() -> dict[str, str]:
    return labelled_lines(Path(__file__).with_name("foreign_examples.txt"))


_LEARNER = multilingual.Learner(foreign_examples, sharpness=1.3, penalty=0.2)


def asks_several_things(text: str) -> bool:
    said = [each for each in sentences(tidy(text)) if word_count(each) >= _MIN_WORDS]
    asked = list(filter(_may_ask, said[:_MOST_SENTENCES])) if len(said) > 1 else []
    if len(asked) < 2:
        return False
    vectors = multilingual.vectors(asked)
    own = vectors[(vectors @ multilingual.vectors(_EMPTY).T).max(axis=1) < _EMPTY_FROM]
    return bool((own @ own.T < _SAME_MATTER_FROM).any())


def _may_ask(sentence: str) -> bool:
    """Many a request has no question mark, and in Japanese hardly any has."""
    (scores,) = _LEARNER.scores([sentence])
    return sentence[-1] in "?؟" or scores["asks"] > scores["tells"]
