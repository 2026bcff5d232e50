"""Cuts text into paragraphs and sentences: mail, articles and drafts alike."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

_WRAPPED_FROM = 45  # characters; a shorter line was ended by its writer, not by a mail program
_ABBREVIATIONS = ("e.g.", "i.e.", "a.m.", "p.m.", "U.S.", "vs.", "Mr.", "Mrs.", "Ms.", "Dr.")
_NO_ABBREVIATION = "".join(rf"(?<!\b{re.escape(word)})" for word in _ABBREVIATIONS)
_CJK = "\u3040-\u30ff\u3400-\u9fff"
_END = re.compile(
    rf"[.!?]{_NO_ABBREVIATION}(?<!: \d\.)(?=\s)|[.!?][\"”)](?=\s+[^\sa-z])|[。！？।؟۔]|\n(?=\n)"
    # Chinese and Japanese have no space after a sentence, and `tidy` makes their marks narrow.
    rf"|[!?](?=[{_CJK}])|(?<=[{_CJK}])\.(?=[{_CJK}])"
    # Exports lose the space between paragraphs. An ordinary word on one side tells that from a name like System.Data.
    r"|(?<![\w.])[a-z]{2,}[.!?](?=[A-Z][a-z]*[ ,:])"
    r"|(?<=[\w)])[.!?]"
    r"(?=(?:To|Once|If|The|You|Your|This|In|For|When|After|Before|Click|Learn|Notes?|Tip|Important)[ :])"
)
_WRAPPED_CJK = re.compile(rf".{{20}}[{_CJK}、,]$")  # its letters are twice as wide
_LIST_NUMBER = re.compile(r"\s{0,9}\d{1,2}\.")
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
    wrapped = len(previous) >= _WRAPPED_FROM or bool(line[0] > "\u2fff" and _WRAPPED_CJK.search(previous))
    return not line.startswith(("- ", "* ", "• ")) and (wrapped or line[0].islower())


def sentence_starts(text: str) -> list[int]:
    """Where to cut. One line break ends no sentence, and neither does the number of a step."""
    starts = [0]
    for end in _END.finditer(text):
        if not _LIST_NUMBER.fullmatch(text, starts[-1], end.end()):
            starts.append(end.end())
    return starts


def sentences(paragraph: str) -> list[str]:
    """Exact parts of the text, which may also be several paragraphs."""
    cuts = pairwise([*sentence_starts(paragraph), len(paragraph)])
    return [sentence for start, end in cuts if (sentence := paragraph[start:end].strip())]
