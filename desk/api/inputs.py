"""Reads a request's query and body, or refuses it with the cause."""

import re
from codecs import BOM_UTF8
from collections import Counter
from datetime import date
from typing import Annotated, Any
from urllib.parse import parse_qsl

from flask import abort, request
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from desk.attaching import MAX_BYTES

LARGEST_BODY = 2**21
_LARGEST_WITH_FILES = LARGEST_BODY + MAX_BYTES * 3 // 2  # base64 adds a third, and its line breaks a little
_NO_NUL = r"^[^\x00]*$"


def _day(given: str) -> date:
    """Pydantic alone would read a number as seconds since 1970."""
    if not re.fullmatch(r"\d{4}-\d\d-\d\d", given, re.ASCII):
        raise ValueError("it should be a day such as 2027-01-31")
    return date.fromisoformat(given)


def whole(given: object) -> object:
    """JSON has one kind of number, and some languages write each with a fraction."""
    return int(given) if isinstance(given, float) and given.is_integer() else given


Text = Annotated[str, Field(pattern=_NO_NUL)]
Day = Annotated[date, BeforeValidator(_day)]


class Input(BaseModel):
    model_config = ConfigDict(extra="forbid")


def read_query(model: type[BaseModel]) -> BaseModel:
    try:
        pairs = parse_qsl(request.query_string.decode(), keep_blank_values=True, errors="strict")
    except UnicodeError:
        abort(400, "The query is not valid UTF-8.")
    if repeated := [name for name, count in Counter(name for name, _ in pairs).items() if count > 1]:
        abort(400, f"The parameter {repeated[0][:40]!r} is given more than once.")
    try:
        return model.model_validate(dict(pairs))
    except ValidationError as error:
        abort(400, _causes(error, model, "parameter"))


def read_body(model: type[BaseModel]) -> BaseModel:
    if not request.is_json:
        abort(415, "Send the body as JSON, with Content-Type: application/json.")
    if "files" in model.model_fields:
        request.max_content_length = _LARGEST_WITH_FILES
    try:
        return model.model_validate_json(request.get_data().removeprefix(BOM_UTF8), strict=True)
    except ValidationError as error:
        abort(400, _causes(error, model, "field"))


def _causes(error: ValidationError, model: type[BaseModel], noun: str) -> str:
    return " ".join(_cause(problem, model, noun) for problem in error.errors(include_url=False)[:5])


def _cause(problem: Any, model: type[BaseModel], noun: str) -> str:
    name = repr(".".join(map(str, problem["loc"]))[:40])
    match problem["type"]:
        case "json_invalid":
            surrogate = " A lone surrogate is not text." if "hex escape" in problem["msg"] else ""
            return f"The body is not valid JSON in UTF-8: {problem['ctx']['error']}.{surrogate}"
        case _ if not problem["loc"]:
            return "The body must be a JSON object."
        case "extra_forbidden" if problem["loc"][1:]:
            return f"There is no {noun} {name}."
        case "extra_forbidden":
            return f"There is no {noun} {name}. This route takes {', '.join(model.model_fields) or 'none'}."
        case "missing":
            return f"The {noun} {name} is missing."
        case "string_pattern_mismatch" if problem["ctx"]["pattern"] == _NO_NUL:
            return f"The {noun} {name} has a NUL character, which is not text."
    return f"The {noun} {name} is wrong: {problem['msg'].removeprefix('Value error, ').replace('Input', 'it')}."
