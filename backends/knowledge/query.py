"""Makes a query out of a customer's mail."""

from dataclasses import dataclass, replace

from backends.knowledge.words import telling_words
from backends.language import language_of
from basics.asking import said_and_asked

_MAX_KEYWORDS = 48


@dataclass(frozen=True)
class Query:
    whole: str
    ask: str  # the subject and the sentences that ask for something
    subject: str = ""
    language: str = ""  # if it was asked for, and can be told

    @property
    def keywords(self) -> list[str]:
        return list(dict.fromkeys(telling_words(f"{self.ask} {self.whole}")))[:_MAX_KEYWORDS]


def parse_query(text: str) -> Query:
    return Query(*said_and_asked(text), subject=said_and_asked(text.partition("\n")[0][:300])[0])


def parse_with_language(text: str, known: str = "") -> Query:
    subject, _, body = text.partition("\n")
    return replace(parse_query(text), language=known or language_of([(subject[:300], body)]) or "")
