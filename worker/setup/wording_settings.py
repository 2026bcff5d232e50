"""The team's own words in replies."""

import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, Field, field_validator

from basics.language_names import code_of
from judgement.answering.voice import ENGLISH, MAIN_TEXTS, Texts, Voice
from worker.setup.setting_types import Phrases

_LONGEST_TEXT = 5000
_PLACEHOLDER = re.compile(r"\{\w+\}")
_NEEDS_ITS_PLACEHOLDER = ("ticket_line", "read_more", "article_says")
_NEVER_EMPTY = ("fixed_notice", "looking_into_it", "subject")
_EXAMPLE = 'give each language a table, such as [texts.de], with lines such as signature = "..."'


class WordingSettings(BaseModel):
    signature: str = ENGLISH.signature
    automatic_notice: str = ENGLISH.automatic_notice
    bug_acknowledgement: str = ENGLISH.bug_acknowledgement
    feature_acknowledgement: str = ENGLISH.feature_acknowledgement
    receipt: str = Field("", max_length=_LONGEST_TEXT)
    tone: str = Field("", max_length=200)
    guidance: str = Field("", max_length=1000)
    fixed_notice: str = Field(ENGLISH.fixed_notice, min_length=1)
    languages: Phrases = ()
    texts: dict[str, dict[str, str]] = Field(default_factory=dict)

    @field_validator("languages")
    @classmethod
    def _language_codes(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(code for item in given for code in _codes(item) if code != "en"))

    @field_validator("receipt", mode="before")
    @classmethod
    def _standard_receipt(cls, given: Any) -> Any:
        return {"true": ENGLISH.receipt, "false": ""}.get(str(given).strip().lower(), given)

    @field_validator("texts", mode="before")
    @classmethod
    def _texts_by_code(cls, given: Any) -> dict[str, dict[str, str]]:
        if not isinstance(given, dict) or not all(isinstance(table, dict) for table in given.values()):
            raise ValueError(_EXAMPLE)
        tables: dict[str, dict[str, str]] = {}
        for language, table in given.items():
            if (code := code_of(language)) in tables:
                raise ValueError(f"it has two tables for {code}. A language's regions share one, so keep one")
            tables[code] = {name: _checked_text(code, name, text) for name, text in table.items()}
        return tables

    @property
    def voice(self) -> Voice:
        return Voice(**{name: getattr(self, name) for name in (*MAIN_TEXTS, "tone", "guidance", "texts")})

    @property
    def sends_receipts(self) -> bool:
        return bool(self.receipt.strip() or any(table.get("receipt") for table in self.texts.values()))

    def inherited_texts(self, first: "WordingSettings", own: Mapping[str, Any]) -> dict[str, Any]:
        """For a further mailbox that sets `own`. With its own signature, it must not sign as the first in German."""
        inherited = {
            code: {name: text for name, text in table.items() if name not in own} for code, table in first.texts.items()
        }
        theirs = self.texts if "texts" in own else {}
        texts = {code: inherited.get(code, {}) | theirs.get(code, {}) for code in inherited | theirs}
        return {"texts": texts} if texts else {}


def _codes(item: str) -> list[str]:
    """A space may part two languages, or stand in the name of one."""
    if " " in item:
        with suppress(ValueError):
            return [code_of(word) for word in item.split()]
    return [code_of(item)]


def _checked_text(code: str, name: str, text: Any) -> str:
    where = f"{name} in [texts.{code}]"
    if name not in Texts._fields:
        close = get_close_matches(name, Texts._fields, 1, cutoff=0.75)
        remedy = f"Did you mean {close[0]}?" if close else "Other settings go above the first [texts] line."
        raise ValueError(f"{where} is not a text. {remedy} See docs/languages.md")
    if code == "en" and name in MAIN_TEXTS:
        raise ValueError(f"{where} is a setting of its own. Move it above the first [texts] line")
    if not isinstance(text, str) or len(text) > _LONGEST_TEXT:
        raise ValueError(f'{where} must be a text in quotes, of up to {_LONGEST_TEXT:,} characters, or "" for none')
    if not (text := text.replace("\r\n", "\n").strip()) and name in _NEVER_EMPTY:
        raise ValueError(f"{where} cannot be empty")
    known = ["{ticket}"] if name.endswith("acknowledgement") else _PLACEHOLDER.findall(getattr(ENGLISH, name))
    for unknown in sorted(set(_PLACEHOLDER.findall(text)) - set(known)):
        raise ValueError(f"{where} has {unknown}, which nothing fills in. It may have {''.join(known) or 'none'}")
    if text and name in _NEEDS_ITS_PLACEHOLDER and known[0] not in text:
        raise ValueError(f"{where} must have {known[0]} in it")
    return str(text)
