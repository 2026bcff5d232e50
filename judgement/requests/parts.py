"""Cuts a mail into sentences and clauses, and notes how each one begins."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from itertools import pairwise

from basics.courtesies import is_sign_off, without_greeting
from basics.sentences import paragraphs, sentences, tidy
from judgement.requests import cues

_MAX_SENTENCE = 600  # characters; anything longer is pasted
_MIN_SENTENCE_WORDS = 9
_MARKER = re.compile(r"(?:[-*•–·]|\(?(?:Q?\d{1,2}|[a-f])[.):]|#\d|Question \d:)\s+|\d[.)](?=[A-Z])")
_INLINE_MARKER = re.compile(r"(?<!\S)(?:and )?\(?([1-9])[.)] ")
_JOINT = re.compile(r"((?:[,;]| [-–—]) (?=\w)| (?=(?:oh )?and |also |plus |btw ))", re.IGNORECASE)
_CLAUSE = re.compile(r"(?:whether|the|my|our|your|i|we|please|pls|it would|it'd)\b", re.IGNORECASE)
_SUBORDINATE = re.compile(r"(?:when(?:ever)?|if|since|after|once|as|because|while|every time|although)\b", re.I)


class Opening(IntEnum):
    """From the weakest sign of a new request to the strongest."""

    PLAIN = auto()
    CLAUSE = auto()
    PARAGRAPH = auto()
    ADDITION = auto()
    ITEM = auto()
    NEW_TOPIC = auto()


@dataclass(frozen=True)
class Part:
    text: str
    opening: Opening
    joint: str  # what was cut off before it, to put back if it stays with the part before
    asks: bool = False
    reports: bool = False
    pasted: bool = False


def parts_of(text: str) -> list[Part]:
    """Without greeting, farewell, signature and lead-ins."""
    parts: list[Part] = []
    in_evidence = signed = False
    carried = Opening.PLAIN  # from a lead-in that stands alone
    for marker, block, fenced in _blocks(text):
        if fenced or cues.MACHINE_TEXT.match(block) or (in_evidence and marker):
            parts.append(Part(block, Opening.PLAIN, "\n" + marker, pasted=True))
            continue
        if cues.BOILERPLATE.search(block) and signed:
            continue
        in_evidence = _introduces_evidence(block[-80:])
        opening, joint = (Opening.ITEM if marker else Opening.PARAGRAPH), "\n" + marker
        for sentence in sentences(block if parts else _without_greeting(block)):
            if is_sign_off(sentence):
                signed = bool(parts)
                continue
            for clause_joint, clause in _clauses(sentence if parts else _without_announcement(sentence)):
                part = _part(clause, Opening.CLAUSE if clause_joint else opening, clause_joint or joint, carried)
                carried = Opening.PLAIN if part.text else part.opening
                signed = signed and part.opening < Opening.ADDITION
                if part.text and not (signed and _is_signature(part)):
                    parts.append(part)
            opening, joint = Opening.PLAIN, " "
    return _with_steps_as_evidence(parts)


def _without_greeting(block: str) -> str:
    rest = without_greeting(block)
    # In "Hello export fails, and..." the words after the greeting are no name.
    return block if _is_request(block.removesuffix(rest)) else rest


def _introduces_evidence(ending: str) -> bool:
    about_one_fault = ending.endswith(":") and cues.REPORTS.search(ending) and not cues.SEVERAL.search(ending)
    return bool(about_one_fault or cues.EVIDENCE.search(ending)) and not cues.ANNOUNCES.search(ending)


def _is_signature(part: Part) -> bool:
    if part.asks or part.reports:
        return cues.SLOGAN.match(part.text) is not None
    return len(part.text.split()) < _MIN_SENTENCE_WORDS and not cues.STATEMENT.match(part.text)


def _with_steps_as_evidence(parts: list[Part]) -> list[Part]:
    """A list that starts with "Open the board" tells one story, even without a heading."""
    marked, in_steps = [], False
    for part in parts:
        if part.opening is Opening.ITEM:
            in_steps = in_steps or (bool(cues.STEP.match(part.text)) and not part.asks)
        elif part.opening >= Opening.PARAGRAPH:
            in_steps = False
        is_step = in_steps and not part.asks
        marked.append(replace(part, opening=Opening.PLAIN, reports=False, pasted=True) if is_step else part)
    return marked


def _blocks(text: str) -> Iterator[tuple[str, str, bool]]:
    """Each paragraph or list item, after its marker, and whether it is inside a code fence."""
    for number, section in enumerate(text.split("```")):
        if number % 2:
            yield "", section.strip(), True
            continue
        for paragraph in paragraphs("\n".join(map(_set_apart, tidy(section).splitlines()))):
            for item in _inline_items(paragraph):
                marker = _MARKER.match(item)
                start = marker.end() if marker else 0
                yield item[:start], item[start:], False


def _set_apart(line: str) -> str:
    """Keeps a line that begins something from being joined to a long line above it."""
    line = line.strip()
    begins = not line[:1].islower() and (cues.MACHINE_TEXT.match(line) or is_sign_off(line))
    return "\n" + line if begins or _MARKER.match(line) else line


def _inline_items(paragraph: str) -> list[str]:
    markers = list(_INLINE_MARKER.finditer(paragraph))
    if len(markers) < 2 or [int(marker[1]) for marker in markers] != list(range(1, len(markers) + 1)):
        return [paragraph]
    starts = [0, *(marker.start() for marker in markers), len(paragraph)]
    return [paragraph[start:end].strip().removeprefix("and ") for start, end in pairwise(starts) if start < end]


def _without_announcement(sentence: str) -> str:
    head, *rest = re.split(r": | [-–—] ", sentence, maxsplit=1)
    return "".join(rest) if cues.ANNOUNCES.search(head) and is_announcement(head) else sentence


def is_announcement(text: str) -> bool:
    """Whether it says that several things follow, and nothing else."""
    rest, found = cues.ANNOUNCES.subn("", text)
    return bool(found) and len(cues.topic_words(rest)) < 2 and not cues.REPORTS.search(rest)


def _clauses(sentence: str) -> Iterator[tuple[str, str]]:
    """Cuts only between two clauses that each ask or report something."""
    if len(sentence) > _MAX_SENTENCE:
        yield "", sentence
        return
    current, *rest = _JOINT.split(sentence)
    before = ""
    for joint, clause in zip(rest[::2], rest[1::2], strict=True):
        if _is_request(_part(current).text) and _begins_request(clause):
            yield before, current
            before, current = joint, clause
        else:
            current += joint + clause
    yield before, current


def _is_request(clause: str) -> bool:
    unfinished = _SUBORDINATE.match(clause) and "," not in clause and not cues.QUESTION.match(clause)
    return not unfinished and bool(cues.ASKS.search(clause) or cues.REPORTS.search(clause))


def _begins_request(clause: str) -> bool:
    part = _part(clause)
    if cues.QUESTION.match(part.text) or part.opening is Opening.NEW_TOPIC:
        return True
    if part.opening is Opening.ADDITION and not part.text:
        return True
    return bool(_CLAUSE.match(part.text) or part.opening is Opening.ADDITION) and _is_request(part.text.rstrip("?"))


def _part(said: str, opening: Opening = Opening.PLAIN, joint: str = "", carried: Opening = Opening.PLAIN) -> Part:
    text = said
    for cue, meaning in ((cues.NEW_TOPIC, Opening.NEW_TOPIC), (cues.ADDITION, Opening.ADDITION)):
        if found := cue.match(text):
            text, opening = text[found.end() :], max(opening, meaning)
    text = cues.LEAD_IN.sub("", text)
    opening = max(opening, carried, Opening.ADDITION if cues.INNER_ADDITION.match(text) else Opening.PLAIN)
    joint += said[: len(said) - len(text)]
    if len(text) > _MAX_SENTENCE:
        return Part(text, opening, joint, pasted=True)
    own_words = re.sub(r'"[^"]*"|“[^”]*”', "...", text)  # a quoted "Are you sure?" asks nothing
    return Part(text, opening, joint, bool(cues.ASKS.search(own_words)), bool(cues.REPORTS.search(text)))
