"""Takes addresses and the numbers of phones, cards and accounts out of a text, in linear time.

The libraries are imported where they are used, so that only filing a ticket waits for them.
"""

import ipaddress
import re
from collections.abc import Iterator
from itertools import accumulate

_LOCAL = r"(?<![\w.+'-])(?:[\w.+'-]++|\"[^\"\n]{1,64}\")"
_AT = r"[\[({<] ?(?:at|@) ?[\])}>]"
_DOT = r"(?: ?[\[({<] ?(?:dot|\.) ?[\])}>] ?| dot )"
_MARKS = "\u0300-\u036f\u0900-\u0dff\u0e00-\u0e7f"  # vowel signs and accents, which \w leaves out
_EMAIL = re.compile(
    (
        rf"(?:{_LOCAL}{_DOT}){{0,3}}{_LOCAL}(?:"
        rf"(?:@|%40|&#64;| ?{_AT} ?)(?:[\w-]{{1,63}}+(?:[.。]|{_DOT})){{1,8}}[^\W\d_][\w-]{{1,63}}|"
        rf"(?: at | @ ?|@ )(?:[\w-]{{1,63}}+\.){{0,3}}(?:[\w-]{{1,63}}+{_DOT}){{1,4}}[a-z]{{2,12}}\b|"
        r"(?: @ ?|@ )(?:[\w-]{1,63}+ ?\. ?){1,4}(?:com|org|net|edu|gov|io|de|fr|uk|nl|es|example)\b|"
        r" at (?:gmail|outlook|hotmail|yahoo|icloud|proton(?:mail)?|gmx|aol)(?:\.[a-z]{2,3}){1,2}\b)"
    ).replace(r"\w", rf"\w{_MARKS}"),
    re.I,
)
_SPOKEN_EMAIL = re.compile(
    r"(?i)(\b(?:e-?mail|address|me at)(?: is|:)? )[\w.+-]{1,64} at [\w-]{1,63}(?:\.[a-z]{2,12}){1,3}"
)
_SCALED_IMAGE = re.compile(r"@\dx\.(?:png|jpe?g|webp)$")

_IBAN = re.compile(r"(?i)(?<![a-z0-9])[a-z]{2}\d\d(?=((?:[ -]?[a-z0-9]){11,30}))")
_IPV4 = re.compile(r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?!\w|\.\d)")
_IPV6 = re.compile(r"(?i)(?<![\w.])(?:[0-9a-f]{0,4}:){2,7}[0-9a-f]{0,4}(?![\w])")
_VERSION = re.compile(
    r"(?:\b(?i:version|ver|v|build|release|firmware|(?:updat|upgrad)\w+ to)(?: is)?[ :=.]{1,2}|(?<!\S)[A-Z][A-Za-z]+/)$"
)

_DATE_OR_TIME = (
    r"(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d(?![-.]?\d)|[0-3]?\d[-/.][0-3]?\d[-/.](?:19|20)\d\d(?![-.]?\d)|"
    r"[0-2]?\d:[0-5]\d(?::\d\d(?:[.,]\d{1,9})?)?(?: ?[+-]\d{4}\b)?"
)
_NUMBER = re.compile(
    rf"(?P<moment>{_DATE_OR_TIME})|[+(]{{0,2}}(?:(?<=\+) )?\d++"
    rf"(?:(?:[ \t]{{0,2}}[-./()\t ][ (]{{0,2}})(?!{_DATE_OR_TIME})\d++)*+"
)
_WRAPPED_CARD = re.compile(r"(?<!\d)\d{4}(?:[\s_,]{1,3}\d{4}){3}(?!\d)")
_AFTER_CARD = re.compile(r"(?<=\[card\]),? (?i:exp\w{0,7}[.:]? )?\d\d/\d{2,4}\b(?:,? \d{3,4}\b)?")
_PHONE_NAMED = re.compile(
    r"(?i)\b(?:(?:tele|cell)?phone|tel\w{0,6}|tél\w{0,6}|mobile?|cell|fax|call|ring|text|reach|whatsapp|handy|"
    r"my number|[tmp](?=:))\b[^\d\n]{0,25}$"
)
_CARD_NAMED = re.compile(r"(?i)\b(?:card|visa|mastercard|amex)\b[^\d\n]{0,25}$")
_OTHER_NAMED = re.compile(
    r"(?i)(?:\b(?:error|code|errno|version|build|order|invoice|ticket|id|line|timestamp|hresult|status)"
    r"(?: (?:number|no|is))?\W{1,3})$"
)
_DECIMAL_OR_VERSION = re.compile(r"^\d+\.\d+$|\.\d\.")
_SOCIAL_SECURITY = re.compile(r"(?<![^ \t])\d{3}-\d\d-\d{4}(?!\d)")

