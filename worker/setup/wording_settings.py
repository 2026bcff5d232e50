"""The team's own words in replies."""

from contextlib import suppress

from pydantic import BaseModel, Field, field_validator

from basics.language_names import code_of
from worker.setup.setting_types import Phrases


class WordingSettings(BaseModel):
    signature: str = "Kind regards,\nThe support team"
    automatic_notice: str = (
        "This reply was sent automatically. If it does not help, write back and a person will read it."
    )
    bug_acknowledgement: str = "Thank you for reporting this, and sorry for the trouble."
    feature_acknowledgement: str = "Thank you for the suggestion. We have received it."
    receipt: str = Field("", max_length=5000)
    tone: str = Field("", max_length=200)
    guidance: str = Field("", max_length=1000)
    fixed_notice: str = Field("The problem that you reported, {ticket}, is now fixed.", min_length=1)
    languages: Phrases = ()

    @field_validator("languages")
    @classmethod
    def _language_codes(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(code for item in given for code in _codes(item) if code != "en"))


def _codes(item: str) -> list[str]:
    """A space may part two languages, or stand in the name of one."""
    if " " in item:
        with suppress(ValueError):
            return [code_of(word) for word in item.split()]
    return [code_of(item)]
