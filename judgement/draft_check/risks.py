"""Steps that destroy a customer's data. Being in the article is not enough: the customer must have asked for it."""

import re
from collections.abc import Sequence

# The step, and words of which the mail must have one.
_DESTRUCTIVE = [
    (
        re.compile(
            r"\b(?:click|select|choose|press|tap)(?: on)? ['\"]?(?:delete|erase|wipe|factory reset)\b"
            r"|(?:^|, |\b(?:and|then) )(?:delete|erase|wipe|remove) (?:\([^()]{1,100}\) )?(?:the|all|any|your) "
            r"(?:\S{1,60} ){0,3}(?:files?|folders?|profiles?|accounts?|data|database)\b",
            re.I,
        ),
        re.compile(
            r"delet|remov|eras|wip|clear|clos|cancel|reset|rid of|free up|space|storage|leave|take .{0,30}down", re.I
        ),
    ),
    (
        re.compile(r"\bpermanently (?:overrid|overwrit|replac)", re.I),
        re.compile(r"restor|recover|revert|undo|back|overrid|overwrit|replac", re.I),
    ),
]


def risk_faults(parts: Sequence[str], mail: str) -> dict[str, str]:
    for step, asked in _DESTRUCTIVE:
        if not asked.search(mail) and (part := next(filter(step.search, parts), None)):
            return {"risky_step": part}
    return {}


def is_risky(text: str, mail: str) -> bool:
    return bool(risk_faults([text], mail))
