"""Mail in other languages is not split. This notices when one answer would leave a question out."""

from basics.sentences import sentences, tidy
from judgement import multilingual
from judgement.holds.pieces import word_count

_MOST_QUESTIONS, _MIN_WORDS = 8, 4
_SAME_MATTER_FROM, _EMPTY_FROM = 0.35, 0.6  # similarities
_EMPTY = (
    *("Can you help me?", "What can I do?", "How do I do that?", "Is that possible?", "Does anyone know why?"),
    *("How can I solve this problem?", "What am I doing wrong?", "Where do I find it?", "How are you?"),
)


def asks_several_things(text: str) -> bool:
    asked = [each for each in sentences(tidy(text)) if each[-1] in "?؟" and word_count(each) >= _MIN_WORDS]
    if len(asked) < 2:
        return False
    vectors = multilingual.vectors(asked[:_MOST_QUESTIONS])
    own = vectors[(vectors @ multilingual.vectors(_EMPTY).T).max(axis=1) < _EMPTY_FROM]
    return bool((own @ own.T < _SAME_MATTER_FROM).any())
