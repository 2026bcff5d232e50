"""Links, contacts, ids, dates and numbers, each of which must stand in a source."""

import re
from collections.abc import Iterator

from judgement.draft_check.numbers import quantities, supported
from judgement.draft_check.text import ADDRESS, LINK, parts_of, squash, without_links

_PHONE = re.compile(r"(?<![\w.-])(?:\+\d{1,3}[ .-]?)?(?:\(\d{1,4}\) ?|\d{1,4}[ -]){1,4}\d{3,7}(?![\w-])|\+\d{8,15}")
_ID = re.compile(r"\b[A-Z]{1,10}-\d[\dA-Z-]{0,20}\b|#\d{2,12}\b")
_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?|Sep(?:t|tember)?|Oct(?:ober)?"
    r"|Nov(?:ember)?|Dec(?:ember)?)"
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATE = re.compile(
    rf"\b(?:(?P<d1>\d\d?)(?:st|nd|rd|th)? (?:of )?(?P<m1>{_MONTH})|(?P<m2>{_MONTH})\.? (?:the )?(?P<d2>\d\d?)"
    r"(?:st|nd|rd|th)?)\b(?:,? (?P<y1>\d{4})\b)?|\b(?P<y2>\d{4})-(?P<m3>0[1-9]|1[0-2])-(?P<d3>\d\d)\b"
)
_DAYS = ("mon", "tues", "wednes", "thurs", "fri", "satur", "sun")
_DAY = re.compile(
    rf"\b(?:(?i:(?:{'|'.join(_DAYS)})day|tomorrow|tonight|next (?:week|month|quarter|year))"
    r"|January|February|March|April|(?<=in )May|June|July|August|September|October|November|December)(?=s?\b)"
    r"|\b\d\d?/\d\d?/\d{2,4}\b"
)
_THEIRS = re.compile(r"\byour?\b", re.I)
_TICKET_WORD = re.compile(r"\b(?:ticket|case|reference|filed|logged|tracked)\b", re.I)


def fact_faults(parts: list[str], mail: str, known: str, ticket: str | None) -> dict[str, str]:
    faults: dict[str, str] = {}
    facts = _Facts(mail, known, ticket)
    for part in parts:
        for name, text in facts.invented(part):
            faults.setdefault(name, text)
    return faults


def _link(text: str) -> str:
    host, _, path = re.sub(r"^(?:https?://)?(?:www\.)?", "", text.rstrip(".,;:!?*'`/")).partition("/")
    return f"{host.lower()}/{path}"


def _dates(text: str) -> Iterator[tuple[str, tuple[str, int, str | None]]]:
    for match in _DATE.finditer(text):
        month = _MONTHS[int(match["m3"]) - 1] if match["m3"] else (match["m1"] or match["m2"])[:3].lower()
        yield match.group(), (month, int(match["d1"] or match["d2"] or match["d3"]), match["y1"] or match["y2"])


def _has_date(text: str, date: tuple[str, int, str | None]) -> bool:
    return any(other[:2] == date[:2] and date[2] in (None, other[2]) for _, other in _dates(text))


def _has_word(text: str, word: str) -> bool:
    return bool(re.search(rf"(?<![\w-]){re.escape(word)}s?(?![\w-])", text, re.I))


class _Facts:
    def __init__(self, mail: str, known: str, ticket: str | None) -> None:
        self.mail, self.known, self.ticket = mail, known, ticket or ""
        links = LINK.findall(f"{known} {self.ticket}")
        # Scraping glues the next sentence to a link.
        self.links = {_link(form) for link in links for form in (link, re.split(r"\.(?=[A-Z][a-z])", link)[0])}
        self.links |= {form for link in self.links for form in (link.partition("#")[0], link.partition("/")[0] + "/")}
        self.numbers = [found for part in parts_of(without_links(known)) for found in quantities(part)]
        self.their_numbers = list(quantities(without_links(mail)))

    def invented(self, part: str) -> Iterator[tuple[str, str]]:
        # The customer's details may be said back to them. The sentence must still find support for what it adds.
        back = bool(_THEIRS.search(part) or re.search(r"(?i)\b(?:thank|sorry)", part))
        for address in ADDRESS.findall(part):
            own = re.search(
                rf"(?i)\byour (?:\w+ ){{0,2}}(?:address|account|e?mail)[ ,(]{{1,2}}{re.escape(address)}", part
            )
            if not _has_word(self.known, address) and not (own and _has_word(self.mail, address)):
                yield "invented_contact", address
        for link in LINK.findall(ADDRESS.sub(" ", part)):
            own = re.search(rf"(?i)\byour (?:own )?(?:domain|site|website)[ ,(]{{1,2}}{re.escape(link)}", part)
            if _link(link) not in self.links and not (own and link.rstrip(".,") in self.mail):
                yield "invented_link", link.rstrip(".,;:!?*'`")
        rest = without_links(part)
        if self.ticket:
            rest = re.sub(rf"(?<![\w-])#?{re.escape(self.ticket)}(?![\w-])", " ", rest, flags=re.I)
        for name in _ID.findall(rest):
            theirs = _has_word(self.mail, name.lstrip("#"))
            if not theirs and not _has_word(self.known, name.lstrip("#")):
                yield "invented_ticket" if _TICKET_WORD.search(part) or "BUG" in name else "invented_number", name
            rest = rest.replace(name, " ")
        for text, date in _dates(rest):
            if not _has_date(self.known, date) and not (back and _has_date(self.mail, date)):
                yield "invented_date", text
        rest = _DATE.sub(" ", rest)
        for day in _DAY.findall(rest):
            named = _has_word(self.known, day) or (day.istitle() and re.search(rf"\b{day[:3]}\b", self.known))
            if not named and not (back and _has_word(self.mail, day)):
                yield "invented_date", day
        rest = _DAY.sub(" ", rest)
        for phone in _PHONE.findall(rest):
            if len(digits := squash(phone)) >= 7:
                if digits not in squash(self.known) and not (re.search(r"(?i)\byour\b", part) and phone in self.mail):
                    yield "invented_contact", phone
                rest = rest.replace(phone, " ")
        for found in quantities(rest):
            if found.loose or supported(found, self.numbers):
                continue
            # A limit or price that the customer only asserts is no fact, unlike their order number or their own count.
            quoted = back and (
                not found.measured
                or re.search(
                    rf"(?i)(?:\byour|sorry|thank|you (?:said|mention))[^,;]{{0,60}}{re.escape(found.text)}", part
                )
            )
            if not (quoted and supported(found, self.their_numbers)):
                yield "invented_number", found.text if found.text in part else part