_NAME = r"(?:[A-ZÀ-Þ][\w'.-]{0,25}|\d{1,3}(?:st|nd|rd|th))"
_POSTCODE = r"(?:[A-Z]{2},? \d{5}(?:-\d{4})?|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d)\b"
_HOUSE = r"\d{1,5}[a-zA-Z]?\b"
_STREET = re.compile(
    rf"\b(?:{_HOUSE},? (?:{_NAME} ){{1,4}}(?i:street|st|road|rd|avenue|ave|boulevard|blvd|lane|ln|(?<!google )drive|dr|"
    r"court|ct|place|square|terrace|way|close|crescent|parkway|highway|gardens)\b(?: [NS][EW]\b)?|"
    rf"(?i:{_HOUSE} (?:(?!(?:the|a|on|of|in)\b)[a-z]{{2,20}} ){{1,2}}(?:street|road|avenue|boulevard))\b|"
    rf"(?:{_NAME} (?:Stra(?:ß|ss)e|Str\.|Weg|Allee|Platz)|[A-ZÄÖÜ][\w-]{{1,30}}"
    rf"(?i:stra(?:ß|ss)e|str\.|weg|gasse|allee|platz|straat|laan|gracht|gatan|vägen|vej|gade)) {_HOUSE}|"
    rf"{_HOUSE},? (?i:rue|avenue|boulevard|chemin|impasse|allée|quai) (?:(?:de|du|des|la) |[ld]'){{0,2}}"
    rf"[\w'-]{{2,30}}(?: {_NAME}){{0,3}}|"
    rf"(?:Calle|Avenida|Rua|Via(?= \w+,? \d+,)|Viale|Piazza|Plaza|ul\.) (?:[^\W\d]{{1,25}},? ){{1,4}}{_HOUSE}|"
    r"(?i:p\.? ?o\.? box|postfach) \d{1,8})"
    r"(?:\.?,? (?i:apt|apartment|suite|unit|flat)\b\.? ?#?\w{1,5})?"
    rf"(?:\.?[,\s]{{1,4}}(?:(?:{_NAME}[,\s]{{1,3}}){{0,4}}{_POSTCODE}|\d{{4,5}}(?: [A-Z]{{2}})? {_NAME}))?"
)


def without_mail_addresses(text: str) -> str:
    text = _EMAIL.sub(lambda found: found[0] if _SCALED_IMAGE.search(found[0]) else "[email]", text)
    return _SPOKEN_EMAIL.sub(r"\1[email]", text)


def without_numbers_and_streets(text: str) -> str:
    text = _IPV6.sub(_ip_address, _IPV4.sub(_ip_address, _without_ibans(text)))
    text = _WRAPPED_CARD.sub(lambda found: "[card]" if _is_card(re.sub(r"\D", "", found[0])) else found[0], text)
    return _AFTER_CARD.sub("", _NUMBER.sub(_number, _STREET.sub("[address]", text)))


def _before(found: re.Match[str]) -> str:
    return found.string[max(found.start() - 40, 0) : found.start()]


def _without_ibans(text: str) -> str:
    parts, done = [], 0
    for found in _IBAN.finditer(text):
        if found.start() >= done and (end := _iban_end(found)):
            parts += [text[done : found.start()], "[iban]"]
            done = end
    return "".join([*parts, text[done:]])


