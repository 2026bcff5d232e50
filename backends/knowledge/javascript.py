"""Finds its way through JavaScript without running it: where a bracket closes, and what is written as a literal."""

import re
from typing import Any

STRING = r"""(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`)"""
_COMMENT = r"/\*.*?\*/|(?<![:\w])//[^\n]*"
# An apostrophe after a letter stands in the text of some JSX, and opens no string.
_TOKEN = re.compile(rf"(?<!\w){STRING}|{_COMMENT}|[][(){{}},]", re.S)
_ENTRY = re.compile(rf"({STRING}|[\w$]+)\s*:(.*)", re.S)
_DEEPEST = 12


def without_comments(code: str) -> str:
    return _TOKEN.sub(lambda token: "" if token[0].startswith("/") else token[0], code)


def closing(code: str, start: int) -> int:
    """The place after the bracket that closes the one at `start`, or 0."""
    depth = 0
    for token in _TOKEN.finditer(code, start, start + 50_000):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if not depth:
            return token.end()
    return 0


def literal(code: str, depth: int = 0) -> Any:
    """The string, number, truth value, list or object that `code` spells out. None for what must be computed."""
    code = code.strip()
    if re.fullmatch(STRING, code, re.S):
        return None if code[0] == "`" and "${" in code else re.sub(r"\\([^\w])", r"\1", code[1:-1])
    if code in ("true", "false"):
        return code == "true"
    if re.fullmatch(r"-?\d[\d.]*", code):
        return code
    if not code.startswith(("(", "[", "{")) or depth > _DEEPEST or not (end := closing(code, 0)):
        return None
    if code[end:].strip() and not re.match(r"\s*(?:as|satisfies)\b", code[end:]):
        return None
    inner = code[1 : end - 1]
    if code[0] == "(":
        return literal(inner, depth + 1)
    if code[0] == "[":
        return [literal(item, depth + 1) for item in _items(inner)]
    entries = filter(None, map(_ENTRY.fullmatch, _items(inner)))
    return {entry[1].strip("\"'"): literal(entry[2], depth + 1) for entry in entries}


def _items(code: str) -> list[str]:
    items, depth, start = [], 0, 0
    for token in _TOKEN.finditer(code):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if token[0] == "," and not depth:
            items.append(code[start : token.start()])
            start = token.end()
    return [item.strip() for item in [*items, code[start:]] if item.strip()]
