"""Puts an article's passages together again into sections that a customer can follow without the rest."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from backends.knowledge.blocks import ITEM
from backends.knowledge.passages import Passage
from backends.knowledge.quoting import ACTION, NUMBER, count_steps, mend_end, readable, without_loose_ends
from basics.sentences import sentence_starts

_SHORT = 1000  # characters; up to here, sections under one heading are given together, so that none need be chosen
_LONG = 2000  # a longer section is divided, but never amid steps
LIMIT = 4000  # steps that run on beyond this are left to the link
GOES_ON = "(The article has the rest.)"

_LATER_STEP = re.compile(r"(?:step |(?=\d+[.):] ))(?!1\b)\d{1,2}\b", re.I)
_IN_CAPITALS = re.compile(r"[A-Z][A-Z /()]{3,40}")
# Scraping joins a heading to its first sentence: "Adding a pageTo add a page". So do names in code, hence two tests.
_SURELY_GLUED = re.compile(
    r"(?<=[a-z]{3})(?=(?:To|The|You|Your|If|When|Once|This|Each|After|Before) [a-z]+ )"
    r"|(?<=[a-z]{2})(?=(?:[A-Z][a-z]{2,} (?:your|the)|[A-Z][a-z]+ing an?|In the) )"
)
_GLUED_TASK = re.compile(r"[a-z]{3}To [a-z ]{5,80}:\n")
_GLUED = re.compile(r"(?:(?<= )[a-z]{2,}|(?<= )[A-Z][a-z]{3,}|\b[A-Z]{3}s)(?=[A-Z][a-z]*[ ,:])")


@dataclass(frozen=True)
class _Line:
    text: str
    trail: tuple[str, ...]  # the headings above it
    place: int  # of its passage
    anchor: str = ""


@dataclass(frozen=True)
class Section:
    heading: str
    text: str  # with its headings
    places: range  # of the passages that it draws on
    steps: int
    opens: bool  # it is what stands above the first heading
    anchor: str = ""


def sections_of(passages: Sequence[Passage]) -> list[Section]:
    lines = _lines(passages)
    parts = [part for group in _groups(lines, 0) for part in _divided(group)]
    return [_section(part, first=part is parts[0], last=part is parts[-1]) for part in parts]


def _lines(passages: Sequence[Passage]) -> list[_Line]:
    lines: list[_Line] = []
    for place, passage in enumerate(passages):
        trail = tuple(passage.heading.split(" > ")) if passage.heading else ()
        lines += [_Line(text, trail, place, passage.anchor) for text in passage.text.splitlines()]
    lines = list(_under_typed_headings(lines)) or lines
    return list(_unglued(lines)) if _is_scraped(lines) else lines


def _is_scraped(lines: list[_Line]) -> bool:
    text = "\n".join(line.text for line in lines)
    joints = {text[found.start() - 3 : found.start() + 3] for found in _SURELY_GLUED.finditer(text)}
    return not any(line.trail for line in lines) and (len(joints) > 1 or bool(_GLUED_TASK.search(text)))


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
                trail = (*trail, heading) if start and not cut else (heading,)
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
        numbers.append(int(found[1]) if (found := NUMBER.match(line.text)) else numbers[-1])
    return numbers[:0:-1]


def _divided(lines: list[_Line]) -> list[list[_Line]]:
    if _size(lines) <= _LONG or len({line.trail for line in lines}) > 1:
        return [lines]
    steps = [place for place, line in enumerate(lines) if ITEM.match(line.text) or ACTION.search(line.text)]
    numbers = _next_numbers(lines)
    wholes = [[lines[0]]]
    for place, (before, line) in enumerate(pairwise(lines), 1):
        after = "".join(later.text for later in lines[place + 1 : place + 2])
        opens_a_task = after.startswith(("1. ", "1) ")) or (line.text.startswith("To ") and line.text.endswith(":"))
        amid_steps = numbers[place] > 1 or (steps and steps[0] <= place <= steps[-1] and not opens_a_task)
        if amid_steps or before.text.endswith((":", "?")) or not line.text[0].isupper():
            wholes[-1].append(line)
        else:
            wholes.append([line])
    parts: list[list[_Line]] = [[]]
    for whole in wholes:
        if _size(parts[-1]) > _SHORT / 4 and _size(parts[-1]) + _size(whole) > _LONG:
            parts.append([])
        parts[-1] += whole
    return parts


def _section(lines: list[_Line], *, first: bool, last: bool) -> Section:
    kept = _within_limit(lines)
    texts = [line.text for line in kept]
    # A page that has anchors is no export: its author only left out the last full stop.
    broken_off = last and not lines[-1].anchor and mend_end(texts)
    texts = without_loose_ends(readable(texts), first=first)
    shown: list[str] = []
    for place, (line, text) in enumerate(zip(kept, texts, strict=True)):
        above = kept[place - 1].trail if place else line.trail[:-2]
        if line.trail != above and line.trail:
            # With its headings, without which "Yes." or the steps for one kind of phone would mislead.
            new = [name for depth, name in enumerate(line.trail) if above[: depth + 1] != line.trail[: depth + 1]]
            shown += ["", " > ".join(new or line.trail[-1:])]
        elif place and kept[place - 1].place == line.place and _stands_apart(texts[place - 1], text):
            shown.append("")
        shown += filter(None, [text])
    if broken_off or len(kept) < len(lines):
        shown += ["", GOES_ON]
    heading, places = "".join(lines[0].trail[-1:]), range(lines[0].place, lines[-1].place + 1)
    opens = first and not heading
    return Section(heading, "\n".join(shown).strip(), places, count_steps(texts), opens, lines[0].anchor)


def _stands_apart(before: str, text: str) -> bool:
    """A paragraph gets an empty line above it. Steps, and the rows of a table or a listing, stay together."""
    return text[:1].isupper() and before.endswith((".", "!", ")")) and " | " not in text


def _within_limit(lines: list[_Line]) -> list[_Line]:
    """Half of a procedure is worse than none, so a long one is left out from its first step."""
    if _size(lines) <= LIMIT:
        return lines
    kept: list[_Line] = []
    for line in lines:
        if NUMBER.match(line.text) or ACTION.match(line.text) or _size([*kept, line]) > _LONG:
            break
        kept.append(line)
    return kept or [replace(lines[0], text="The steps are too many for a mail.")]
