"""Steps of one task of an article, given for another. Every word is in the source, so only its place shows it."""

import re
from collections.abc import Sequence

from judgement.draft_check.text import content

_HEADING = re.compile(r"To (\w+)[^.:]{0,80}:")
_TASK_AND_STEPS = re.compile(r"(?:^|[:;] )(?:to (\w+)[^,;:]{0,80}, |(\w+)(?: [^,;:]{0,40})? by )([^;]{1,300})", re.I)


def borrowed_step(claim: str, parts: Sequence[str]) -> bool:
    """`parts` are the source's sentences, in which "To rename a page:" opens a task."""
    tasks: dict[tuple[str, ...], set[str]] = {}
    words: set[str] = set()
    for part in parts:
        if heading := _HEADING.fullmatch(part):
            words = tasks.setdefault(content(heading[1]), set())
        words.update(content(part))
    for to_verb, by_verb, steps in _TASK_AND_STEPS.findall(claim):
        if (own := tasks.get(content(to_verb or by_verb))) and (set(content(steps)) - own) & set().union(
            *tasks.values()
        ):
            return True
    return False
