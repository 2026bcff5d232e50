"""Whether a mail looks urgent, by its words alone. That decides only its place in the queue, never its verdict."""

import re

from basics.sentences import tidy
from cases.holds import Trait
from judgement.holds.words import HINTS, RULES

_CHARACTERS = 2000
_HASTE = re.compile(
    r"\b(?<!not )(?:urgent(?:ly)?|asap|emergency|immediately|right (?:now|away)|critical|locked out|(?:is|are) down)\b"
)
_SIGNS = [
    _HASTE,
    *(rule for rules in (RULES, HINTS) for hold, rule in rules.items() if Trait.RAISES_URGENCY in hold.traits),
]


def looks_urgent(subject: str, body: str) -> bool:
    parts = (" ".join(tidy(part[:_CHARACTERS]).lower().split()) for part in (subject, body))
    return any(sign.search(part) for part in parts for sign in _SIGNS)
