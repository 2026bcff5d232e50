"""Makes a query out of a customer's mail."""

from dataclasses import dataclass

from backends.knowledge.words import telling_words
from basics.asking import said_and_asked

_MAX_KEYWORDS = 48


@dataclass(frozen=True)
class Query:
    whole: str
    ask: str  # the subject and the sentences that ask for something
    subject: str = ""

    @property
    def keywords(self) -> list[str]:
        return list(dict.fromkeys(telling_words(f"{self.ask} {self.whole}")))[:_MAX_KEYWORDS]


def parse_query(text: str) -> Query:
    return Query(*said_and_asked(text), subject=said_and_asked(text.partition("\n")[0][:300])[0])
