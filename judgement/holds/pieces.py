"""Cuts foreign text into pieces short enough that none waters down a threat, in scripts with or without spaces."""

import re
from collections.abc import Iterator

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u3040-\u30ff\u3400-\u9fff"
# About a word: Thai and Burmese have some four letters to one, and Chinese and Japanese two.
_WORD = re.compile(rf"(?:[\u0e00-\u109f]{{1,4}}|[\u3040-\u9fff]{{1,2}}|[^\s{_UNSPACED}]{{1,40}})\s*")
_CLAUSE_END = re.compile(r"(?<=[,;:،])\s|(?<=[、,;])(?=[\u3040-\u9fff])|(?<=[\u0e00-\u0e7f])\s|\s[-–—]\s")
_WINDOW_WORDS, _STEP = 26, 16
_CLAUSES_FROM, _MIN_CLAUSE_WORDS = 14, 5


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def pieces_of(sentence: str) -> Iterator[str]:
    """The sentence, in overlapping parts if it is long, and the clauses of a longer one."""
    words = _WORD.findall(sentence)
    for start in range(0, max(len(words) - _WINDOW_WORDS + _STEP, 1), _STEP):
        yield "".join(words[start : start + _WINDOW_WORDS]).strip()
    if len(words) >= _CLAUSES_FROM:
        for clause in _CLAUSE_END.split(sentence):
            if _MIN_CLAUSE_WORDS <= word_count(clause) < min(len(words), _WINDOW_WORDS):
                yield clause.strip()
