"""The wording of gateways' banners and companies' footers, as far as it can be told without an encoder."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path

from basics.sentences import sentence_starts, tidy

EDGE = 8000  # characters at each end of a mail in which they are looked for
_STEM = 6  # letters; it serves for every language
_WRAPPED = range(45, 101)  # the length of a line that a mail program may have ended
_ADDRESS = re.compile(r"(?:https?://|www\.|mailto:)[^\s<>\]]++|(?<![\w.+-])[\w.+-]++@[\w.-]++")
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+(?:'[^\W\d_]+)?")
_PERSONAL = re.compile(
    r"[?？؟]|\b(?:(?-i:I|i(?='m|'ve| am| have| can| will| need| want))|my|me|ich|mein\w{0,2}|je|j'ai|mon|mes|mis?|mio"
    r"|meu|minha|ik|mijn|я|мой)\b",
    re.IGNORECASE,
)
_EXTERNAL = (
    r"(?:(?:caution|warning)\W{1,3})?(?:ext|extern\w{0,2}|esterno|outside|zewnętrzn\w|внешн\w{2,3}|外部|خارجي"
    r"|unverified|untrusted)(?:[ -](?:e?-?mail|sender|message|source))?(?:\W{1,3}(?:use )?caution)?|caution"
)
_TAG = re.compile(
    rf"(?:[\[({{<【]|\*{{1,3}}) ?(?:{_EXTERNAL})!? ?(?:[\])}}>】]|\*{{1,3}}):? ?"
    r"|(?:^|(?<=: ))(?:ext|external(?: e-?mail| sender)?) ?(?::|- ) ?",
    re.IGNORECASE,
)


def untagged(line: str) -> str:
    """Without a gateway's mark, such as [EXTERNAL]."""
    return _TAG.sub("", line).strip()


@cache
def examples() -> list[str]:
    lines = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if not line.startswith("#")]


def words_of(sentence: str) -> list[str]:
    return _WORD.findall(_ADDRESS.sub(" ", tidy(sentence)))


def stem_of(word: str) -> str:
    return word.lower().removesuffix("s")[:_STEM]


@cache
def known() -> frozenset[str | tuple[str, str]]:
    """The stems of the examples, and their pairs."""
    each = [list(map(stem_of, words_of(example))) for example in examples()]
    pairs = [pair for stems in each for pair in pairwise(stems)]
    return frozenset([*pairs, *(stem for stems in each for stem in stems)])


def likeness(text: str) -> float:
    """From 0 to 1: how many of its words, and of their pairs, notices use. 0 if a person plainly speaks."""
    stems = [stem for word in words_of(text) if (stem := stem_of(word)) in known() or not word.istitle()]  # no names
    if not stems or _PERSONAL.search(_ADDRESS.sub(" ", tidy(text))):
        return 0
    words, pairs = [stem in known() for stem in stems], [pair in known() for pair in pairwise(stems)]
    return (sum(words) / len(words) + sum(pairs) / max(len(pairs), 1)) / 2


def blocks(text: str) -> Iterator[list[str]]:
    """Each paragraph as its sentences, with all their white space: joined again, they are the text."""
    lines = text.splitlines(keepends=True)
    starts = [at for at in range(len(lines)) if not at or _begins(lines[at - 1].strip(), lines[at].strip())]
    for start, end in pairwise([*starts, len(lines)]):
        block = "".join(lines[start:end])
        cuts = [cut for cut in sentence_starts(block) if cut < len(block.rstrip())] or [0]
        yield [block[first:last] for first, last in pairwise([*cuts, len(block)])]


def _begins(previous: str, line: str) -> bool:
    if not previous or not line or not line[0].isalnum() or previous.endswith(("]", "*", ">")):
        return True
    is_greeting = len(line) < 25 and line.endswith(",")
    return not line[0].islower() and (len(previous) not in _WRAPPED or is_greeting)


def without_notices(text: str) -> str:
    """Roughly, for rules that only count or spot words. What a person may have written is for `judgement.said`."""
    if len(text) > 2 * EDGE:
        return without_notices(text[:EDGE]) + text[EDGE:-EDGE] + without_notices(text[-EDGE:])
    kept = []
    for sentences in blocks(text):
        scores = list(map(likeness, sentences))
        if any(score >= 0.75 and len(words_of(said)) >= 7 for said, score in zip(sentences, scores, strict=True)):
            sentences = [*(said for said, score in zip(sentences, scores, strict=True) if score < 0.55), "\n"]
        kept += sentences
    return "".join(kept).strip("\n")
