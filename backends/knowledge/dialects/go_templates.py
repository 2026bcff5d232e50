"""Fills in the template of a Hugo shortcode, if it only places and compares what it is given."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from backends.knowledge.front_matter import dig, words

_COMMENT = re.compile(r"\{\{-?\s*/\*.*?\*/\s*-?\}\}", re.S)
_ACTION = re.compile(r"\{\{(.*?)\}\}", re.S)
_WORD = re.compile(r'"(?:[^"\\]|\\.)*"|`[^`]*`|[()|]|[^\s()|]+')
_AS_IT_IS = ("markdownify", "safehtml", "safeurl", "chomp", "strings.trimspace", ".page.renderstring", "emojify")
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(_AS_IT_IS, lambda *given: given[-1]),
    "not": lambda value: not value,
    "eq": lambda value, *others: value in others,
    "ne": lambda value, other: value != other,
    "or": lambda *values: next(filter(None, values), values[-1]),
    "and": lambda *values: next((value for value in values if not value), values[-1]),
    "default": lambda otherwise, value: value or otherwise,
}
_CONSTANTS = {"true": True, "false": False, "hugo.isproduction": True, "hugo.environment": "production"}
_CONSTANTS |= dict.fromkeys(["hugo.isserver", "hugo.isdevelopment", ".site.isserver", "site.isserver"], False)


def filled(template: str, names: Mapping[str, Any]) -> str | None:
    """None if it does more than that. `names` are in lower case, as ".inner" or "site.params"."""
    template = re.sub(r"\s*\{\{-\s", "{{", re.sub(r"\s-\}\}\s*", "}}", _COMMENT.sub("", template)))
    try:
        return _run(_ACTION.split(template), {**_FUNCTIONS, **_CONSTANTS, **names})
    except (LookupError, TypeError):
        return None


def _run(pieces: list[str], names: dict[str, Any]) -> str:
    text = pieces[0]
    blocks: list[tuple[bool, bool, Any]] = []  # whether this branch is taken, whether one has been, and the dot around
    for action, after in zip(map(str.strip, pieces[1::2]), pieces[2::2], strict=True):
        if action == "end":
            names["."] = blocks.pop()[2]
        elif branch := re.fullmatch(r"(?=\w)(else\b)?\s*(?:(if|with|range|define|block)\b(.*))?", action, re.S):
            _, is_done, names["."] = blocks.pop() if branch[1] else (False, False, names.get("."))
            is_done = is_done or not all(block[0] for block in blocks)
            if not is_done and branch[2] not in (None, "if", "with"):
                raise LookupError(branch[2])
            value = not is_done and (not branch[2] or _value(_WORD.findall(branch[3]), names))
            blocks.append((bool(value), is_done or bool(value), names["."]))
            names["."] = value if value and branch[2] == "with" else names["."]
        elif action and all(block[0] for block in blocks):
            if assigned := re.fullmatch(r"(\$\w+)\s*:?=(.*)", action, re.S):
                names[assigned[1].lower()] = _value(_WORD.findall(assigned[2]), names)
            else:
                text += words(_value(_WORD.findall(action), names))
        text += after * all(block[0] for block in blocks)
    return text


def _value(rest: list[str], names: Mapping[str, Any]) -> Any:
    """Of a pipeline, which it takes from `rest` up to its closing bracket."""
    commands: list[list[Any]] = [[]]
    while rest and (word := rest.pop(0)) != ")":
        if word == "|":
            commands.append([])
        else:
            commands[-1].append(_value(rest, names) if word == "(" else _named(word, names))
    piped: list[Any] = []
    for first, *others in filter(None, commands):
        piped = [first(*others, *piped) if callable(first) or others or piped else first]
    return piped[0]


def _named(word: str, names: Mapping[str, Any]) -> Any:
    if word[0] in '"`':
        return word[1:-1].replace('\\"', '"')
    if word.isdecimal():
        return word
    name = re.sub(r"^\$(?=\.)", "", word.lower())
    holder, found, keys = name.partition(".params.")
    return dig(names[f"{holder}.params"], *keys.split(".")) if found else names[name]
