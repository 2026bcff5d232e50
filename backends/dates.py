"""The dates in a user's file, as people and spreadsheets write them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from dateutil import parser

from backends.rows import Row
from backends.sheet import cell_text
from cases.errors import SettingsError

_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./-]) ?(\d\d?)\2 ?(?:\d{4}|\d\d)(?!\d)")
_SPREADSHEET_EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
_LONGEST = 100


def read_dates(rows: Sequence[Row], name: str) -> list[datetime | None]:
    """None for an empty cell. Whether the day or the month comes first is decided once, by all of them."""
    texts = [cell_text(row.text(name)[:_LONGEST]).lstrip("'") for row in rows]
    day_first = _day_comes_first(rows, texts, name)
    dates = []
    for row, text in zip(rows, texts, strict=True):
        try:
            dates.append(_parse(text, day_first) if text else None)
        except (ValueError, ArithmeticError):
            raise row.wrong(name, "a date with its year, such as 2025-03-31") from None
    return dates


def _day_comes_first(rows: Sequence[Row], texts: list[str], name: str) -> bool:
    proofs: dict[bool, Row] = {}
    unclear = None
    for row, text in zip(rows, texts, strict=True):
        if found := _YEAR_LAST.search(text):
            first, second = int(found[1]), int(found[3])
            if (first > 12) != (second > 12):
                proofs.setdefault(first > 12, row)
            elif first != second and first <= 12 and found[2] != ".":  # with dots, the day is first by custom
                unclear = unclear or row
    fix = "Write the dates as YYYY-MM-DD. In a spreadsheet, give the column that format and save it again."
    if unclear and len(proofs) != 1:
        others = "the other dates are written both ways" if proofs else "no other date shows which"
        raise SettingsError(
            f"{unclear.place}: {name} {unclear.text(name)[:60]!r} may have the day or the month first, "
            f"and {others}. {fix}"
        )
    return list(proofs) != [False]


def _parse(text: str, day_first: bool) -> datetime:
    if re.fullmatch(r"\d{5}([.,]\d+)?", text):  # a spreadsheet's cell that has lost its format
        return _SPREADSHEET_EPOCH + timedelta(days=float(text.replace(",", ".")))
    if re.fullmatch(r"\d{10}(\d{3}|\.\d+)?", text):  # Unix time, in seconds or milliseconds
        return datetime.fromtimestamp(int(text[:10]), UTC)
    moment: datetime = parser.parse(
        text,
        default=datetime.min,
        dayfirst=day_first and bool(_YEAR_LAST.search(text)),  # or it would turn 2025-03-01 around as well
        tzinfos=lambda _, offset: offset or 0,
    )
    if moment.year < 1971:
        raise ValueError(text)
    return moment.astimezone(UTC)
