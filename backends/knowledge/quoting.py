"""Makes a section's lines read well in a plain-text mail, away from the rest of their article."""

import re
from collections.abc import Sequence

from backends.knowledge.blocks import ITEM, ROW, indent_of
from basics.sentences import sentence_starts

NUMBER = re.compile(r"(\d{1,2})[.)] ")
_VERB = (
    r"(?:Click|Tap|Go to|Select|Choose|Open|Enter|Press|Scroll|Hover|Drag|Log in|Sign in|Navigate|Run|Install|Restart|"
    r"Type|Toggle|Enable|Disable)\b"
)
ACTION = re.compile(rf"(?:^|(?<=[.:)] ))(?:- )?{_VERB}")
_RUN_IN_STEP = re.compile(rf"(?<=[a-z )]\.) (?=(?:\(Optional\) )?{_VERB})")
# What exports leave behind: a link twice, a picture's path, the gap of an icon, and lost spaces and line breaks.
_REMAINS = [
    (re.compile(r"(?<!\S)(https?://\S{1,500}) \[\1\]"), r"\1"),
    (re.compile(r" ?\[/\w+/[^\s\]]{1,200}\?[^\s\]]{1,200}\]"), ""),
    (re.compile(r"(?<=[a-z)]) (?=, |\. [A-Z])|(?:(?<=\))|(?<=icon)) (?=\.$)"), ""),
    (re.compile(r"\b(Notes?|Tips?|Important):(?=[A-Z])"), r"\1: "),
    (re.compile(r"(?<=[a-z]\.)(?=\d{1,2}\. [A-Z])"), "\n"),
]
_BACK = re.compile(
    r"\b(?:as|explained|described|shown|mentioned|noted|listed|see|sections?|methods?|"
    r"(?P<steps>steps?|instructions|procedure)) above\b|\bthe above (?P<more>steps?|instructions|procedure)\b",
    re.I,
)
_NOT_COPIED = re.compile(r"\b(?:button|picture|image|screenshot|video) (?:above|below)\b", re.I)
_FORWARD = re.compile(r"\b(?:as|explained|described|shown|listed|see|sections?|steps|instructions) below\b", re.I)


def count_steps(texts: Sequence[str]) -> int:
    lines = (line for text in texts for line in text.splitlines())
    return sum(max(len(ACTION.findall(line)), bool(NUMBER.match(line))) for line in lines)


def readable(texts: Sequence[str]) -> list[str]:
    """One text for each that is given. Steps that lost their list get a line each."""
    unlisted = not any(map(ITEM.match, texts)) and count_steps(texts) > 2
    announced = False
    mended = []
    for text in texts:
        indent = indent_of(text)
        for remains, instead in _REMAINS:
            text = remains.sub(instead, text)
        if unlisted and announced:
            text = ("- " if ACTION.match(text.removeprefix("(Optional) ")) else "") + _RUN_IN_STEP.sub("\n- ", text)
        announced = announced or text.endswith(":")
        mended.append(indent + text.strip())
    return mended


def mend_end(texts: list[str]) -> bool:
    """Drops a last sentence that an export cut short, and says whether there was one."""
    cut = sentence_starts(texts[-1])[-1]
    if (
        not cut
        or ROW.search(texts[-1])
        or not texts[-1][-1].isalpha()
        or "\u0e00" <= texts[-1][-1] <= "\u0eff"  # Thai and Lao have no full stop
        or re.search(r"[/\\@]", texts[-1][cut:])
        or ITEM.match(texts[-1])
    ):
        return False
    texts[-1] = texts[-1][:cut]
    return True


def without_loose_ends(texts: Sequence[str], *, first: bool) -> list[str]:
    """Words that point outside the section point at the article instead. Nothing else is reworded."""
    mended: list[str] = []
    has_steps = False

    def back(found: re.Match[str]) -> str:
        return found[0] if first or (has_steps and (found["steps"] or found["more"])) else _to_the_article(found)

    for place, text in enumerate(texts):
        text = _NOT_COPIED.sub(_to_the_article, _BACK.sub(back, text))
        if place == len(texts) - 1:
            text, pointers = _FORWARD.subn(_to_the_article, text)
            # A picture followed, or the next section.
            text = re.sub(r" ?:$", "." if pointers else " (see the full article).", text)
        has_steps = has_steps or bool(count_steps([text]))
        mended.append(text)
    return mended


def _to_the_article(pointer: re.Match[str]) -> str:
    words = re.sub(r"(?i) (?:above|below)", "", pointer[0])
    return f"{words} the full article" if words.lower() == "see" else f"{words} in the full article"
