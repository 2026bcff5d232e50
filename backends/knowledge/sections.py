"""Puts an article's passages together again into sections that a customer can follow without the rest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from backends.knowledge.blocks import ITEM
from backends.knowledge.passages import Passage
from basics.sentences import sentence_starts

_SHORT = 1000  # characters; up to here, sections under one heading are given together, so that none need be chosen
_LONG = 2000  # a longer section is divided, but never amid steps
LIMIT = 4000  # steps that run on beyond this are left to the link
GOES_ON = "(The article has the rest.)"

_NUMBER = re.compile(r"(\d{1,2})[.)] ")
_ACTION = re.compile(
    r"(?:^|(?<=[.:)] ))(?:- )?(?:Click|Tap|Go to|Select|Choose|Open|Enter|Press|Scroll|Hover|Drag|Log in|Sign in|"
    r"Navigate|Run|Install|Restart|Type|Toggle|Enable|Disable)\b"
)
_LATER_STEP = re.compile(r"(?:step |(?=\d+[.):] ))(?!1\b)\d{1,2}\b", re.I)
_IN_CAPITALS = re.compile(r"[A-Z][A-Z /()]{3,40}")
# Scraping joins a heading to its first sentence: "Adding a pageTo add a page". So do names in code, hence two tests.
_SURELY_GLUED = re.compile(r"(?<=[a-z]{3})(?=(?:To|The|You|Your|If|When|Once|This|After|Before) [a-z]+ )")
_GLUED = re.compile(r"(?:(?<= )[a-z]{2,}|(?<= )[A-Z][a-z]{3,}|\b[A-Z]{3}s)(?=[A-Z][a-z]*[ ,:])")
_BACK = re.compile(
    r"\b(?:(?:explained|described|shown|mentioned|noted|listed|see|section|(?P<steps>steps?|instructions|procedure))"
    r" (?P<after>above)|the (?P<before>above) (?P<noun>steps?|instructions|procedure))\b",
    re.I,
)
_FORWARD = re.compile(r"\b(explained|described|shown|listed|see|sections?|steps|instructions|questions?) below\b", re.I)


@dataclass(frozen=True)
class _Line:
    text: str
    trail: tuple[str, ...]  # the headings above it
    place: int  # of its passage


@dataclass(frozen=True)
class Section:
    heading: str
    text: str  # with its headings
    places: range  # of the passages that it draws on
    steps: int


def sections_of(passages: Sequence[Passage]) -> list[Section]:
    lines = _lines(passages)
    parts = [part for group in _groups(lines, 0) for part in _divided(group)]
    return [_section(part, first=part is parts[0], last=part is parts[-1]) for part in parts]


def _lines(passages: Sequence[Passage]) -> list[_Line]:
    lines: list[_Line] = []
    for place, passage in enumerate(passages):
        trail = tuple(passage.heading.split(" > ")) if passage.heading else ()
        lines += [_Line(text, trail, place) for text in passage.text.splitlines()]
    if not any(line.trail for line in lines) and sum(len(_SURELY_GLUED.findall(line.text)) for line in lines) > 0:
        return list(_unglued(lines)) or lines
    return list(_under_typed_headings(lines)) or lines


def _under_typed_headings(lines: list[_Line]) -> Iterator[_Line]:
    for _, group in groupby(lines, lambda line: line.trail):
        typed: tuple[str, ...] = ()
        for line in group:
            if _IN_CAPITALS.fullmatch(line.text):
                typed = (line.text,)
            else:
                yield replace(line, trail=line.trail[:-1] + typed) if typed else line


def _unglued(lines: list[_Line]) -> Iterator[_Line]:
    """What stands between the last full stop and a joint was a heading."""
    names = {word for word, count in _glued_words(lines).items() if count > 1}  # such as "PayPal"
    trail: tuple[str, ...] = ()
    for line in lines:
        joints = [found.end() for found in _GLUED.finditer(line.text) if _word_at(line.text, found) not in names]
        start = 0
        for joint in sorted({*joints, *(found.start() for found in _SURELY_GLUED.finditer(line.text))}):
            before = line.text[start:joint]
            cut = sentence_starts(before)[-1]
            if before[:cut].strip():
                yield _Line(before[:cut].strip(), trail, line.place)
            if len(heading := before[cut:].strip()) <= 80:
                trail = (heading,)
            else:
                yield _Line(heading, trail, line.place)
            start = joint
        yield _Line(line.text[start:], trail, line.place)


def _word_at(text: str, found: re.Match[str]) -> str:
    return re.split(r"\W", text[found.start() : found.end() + 30])[0]


def _glued_words(lines: list[_Line]) -> Counter[str]:
    return Counter(_word_at(line.text, found) for line in lines for found in _GLUED.finditer(line.text))


def _size(lines: Sequence[_Line]) -> int:
    return sum(len(line.text) + 1 for line in lines)


def _groups(lines: list[_Line], depth: int) -> list[list[_Line]]:
    """`lines` share their first `depth` headings."""
    if _size(lines) <= (_SHORT if depth else _SHORT / 2) or all(len(line.trail) <= depth for line in lines):
        return [lines] if lines else []
    groups: list[list[_Line]] = []
    for heading, members in groupby(lines, lambda line: line.trail[depth : depth + 1]):
        below = list(members)
        if groups and heading and _goes_on(heading[0], below) and _size(groups[-1] + below) <= LIMIT:
            groups[-1] += below
        else:
            groups += _groups(below, depth + 1)
    return groups


def _goes_on(heading: str, lines: list[_Line]) -> bool:
    """As "Step 2" does from "Step 1", and a list whose numbers run on under a new heading."""
    return bool(_LATER_STEP.match(heading)) or _next_numbers(lines)[0] > 1


def _next_numbers(lines: Sequence[_Line]) -> list[int]:
    """For each line, the number of the next step from there on, or 0."""
    numbers = [0]
    for line in reversed(lines):
        numbers.append(int(found[1]) if (found := _NUMBER.match(line.text)) else numbers[-1])
    return numbers[:0:-1]


def _divided(lines: list[_Line]) -> list[list[_Line]]:
    if _size(lines) <= _LONG or len({line.trail for line in lines}) > 1:
        return [lines]
    wholes = [[lines[0]]]
    for (before, line), number in zip(pairwise(lines), _next_numbers(lines)[1:], strict=True):
        opens_a_task = line.text.endswith(":") and not ITEM.match(line.text)
        amid_steps = ITEM.match(line.text) or (_ACTION.search(line.text) and not opens_a_task)
        if number > 1 or amid_steps or before.text.endswith((":", "?")) or not line.text[0].isupper():
            wholes[-1].append(line)
        else:
            wholes.append([line])
    parts: list[list[_Line]] = [[]]
    for whole in wholes:
        if _size(parts[-1]) > _SHORT / 4 and _size(parts[-1]) + _size(whole) > _LONG:
            parts.append([])
        parts[-1] += whole
    return parts


def _steps(texts: Sequence[str]) -> int:
    return sum(max(len(_ACTION.findall(text)), bool(_NUMBER.match(text))) for text in texts)


def _section(lines: list[_Line], *, first: bool, last: bool) -> Section:
    heading, places = "".join(lines[0].trail[-1:]), range(lines[0].place, lines[-1].place + 1)
    steps = _steps([line.text for line in lines])
    kept = _within_limit(lines)
    texts = [line.text for line in kept]
    broken_off = last and _mend_end(texts)
    texts = _without_loose_ends(texts, first=first)
    shown: list[str] = []
    for place, (line, text) in enumerate(zip(kept, texts, strict=False)):
        above = kept[place - 1].trail if place else line.trail[:-2]
        if line.trail != above and line.trail:
            # With its headings, without which "Yes." or the steps for one kind of phone would mislead.
            new = [name for depth, name in enumerate(line.trail) if above[: depth + 1] != line.trail[: depth + 1]]
            shown += ["", " > ".join(new or line.trail[-1:])]
        elif place and _stands_apart(texts[place - 1], text):
            shown.append("")
        shown.append(text)
    if broken_off or len(kept) < len(lines):
        shown += ["", GOES_ON]
    return Section(heading, "\n".join(shown).strip(), places, steps)


def _stands_apart(before: str, text: str) -> bool:
    """A paragraph gets an empty line above it. Steps, and the rows of a table or a listing, stay together."""
    return not ITEM.match(text) and text[0].isupper() and before.endswith((".", "!", ")")) and " | " not in text


def _within_limit(lines: list[_Line]) -> list[_Line]:
    """Half of a procedure is worse than none, so a long one is left out from its first step."""
    if _size(lines) <= LIMIT:
        return lines
    kept: list[_Line] = []
    for line in lines:
        if _NUMBER.match(line.text) or _ACTION.match(line.text) or _size([*kept, line]) > _LONG:
            break
        kept.append(line)
    return kept or [replace(lines[0], text="The steps are too many for a mail.")]


def _mend_end(texts: list[str]) -> bool:
    """Drops a last sentence that an export cut short, and says whether there was one."""
    cut = sentence_starts(texts[-1])[-1]
    if not cut or not texts[-1][-1].isalpha() or "://" in texts[-1][cut:] or ITEM.match(texts[-1]):
        return False
    texts[-1] = texts[-1][:cut]
    return True


def _without_loose_ends(texts: list[str], *, first: bool) -> list[str]:
    """Words that point outside the section point at the article instead. Nothing else is reworded."""
    mended: list[str] = []
    has_steps = False

    def back(found: re.Match[str]) -> str:
        if first or ((found["steps"] or found["noun"]) and has_steps):
            return found[0]
        return f"{re.sub(r'(?i) above', '', found[0])} in the full article"

    for place, text in enumerate(texts):
        text = _BACK.sub(back, text)
        if place == len(texts) - 1:
            text = _FORWARD.sub(r"\1 in the full article", text)
            text = re.sub(r" ?:$", " (see the full article).", text)  # a picture followed, or the next section
        has_steps = has_steps or bool(_steps([text]))
        mended.append(text)
    return mended
