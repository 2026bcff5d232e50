"""The fields above an article's text, and the data files of a site."""

import json
import re
import tomllib
from contextlib import suppress
from functools import cache
from typing import Any

Fields = dict[str, Any]

_FENCED = re.compile(r"\s*(---|\+\+\+)[ \t]*\n(?:(\s*[\w#\"'\[-].*?)\n)??\s*?(?:\1|\.\.\.)[ \t]*(?:\n|$)", re.S)
_FIELD = re.compile(r"^(\w+)[ \t]*[:=][ \t]*(.*)", re.M)
_RST_FIELDS = re.compile(r"\s*(?::[\w-]+:(?: .*)?\n)+")
_MARKS = ("draft", "unlisted", "hidden", "private", "internal", "headless", "nosearch", "search_exclude")


def split(text: str) -> tuple[Fields, str]:
    """The fields' names are in lower case."""
    if (front := _FENCED.match(text)) and (not front[2] or re.search(r"[:=]|\A\s*#", front[2])):
        fields = parse(front[2] or "", ".toml" if front[1] == "+++" else ".yaml")
        if not (fields and isinstance(fields, dict)):  # a stray colon in the title must not publish a draft
            fields = {name: value.strip().strip("\"'") for name, value in _FIELD.findall(front[2] or "")}
        return lowered(fields), text[front.end() :]
    if re.match(r'\{\s*"', text):
        with suppress(ValueError):
            fields, end = json.JSONDecoder().raw_decode(text)
            if text[end:].strip():
                return lowered(fields), text[end:]
    if front := _RST_FIELDS.match(text):
        return {name: value or True for name, value in re.findall(r":([\w-]+): *(.*)", front[0])}, text[front.end() :]
    return {}, text


def parse(text: str, suffix: str) -> Any:
    """None if it is not valid."""
    import yaml

    with suppress(ValueError, RecursionError, yaml.YAMLError):
        if suffix == ".json":
            return json.loads(text)
        return tomllib.loads(text) if suffix == ".toml" else yaml.load(text, _loader())
    return None


@cache
def _loader() -> Any:
    import yaml

    class Loader(yaml.SafeLoader):
        """A tag, such as the `!!python/name` of MkDocs, is read as its own name."""

    Loader.add_multi_constructor("", lambda loader, tag, node: tag)
    return Loader


def lowered(fields: Any) -> Fields:
    return {str(name).lower(): value for name, value in fields.items()} if isinstance(fields, dict) else {}


def dig(value: Any, *names: str) -> Any:
    """What lies under these names, whatever their case, or None."""
    for name in names:
        value = lowered(value).get(name.lower())
    return value


def words(value: Any) -> str:
    """A field as text. One that holds a table has none."""
    if isinstance(value, list):
        return ", ".join(str(item) for item in value[:100] if isinstance(item, str | int | float))
    return "" if value is None or isinstance(value, dict | bool) else str(value).strip()


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def is_on(value: Any) -> bool:
    return value is True or bool(re.match(r"(?:true|yes|on|1)\b", words(value), re.I))


def is_off(value: Any) -> bool:
    return value is False or bool(re.match(r"(?:false|no|off|never|0)\b", words(value), re.I))


def is_withheld(fields: Fields) -> bool:
    """Any generator's mark counts in any folder, since whoever set it meant it."""
    build = fields.get("build") or fields.get("_build")
    return (
        any(is_on(fields.get(mark)) for mark in _MARKS)
        or is_on(dig(fields, "search", "exclude"))
        or any(map(is_off, (fields.get("published"), dig(build, "render"), dig(build, "list"))))
        or words(fields.get("status")).lower() == "draft"
    )
