"""A customer's record, and what its columns mean. The file and the endpoint share these rules."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from backends.sheet import cell_text, field_name
from cases.errors import NeedsPerson, Transient
from cases.holds import Hold

# Column names in lower_snake, to one line of text. "id", "email" and "tier" are always there, but may be empty.
Record = dict[str, str]

MAX_FIELDS = 100
MAX_VALUE = 300

# Best first, and without underscores. A bare "id" beside "customer id" is usually the row's number.
_ID_NAMES = (
    *(owner + word for owner in ("customer", "client", "cust") for word in ("id", "number", "no", "nr", "ref", "code")),
    *("kundennummer", "kundennr", "id", "accountid", "accountnumber", "accountno", "userid", "memberid"),
)
_TIER_NAMES = (
    *("tier", "tiername", "customertier", "supporttier", "accounttier", "servicetier", "subscriptiontier", "plantier"),
    *("plan", "planname", "subscriptionplan", "pricingplan", "currentplan", "tarif"),
)
# Only these words, because "Account manager email" and "Referrer email" are someone else's address.
_ADDRESS_NAME = re.compile(
    r"(customer|client|user|account|login|primary|main|secondary|second|alt|alternate|alternative|other|additional"
    r"|billing|invoice|contact|work|business|home|personal){0,2}(e?mails?(add?ress?e?s?|addr|id)?|courriel)\d*(value)?"
    r"|adresse?e?mail"
)
_ADDRESS = re.compile(r'[^\s@<>()\[\],;:"]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})+')


class Customers(Protocol):
    """A lookup gives None only when the customer is known not to be there. Otherwise it raises NeedsPerson."""

    def by_address(self, address: str) -> Record | None: ...

    def by_id(self, customer_id: str) -> Record | None: ...

    def check(self) -> str:
        """One line for `triage doctor`, or a TriageError with the remedy."""


def needs_person(why: str) -> NeedsPerson:
    return NeedsPerson(Hold.CUSTOMERS_UNAVAILABLE, why)


def may_pass(why: str) -> Transient:
    return Transient(Hold.CUSTOMERS_UNAVAILABLE, why)


def match_key(text: str) -> str:
    """Not casefold, which would make one address of maße@ and masse@."""
    return cell_text(text).lower()


def addresses_in(cell: str) -> list[str]:
    """Only whole addresses: the typo "ann smith@example.com" must not become smith@example.com."""
    cell = cell.replace("’", "'")  # autocorrect's work on o'brien@
    if _ADDRESS.fullmatch(text := match_key(cell)) and text[0] != "'":
        return [text]
    if link := re.match(r'=hyperlink\("([^"]*)"', text):
        cell = link[1]
    found: list[str] = []
    for part in re.split(r"[,;|\n]| / | and ", re.sub(r'\([^()]*\)|"[^"]*"(?= *<)', " ", cell[:10_000])):
        part = match_key(part)
        words = re.findall(r"<([^<>]*)>", part) or part.split()
        words = [re.sub(r"^mailto:([^?]*).*", r"\1", word.strip(" \"'.")) for word in words]
        if all(map(_ADDRESS.fullmatch, words)):
            found += words
    return list(dict.fromkeys(found))


@dataclass(frozen=True)
class Columns:
    names: Sequence[str]
    id: int | None
    tier: int | None
    addresses: Sequence[int]

    @classmethod
    def named(cls, headers: Iterable[str]) -> "Columns":
        """A second Email column is email_2."""
        names, counts = [], Counter[str]()
        for name in map(field_name, headers):
            counts[name] += 1
            names.append(f"{name}_{counts[name]}" if name and counts[name] > 1 else name)
        plain = [name.replace("_", "") for name in names]
        return cls(
            names,
            id=next((plain.index(name) for name in _ID_NAMES if name in plain), None),
            tier=next((plain.index(name) for name in _TIER_NAMES if name in plain), None),
            addresses=[at for at, name in enumerate(plain) if _ADDRESS_NAME.fullmatch(name)],
        )

    def id_of(self, cells: Sequence[str]) -> str:
        return _cell(cells, self.id)

    def tier_of(self, cells: Sequence[str]) -> str:
        return _cell(cells, self.tier)

    def addresses_of(self, cells: Sequence[str]) -> list[str]:
        return [address for at in self.addresses if at < len(cells) for address in addresses_in(cells[at])]

    def record(self, cells: Sequence[str], address: str = "") -> Record:
        """`address` is the one that was asked for, of the several that a customer may have."""
        email = address or next(iter(self.addresses_of(cells)), "")
        record = {"id": self.id_of(cells), "email": email, "tier": self.tier_of(cells)}
        for at, name in enumerate(self.names[:MAX_FIELDS]):
            if name:
                record.setdefault(name, _cell(cells, at))
        return {name: text if len(text) <= MAX_VALUE else text[: MAX_VALUE - 1] + "…" for name, text in record.items()}


def _cell(cells: Sequence[str], at: int | None) -> str:
    return cell_text(cells[at]) if at is not None and at < len(cells) else ""
