"""The texts that code puts into a reply, in each language: the team's own, or else those that ship."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from basics.language_names import main_code

_FOLDER = Path(__file__).with_name("translations")


class Texts(NamedTuple):
    greeting: str = "Hello {name},"
    signature: str = "Kind regards,\nThe support team"
    automatic_notice: str = (
        "This reply was sent automatically. If it does not help, write back and a person will read it."
    )
    bug_acknowledgement: str = "Thank you for reporting this, and sorry for the trouble."
    feature_acknowledgement: str = "Thank you for the suggestion. We have received it."
    fixed_notice: str = "The problem that you reported, {ticket}, is now fixed."
    receipt: str = "We have received your message. A person on our team will read it."
    looking_into_it: str = "Thank you for writing. We are looking into this."
    ticket_line: str = "Your report is filed as {ticket}."
    no_ticket: str = "a report"  # stands for {ticket} in an acknowledgement when none was filed
    read_more: str = "Read more: {link}"
    article_says: str = 'Our help article "{title}" says:'
    article_goes_on: str = "(The article has the rest.)"
    article_language: str = "The following help article is in {language}."
    answer_language: str = "The following answer is in {language}."
    subject: str = "Your message"  # where the customer gave none


ENGLISH = Texts()
# In English these are settings of their own. A team's wording of them may say what no shipped text does.
MAIN_TEXTS = (
    "signature",
    "automatic_notice",
    "bug_acknowledgement",
    "feature_acknowledgement",
    "fixed_notice",
    "receipt",
)


@cache
def shipped_languages() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.toml")))


@cache
def shipped(language: str) -> dict[str, str]:
    if language not in shipped_languages():
        return {}
    return tomllib.loads((_FOLDER / f"{language}.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Voice:
    signature: str
    automatic_notice: str
    bug_acknowledgement: str
    feature_acknowledgement: str
    tone: str
    guidance: str
    fixed_notice: str = ENGLISH.fixed_notice
    receipt: str = ""
    texts: Mapping[str, Mapping[str, str]] = field(default_factory=dict, hash=False)  # the team's, by language

    def speaking(self, language: str | None) -> Texts:
        english = ENGLISH._replace(**{name: getattr(self, name) for name in MAIN_TEXTS}, **self.texts.get("en", {}))
        if (code := main_code(language)) == "en":
            return english
        translated = {name: text for name, text in shipped(code).items() if _may_replace(name, getattr(english, name))}
        return english._replace(**{**translated, **self.texts.get(code, {})})

    def in_every_language(self) -> list[Texts]:
        return [self.speaking(code) for code in dict.fromkeys(["en", *self.texts, *shipped_languages()])]


def _may_replace(name: str, english: str) -> bool:
    """A shipped text never takes the place of one that the team has switched off, or of a main one that it wrote."""
    return english.split() == getattr(ENGLISH, name).split() if name in MAIN_TEXTS else bool(english.strip())
