"""Makes a query out of a customer's mail."""

import re
from dataclasses import dataclass

from basics.asking import said_and_asked

_MAX_KEYWORDS = 48
_COMMON = re.compile(
    "a|about|all|also|am|an|and|any|are|as|at|be|been|but|by|can|could|did|do|does|dont|for|from|get|had|has|have|"
    "hello|hi|how|i|if|im|in|into|is|it|its|ive|just|know|like|m|me|my|need|no|not|of|on|or|our|please|s|should|so|"
    "some|t|than|thank|thanks|that|the|their|them|then|there|these|they|this|to|trying|us|ve|want|was|way|we|were|"
    "what|when|where|which|who|why|will|with|would|you|your"
)


@dataclass(frozen=True)
class Query:
    whole: str
    ask: str  # the subject and the sentences that ask for something

    @property
    def keywords(self) -> list[str]:
        words = re.findall(r"[^\W_]+(?:[._][^\W_]+)*", f"{self.ask} {self.whole}".lower())
        return list(dict.fromkeys(word for word in words if not _COMMON.fullmatch(word)))[:_MAX_KEYWORDS]


def parse_query(text: str) -> Query:
    return Query(*said_and_asked(text))
