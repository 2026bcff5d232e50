"""Numbers with their units, however they are spelled."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from basics.stems import stem
from judgement.draft_check.text import content, without_links

_UNITS_TO_TWENTY = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: value for value, word in enumerate(_UNITS_TO_TWENTY.split())}
_WORDS |= {word: 20 + 10 * index for index, word in enumerate(_TENS.split())}
_SCALES = {"hundred": 100, "thousand": 1000, "k": 1000, "million": 10**6}
_NUMBER = re.compile(
    r"(?P<sign>[$€£] ?|\b(?:USD|EUR|GBP) )?(?:(?<![\d.,])(?P<digits>\d{1,3}(?:,\d{3}){1,4}(?:\.\d{1,4})?(?!\d)"
    r"|\d{1,30}(?:[.:]\d{1,9}){0,5})"
    rf"|\b(?P<word>(?:{_TENS.replace(' ', '|')})[ -](?:{'|'.join(_UNITS_TO_TWENTY.split()[1:10])})|{'|'.join(_WORDS)}"
    r"|an?(?= (?:hour|week|fortnight|month|year|day|hundred|thousand|million)\b))\b)"
    r"(?: ?(?P<scale>hundred|thousand|million|k)\b)?(?:st\b|nd\b|rd\b|th\b)?",
    re.I,
)
_AFTER = re.compile(
    r"(?: ?(?:-|–|to|or|and) ?\d{1,9}| or (?:more|fewer|less))?\+?[ -]?"
    r"(?P<unit>%|[$€£]|[ap]\.m\.|(?:(?:business|working|calendar|full|whole|more) )?[^\W\d_]{1,20})",
    re.I,
)
_UNITS = {
    stem(word): group.split(",")[0]
    for group in (
        "second,sec,secs",
        "minute,min,mins",
        "hour,h,hr,hrs",
        "day",
        "workday",
        "week",
        "month",
        "year,yr",
        "kb,kilobyte",
        "mb,megabyte",
        "gb,gigabyte",
        "tb,terabyte",
        "%,percent",
        "$,dollar,usd",
        "€,euro,eur",
        "£,pound,gbp",
        "character,char",
        "pixel,px",
        "am,a.m.",
        "pm,p.m.",
    )
    for word in group.split(",")
}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_PER = re.compile(r"[^.,;\d]{0,25}?(?:\b(?:per|an?|each|every) |/ ?)(second|minute|hour|day|week|month|year)\b", re.I)
_BOUND = re.compile(
    r"\b(?:(?P<upper>up to|at most|(?:no|not) (?:more|longer|larger) than|max(?:imum)?(?: of| is)?|within|under"
    r"|(?:less|fewer) than)|at least|(?:no|not) (?:less|fewer) than|min(?:imum)?(?: of| is)?|more than|over) $",
    re.I,
)


@dataclass(frozen=True)
class Quantity:
    text: str
    value: str
    unit: str  # a known unit, or else the stem of the word that follows
    measured: bool  # the unit is a known one
    per: str
    loose: bool  # "one of them", "two ways", "step 3": a manner of speaking, not a fact
    around: frozenset[str]


def _value(match: re.Match[str]) -> str:
    scale = _SCALES.get((match["scale"] or "").lower(), 1)
    if match["word"]:
        return str(sum(_WORDS.get(word, 1) for word in re.split("[ -]", match["word"].lower())) * scale)
    digits = match["digits"].replace(",", "").removesuffix(":00")
    if scale > 1 and re.fullmatch(r"\d+(?:\.\d+)?", digits):
        return str(round(float(digits) * scale))
    return digits.removesuffix(".00").lstrip("0") or "0"


def quantities(text: str) -> Iterator[Quantity]:
    for match in _NUMBER.finditer(text):
        after = _AFTER.match(text, match.end())
        words = (match["sign"] or (after["unit"] if after else "")).lower().split() or [""]
        unit = _UNITS.get(stem(words[-1]), "")
        if unit == "day" and words[0] in ("business", "working"):
            unit = "workday"
        noun = "".join(content(words[-1])[:1])
        value, before = _value(match), text[max(match.start() - 80, 0) : match.start()]
        spelled = bool(match["word"]) and not unit and (value == "1" or (len(value) == 1 and noun in _COUNTED))
        article = (match["word"] or "").lower() in ("a", "an") and not re.search(
            r"(?i)\b(?:within|for|after|to|in|takes?|about) $", before
        )
        per = _PER.match(text, match.end())
        yield Quantity(
            text=text[match.start() : after.end() if after and not match["sign"] and (unit or noun) else match.end()],
            value=value,
            unit=unit or noun,
            measured=bool(unit),
            per=per[1].lower() if per else "",
            loose=spelled or (article and not match["scale"]) or before.lower().endswith("step "),
            around=frozenset(content(before + " " + text[match.end() : match.end() + 80])),
        )


_COUNTED = {"", *content("ways options methods things reasons places choices factor clicks")}


def _amount(quantity: Quantity) -> tuple[str, str]:
    if quantity.value.isdigit():
        count = int(quantity.value)
        if quantity.unit in _SECONDS:
            return str(count * _SECONDS[quantity.unit]), "second"
        if quantity.unit == "year":
            return str(count * 12), "month"
        if quantity.unit in ("am", "pm"):
            return str(count % 12 + (12 if quantity.unit == "pm" else 0)), "clock"
    return quantity.value, quantity.unit


def same(ours: Quantity, theirs: Quantity) -> bool:
    if ours.per and theirs.per and ours.per != theirs.per:
        return False
    if ours.measured and theirs.measured:
        return _amount(ours) == _amount(theirs)
    if ours.unit in ("am", "pm"):
        return theirs.value in (ours.value, _amount(ours)[0])
    if ours.value != theirs.value:
        return False
    if not ours.unit:
        return True
    if ours.measured:
        return not theirs.unit and bool({stem(ours.unit), ours.unit} & theirs.around or ours.unit not in _SECONDS)
    # "5 members" may be reworded as "5 people", but "5 GB" may not.
    return not theirs.measured or ours.unit in theirs.around or stem(theirs.unit) in ours.around


def supported(quantity: Quantity, known: list[Quantity]) -> bool:
    return any(same(quantity, other) for other in known)


def _facts(text: str) -> list[Quantity]:
    return [found for found in quantities(without_links(text)) if not found.loose]


def _bound(text: str, number: Quantity) -> tuple[bool, bool] | None:
    """Whether the number is an upper limit, and whether the text denies it."""
    before = text[: max(text.find(number.text), 0)]
    if behind := re.match(
        r"\w{0,12} ?or (?:(under|less|fewer|below)|over|more|above)", text[len(before) + len(number.text) :].lstrip()
    ):
        return bool(behind[1]), bool(re.search(r"\b(?:not|no|never)\b", before))
    match = _BOUND.search(before[-30:])
    return (bool(match["upper"]), bool(re.search(r"\b(?:not|no|never)\b", _BOUND.sub("", before)))) if match else None


def misplaced_number(claim: str, parts: Sequence[str]) -> bool:
    """The number is in a source, but as the opposite limit, or the sentence that fits better has another."""
    if not (ours := _facts(claim)):
        return False
    words = {word for word in content(claim) if not word.isdigit()}
    theirs = [(part, found) for part in parts for found in _facts(part)]
    units = {found.unit for _, found in theirs}
    for number in ours:
        if not (homes := [(part, found) for part, found in theirs if same(number, found)]):
            continue
        bound = _bound(claim, number)
        if bound and {_bound(part, found) for part, found in homes} == {(not bound[0], bound[1])}:
            return True
        late = f"after {number.text}" in claim and not re.search(r"\b(?:not|no)\b", claim)
        if late and all(f"within {found.text}" in part and words <= set(content(part)) for part, found in homes):
            return True
        counted = {found.unit for _, found in homes}
        # "5 projects", where the sources count 3 projects and 5 of something else.
        if number.unit and not number.measured and not counted & {number.unit, ""} and number.unit in units:
            return True
        fit = max(len(words & set(content(part))) for part, _ in homes)
        for part, found in theirs:
            if any(same(other, found) for other in ours):
                continue
            alike = found.unit == number.unit or {found.unit, number.unit} <= {*_SECONDS, "workday", "month", "year"}
            if alike and len(words & set(content(part))) > fit:
                return True
    return False


def respelled(claim: str, source: str) -> str:
    """With the source's spelling of each measure, since the entailment model cannot tell that a week is 7 days."""
    theirs = _facts(source)
    for number in _facts(claim):
        twin = next((other for other in theirs if number.measured and other.measured and same(number, other)), None)
        claim = claim.replace(number.text, twin.text) if twin else claim
    return claim
