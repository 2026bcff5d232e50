"""Reads a model's answer. A server that does not enforce the schema lets thoughts, fences and remarks through."""

import json
import re
from typing import TypeVar

from pydantic import BaseModel, ValidationError

Answer = TypeVar("Answer", bound=BaseModel)

_THOUGHT_ENDS = re.compile(r"</(?:think|thinking|thought|reasoning)>|\[/THINK]|<\|channel\|>final<\|message\|>")
_THOUGHT_BEGINS = re.compile(r"<(?:think|thinking|thought|reasoning)>|\[THINK]|<\|channel\|>analysis")


class Shapeless(ValueError):
    """No server that enforces the schema would have let this answer through."""


def without_thoughts(text: str) -> str:
    """A chat template may open the thought itself, so that the answer shows only its end."""
    if (text := text.strip()).startswith("{"):
        return text
    text = _THOUGHT_ENDS.split(text)[-1].strip()
    return "" if _THOUGHT_BEGINS.match(text) else text


def has_begun(text: str) -> bool:
    return without_thoughts(text).startswith(("{", "```"))


def read_answer(text: str, shape: type[Answer]) -> Answer:
    """Exactly one whole object. LangChain's parser would mend one that was cut off, without a word."""
    text = without_thoughts(text)
    try:
        fields = json.loads(text[text.index("{") : text.rindex("}") + 1], strict=False)
    except (ValueError, RecursionError):
        raise Shapeless("it was not one JSON object") from None
    try:
        return shape.model_validate(fields)
    except ValidationError as error:
        only_its_words = all(problem["type"] == "value_error" for problem in error.errors())
        raise (ValueError if only_its_words else Shapeless)("it did not have the fields asked for") from None


def described(shape: type[BaseModel]) -> str:
    """In words, because a small model that is shown a schema repeats the schema."""
    fields = []
    for name, field in shape.model_json_schema()["properties"].items():
        if choices := field.get("enum"):
            fields.append(f'"{name}" (one of {", ".join(map(json.dumps, choices))})')
        else:
            fields.append(f'"{name}"' + (f" (at most {field['maxLength']} characters)" if "maxLength" in field else ""))
    return f"Answer with nothing but one JSON object, with {' and '.join(fields)}."
