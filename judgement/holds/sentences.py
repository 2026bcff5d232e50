"""Cuts a mail into the pieces that are judged one by one, so that one sentence cannot hide in a long mail."""

import re
import unicodedata
from collections.abc import Iterator

_WRAPPED_FROM = 45  # characters; a shorter line was ended by its writer, not by a mail program
_WINDOW_WORDS = 30
_CLAUSES_FROM = 16  # words; a shorter sentence does not water down any of its clauses
_MIN_CLAUSE_WORDS = 5
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\b[DM]r\.) |(?<=[.!?][\")]) |(?<=[。！？])")
_CLAUSE_START = re.compile(r"(?<=[,;:]) (?=and |but |so |though |although |also |because )|; | [-–—] | (?=but |also )")
_APOSTROPHES = str.maketrans("’‘`´", "''''")


def tidy(text: str) -> str:
    """Invisible and full-width characters would otherwise hide a word from the rules."""
    text = text.translate(_APOSTROPHES)
    if text.isascii():
        return text
    visible = "".join(character for character in text if unicodedata.category(character) not in ("Cf", "Cs"))
    return unicodedata.normalize("NFKC", visible)


def paragraphs(text: str) -> Iterator[str]:
    """With hard-wrapped lines joined again, and single spaces."""
    lines: list[str] = []
    for raw in text.splitlines():
        line = " ".join(raw.lstrip("> \t").split())
        if lines and not (line and _continues(lines[-1], line)):
            yield " ".join(lines)
            lines = []
        if line:
            lines.append(line)
    if lines:
        yield " ".join(lines)


def _continues(previous: str, line: str) -> bool:
    return not line.startswith(("- ", "* ", "• ")) and (len(previous) >= _WRAPPED_FROM or line[0].islower())


def sentences(paragraph: str) -> list[str]:
    return [sentence.strip() for sentence in _SENTENCE_END.split(paragraph) if sentence.strip()]


def windows(sentence: str) -> Iterator[str]:
    """The sentence, in overlapping parts if it is long, and the clauses of a longer one."""
    words = sentence.split()
    step = _WINDOW_WORDS * 2 // 3
    for start in range(0, max(len(words) - _WINDOW_WORDS + step, 1), step):
        yield " ".join(words[start : start + _WINDOW_WORDS])
    if len(words) >= _CLAUSES_FROM:
        for clause in _CLAUSE_START.split(sentence):
            if _MIN_CLAUSE_WORDS <= len(clause.split()) < min(len(words), _WINDOW_WORDS):
                yield clause
