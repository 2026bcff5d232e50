"""Servers with the OpenAI protocol differ in what a request may hold. Each one's refusals show the way."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from pydantic import BaseModel

from backends.language_model import Messages, with_remark
from backends.model_answers import described

_ABOUT_FORMAT = re.compile(r"response.format|json|schema|grammar|structured")


class Format(IntEnum):
    """From the most binding to the least."""

    SCHEMA = 0
    OBJECT_WITH_SCHEMA = 1  # llama-cpp-python's spelling
    OBJECT = 2
    TEXT = 3


@dataclass(frozen=True)
class Dialect:
    format: Format = Format.SCHEMA
    limit: str = "max_tokens"  # OpenAI's newer name for it is ignored by many other servers
    temperature: bool = True
    system_role: bool = True
    thinking_switches: bool = True

    def messages(self, messages: Messages, shape: type[BaseModel]) -> Messages:
        if self.format >= Format.OBJECT and described(shape) not in messages[-1][1]:
            messages = with_remark(messages, described(shape))
        if not self.system_role and messages[0][0] == "system":
            return [("user", f"{messages[0][1]}\n\n{messages[1][1]}"), *messages[2:]]
        return messages

    def parameters(self, shape: type[BaseModel], max_tokens: int, *, thinks: bool) -> dict[str, Any]:
        schema = shape.model_json_schema() | {"additionalProperties": False}
        named = {"name": shape.__name__, "schema": schema, "strict": True}
        formats: dict[Format, dict[str, Any]] = {
            Format.SCHEMA: {"type": "json_schema", "json_schema": named},
            Format.OBJECT_WITH_SCHEMA: {"type": "json_object", "schema": schema},
            Format.OBJECT: {"type": "json_object"},
        }
        parameters: dict[str, Any] = {self.limit: max_tokens}
        if self.format in formats:
            parameters["response_format"] = formats[self.format]
        if self.temperature:
            parameters["temperature"] = 0
        if thinks and self.thinking_switches:
            parameters |= {"reasoning_effort": "low", "chat_template_kwargs": {"enable_thinking": False}}
        return parameters

    def after(self, complaint: str, *, thinks: bool, guess: bool) -> "Dialect | None":
        """What to try next, if anything. `guess`: also if the complaint names nothing that we sent."""
        hushed = thinks and self.thinking_switches
        if self.limit == "max_tokens" and "max_tokens" in complaint:
            return replace(self, limit="max_completion_tokens")
        if self.temperature and "temperature" in complaint:
            return replace(self, temperature=False)
        if hushed and (guess or re.search(r"reasoning|think|chat_template", complaint)):
            return replace(self, thinking_switches=False)
        if self.system_role and re.search(r"\bsystem\b.*\b(role|message)|\brole\b.*\bsystem|must alternate", complaint):
            return replace(self, system_role=False)
        if self.format < Format.TEXT and (guess or _ABOUT_FORMAT.search(complaint)):
            return replace(self, format=Format(self.format + 1))
        return None
