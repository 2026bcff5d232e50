"""Which parts of a text to highlight. The result is plain text in pieces, which the template escapes."""

import re
from collections.abc import Iterable

from basics.sentences import sentences
from basics.stems import stem

Pieces = list[tuple[str, bool]]  # text, and whether it is marked

_SUPPORTS_FROM = 0.6


def with_faults(draft: str, faults: Iterable[str]) -> Pieces:
    """The check quotes the offending words, with their spacing tidied."""
    patterns = [r"\s+".join(map(re.escape, words.split())) for words in faults if words.strip()]
    return _cut(draft, [found.span() for pattern in patterns for found in re.finditer(pattern, draft, re.IGNORECASE)])


def with_support(source: str, draft: str) -> Pieces:
    """A source's sentence is marked if it shares most words with one of the draft's."""
    # Whole sentences only: a heading or a greeting claims nothing.
    claims = [_words(sentence) for sentence in _sentences(draft) if sentence[-1] in ".!?"]

    def supports(words: set[str]) -> bool:
        return any(len(words & claim) >= max(2, _SUPPORTS_FROM * min(len(words), len(claim))) for claim in claims)

    return with_faults(source, (sentence for sentence in _sentences(source) if supports(_words(sentence))))


def _sentences(text: str) -> list[str]:
    return [sentence for line in text.splitlines() for sentence in sentences(line)]


def _words(sentence: str) -> set[str]:
    return {stem(word) for word in re.findall(r"\w{4,}|\d+", re.sub(r"https?://\S+", "", sentence.casefold()))}


def _cut(text: str, spans: list[tuple[int, int]]) -> Pieces:
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            pieces += [(text[done:start], False), (text[max(start, done) : end], True)]
            done = end
    return [piece for piece in [*pieces, (text[done:], False)] if piece[0]]
