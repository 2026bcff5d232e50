"""Runs every check over a mail, within a fixed amount of work."""

import re
from collections.abc import Iterator

from backends.language import detect_language
from basics.sentences import paragraphs, sentences, tidy
from cases.holds import Hold
from judgement.holds.foreign import foreign_language, is_names
from judgement.holds.meaning import ROUTINE, examples, judge
from judgement.holds.words import holds_by_words, is_disclaimer

_MAX_CHARACTERS = 100_000
_MAX_WINDOWS = 80  # about 800 words, and under a second
_SHOWN_CHARACTERS = 160
_WINDOW_WORDS = 30
_CLAUSES_FROM = 16  # words; a shorter sentence does not water down any of its clauses
_MIN_CLAUSE_WORDS = 5
_CLAUSE_START = re.compile(r"(?<=[,;:]) (?=and |but |so |though |although |also |because )|; | [-–—] | (?=but |also )")

_THRESHOLD = 0.45
# "We're closed today" means one thing before a how-to question, and another before a plea for help.
_CONTEXT_WEIGHT = 0.35
_CONTEXT_FLOOR = 0.2  # however friendly the rest is, a clear sentence must still hold the mail
_FRAGMENT_WORDS = 4
_FRAGMENT_PENALTY = 0.15  # a name or a one-word subject says little


def find_sensitive(subject: str, body: str) -> dict[str, str]:
    """Each hold's name, with the sentence that triggered it, or the code of the language."""
    subject_blocks = list(paragraphs(tidy(subject[:_MAX_CHARACTERS])))
    body_text = tidy(body[:_MAX_CHARACTERS])
    body_blocks = list(dict.fromkeys(paragraphs(body_text[:_MAX_CHARACTERS])))
    blocks = subject_blocks + body_blocks
    said = list(dict.fromkeys(sentence for block in blocks for sentence in sentences(block)))
    pieces = list(dict.fromkeys(window for sentence in said for window in windows(sentence)))
    whole = " ".join(block for block in blocks if not is_names(block))

    found: dict[Hold, str] = {}
    for sentence in said:
        for hold, place in holds_by_words(sentence).items():
            found.setdefault(hold, _excerpt(sentence, place))
    code = foreign_language(list(dict.fromkeys([whole, *blocks, *said])))
    if code:
        found[Hold.LANGUAGE] = code
    if not code or detect_language(whole) != code:  # the encoders know only English, and would invent reasons
        found = _holds_by_meaning(pieces[:_MAX_WINDOWS], _gist(subject_blocks, body_blocks)) | found
    if len(pieces) > _MAX_WINDOWS or max(len(subject), len(body), len(body_text)) > _MAX_CHARACTERS:
        found[Hold.COMPLEX] = "It is too long to check in full."
    return {hold.value: detail for hold, detail in found.items()}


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


def _gist(subject: list[str], body: list[str]) -> str:
    """The mail as one text, without its greeting and signature."""
    prose = [block for block in body if len(block.split()) > (3 if block[-1] in ".?!)" else 8)]
    return " ".join([block if block[-1] in ".?!" else f"{block}." for block in subject] + prose)


def _holds_by_meaning(pieces: list[str], gist: str) -> dict[Hold, str]:
    pieces = [piece for piece in pieces if any(map(str.isalpha, piece)) and examples().get(piece) != ROUTINE]
    if not pieces:
        return {}
    gist = gist or " ".join(pieces)
    (gist_hold, gist_score), *verdicts = judge([gist, *pieces])
    scored = [
        (score - _FRAGMENT_PENALTY * (len(piece.split()) < _FRAGMENT_WORDS), hold, piece)
        for piece, (hold, score) in zip(pieces, verdicts, strict=True)
        if not is_disclaimer(piece)
    ]
    context = _CONTEXT_WEIGHT * max(gist_score, _CONTEXT_FLOOR)
    held = [entry for entry in sorted(scored, reverse=True) if (1 - _CONTEXT_WEIGHT) * entry[0] + context >= _THRESHOLD]
    if not held:
        # Some mails are alarming only as a whole: "I had 300 files. Now I have four."
        return {gist_hold: _excerpt(gist)} if gist_score >= _THRESHOLD else {}
    found: dict[Hold, str] = {}
    for score, hold, piece in held:
        if not found or score >= _THRESHOLD:  # a lesser sentence is not listed on the strength of its context
            found.setdefault(hold, _excerpt(piece))
    return found


def _excerpt(sentence: str, place: int = 0) -> str:
    if len(sentence) <= _SHOWN_CHARACTERS:
        return sentence
    start = max(0, min(place - _SHOWN_CHARACTERS // 3, len(sentence) - _SHOWN_CHARACTERS))
    end = start + _SHOWN_CHARACTERS
    return ("…" if start else "") + sentence[start:end].strip() + ("…" if end < len(sentence) else "")