def _iban_end(found: re.Match[str]) -> int | None:
    """The checksum tells where the number stops and the next word begins."""
    from stdnum.iso7064 import mod_97_10  # not stdnum.iban, which passes over the countries that it does not list

    for end in reversed([group.end() for group in re.finditer(r"\w+", found[1])]):
        account = re.sub(r"\W", "", found[1][:end])
        if len(account) < 11 or sum(map(str.isdigit, account)) < 6 or not account.isascii():
            continue
        if mod_97_10.is_valid((account + found[0]).upper()):
            return found.end() + end
    mistyped = re.match(r"(?: ?[A-Z]{4})?(?: ?\d){10,}", found[1])
    return found.end() + mistyped.end() if mistyped and "iban" in _before(found).lower() else None


def _ip_address(found: re.Match[str]) -> str:
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return found[0]
    names_nobody = address.is_loopback or address.is_unspecified or not re.search(r"\d", found[0])
    return found[0] if names_nobody or _VERSION.search(_before(found)) else "[ip]"


def _is_card(digits: str) -> bool:
    from stdnum import luhn

    return 13 <= len(digits) <= 19 and digits[0] in "23456" and luhn.is_valid(digits)


def _number(found: re.Match[str]) -> str:
    """A run of digit groups goes as a whole, since a card is often followed by its date and code."""
    run, groups = found[0], re.findall(r"\d+", found[0])
    size = sum(map(len, groups))
    if found["moment"] or size < 7:
        return run
    before = _before(found)
    if run[0] == "+" and size <= 15:
        return "[phone]"
    is_decimal = re.fullmatch(r"\d+\.\d+", run) or re.search(r"0x[0-9a-fA-F]*$", before)
    if size >= 13 and not is_decimal:
        joined = (digits for start in range(len(groups)) for digits in accumulate(groups[start : start + 6]))
        if _CARD_NAMED.search(before) or any(map(_is_card, joined)):
            return "[card]"
    if _OTHER_NAMED.search(before) or (
        re.search(r"[A-Za-z][-_]?$|0x", before[-2:]) and not _PHONE_NAMED.search(before)
    ):
        return run
    if "+" in run[:2] or (_PHONE_NAMED.search(before) and not re.fullmatch(r"\d{1,3}\.\d(?:\.\d+)+", run)):
        return "[phone]"
    if size >= 9 and (_SOCIAL_SECURITY.search(run) or any(map(_is_phone, _stretches(run)))):
        return "[phone]"
    return run


def _stretches(run: str) -> Iterator[str]:
    """Where a phone number may stand in a run: from a space to the end of a group of digits."""
    for start in re.finditer(r"(?<![^ \t])[(\d]", run):
        ahead = run[start.start() : start.start() + 26]
        yield from (ahead[: group.end()] for group in re.finditer(r"\d+", ahead) if group.end() > 8)


def _is_phone(written: str) -> bool:
    """With no country code, so it is tried against plans that stand for the usual ways of writing one.

    A possible length is enough, since a mistyped number, or one of another country, still names somebody.
    """
    import phonenumbers

    groups = re.findall(r"\d+", written)
    digits = "".join(groups)
    if _DECIMAL_OR_VERSION.search(written):
        return False
    if re.match(r"\(?0|\(\d{2,5}\)", written):  # after a trunk prefix or an area code, Germany allows the most lengths
        number = digits.lstrip("0")
        return len(number) > 6 and phonenumbers.is_possible_number_string(number, "DE")
    if len(digits) < 9 or len(groups) > 4 or (digits[0] == "1" and len(digits) != 11):  # such as a time in seconds
        return False
    regions = ["US"] * (len(groups[-1]) >= 4) + ["ES"] * (" " in written and "-" not in written)
    is_mobile_in_china = digits[0] == "1" and phonenumbers.is_valid_number(phonenumbers.parse(digits, "CN"))
    return is_mobile_in_china or any(phonenumbers.is_possible_number_string(digits, region) for region in regions)
