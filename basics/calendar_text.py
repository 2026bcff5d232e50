"""Opening hours, holidays and time zones, as people type them. What could mean two things is refused."""

import re
from datetime import date, datetime, timedelta
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

DAY = 24 * 60
Week = tuple[tuple[int, int, int], ...]  # a weekday, and minutes from its midnight. The end may be on the next day
Holiday = tuple[int | None, int, int]  # without a year, it comes every year

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_GROUPS = {"weekdays": "mon-fri", "weekends?": "sat-sun", "daily|every ?day": "mon-sun", "24/7": "mon-sun 0:00-24:00"}
_TIME = r"\d{1,2}(?:[:.h]?\d\d)?(?::00)? ?(?:[ap]m|h\b)?"
_PART = re.compile(
    rf"[ ,;:&/]*(?:and )?(?:from )?(?:(?P<closed>closed)|(?P<opens>{_TIME})-(?P<closes>{_TIME})"
    r"|(?P<first>[a-z]+)\.?(?:-(?P<last>[a-z]+)\.?)?)"
)
_HOURS_EXAMPLE = 'Write it as "Mon-Fri 09:00-17:00; Sat 10:00-14:00"'
_LONGEST_HOLIDAY = 92  # days


@cache
def read_week(typed: str) -> Week:
    text = " ".join(typed.lower().replace("\n", ";").split()).strip(" ,;.\"'“”")
    text = re.sub(r" ?[-\u2010-\u2015\u2212] ?| (?:to|through|until) ", "-", re.sub(r"([ap])\.m\.?", r"\1m", text))
    for word, days in _GROUPS.items():
        text = re.sub(rf"\b(?:{word})\b", days, text)
    week: list[tuple[int, int, int]] = []
    named: list[int] = []
    at, have_hours = 0, False
    while at < len(text):
        if not (part := _PART.match(text, at)):
            raise ValueError(f"{text[at:].strip(' ,;')[:30]!r} is no day and no span of hours. {_HOURS_EXAMPLE}")
        at = part.end()
        if part["first"]:
            named = ([] if have_hours else named) + _days(part["first"], part["last"] or part["first"])
        elif not named:
            raise ValueError(f"the days must stand before their hours. {_HOURS_EXAMPLE}")
        elif part["closed"]:
            week = [span for span in week if span[0] not in named]
        else:
            span = _span(part["opens"].strip(), part["closes"].strip())
            if any(day in named and start < span[1] and span[0] < end for day, start, end in week):
                raise ValueError(f"it gives a day two spans of hours that overlap. {_HOURS_EXAMPLE}")
            week += [(day, *span) for day in named]
        have_hours = not part["first"]
    if typed.strip() and not (have_hours and week):
        raise ValueError(f"it has days without hours. {_HOURS_EXAMPLE}")
    return tuple(sorted(set(week)))


def _days(first: str, last: str) -> list[int]:
    start, end = _weekday(first), _weekday(last)
    return [(start + step) % 7 for step in range((end - start) % 7 + 1)]


def _weekday(word: str) -> int:
    fitting = [number for number, name in enumerate(_DAYS) if len(word) > 1 and f"{name}s".startswith(word)]
    if not fitting:
        raise ValueError(f"{word[:30]!r} is no day of the week. {_HOURS_EXAMPLE}, and any zone in time_zone")
    return fitting[0]


def _span(opens: str, closes: str) -> tuple[int, int]:
    start, end = _minutes(opens), _minutes(closes)
    if opens.endswith("m") != closes.endswith("m") and (opens.endswith("m") or start < 13 * 60):
        raise ValueError(f"{opens}-{closes} has am or pm only once. Write both, or use the 24-hour clock")
    # 9-5 is a day's work to most, and twenty hours on the 24-hour clock.
    if 0 < end <= start < 13 * 60 and not closes.endswith("m") and not closes.startswith("0"):
        raise ValueError(
            f"{opens}-{closes} may end in the afternoon or the next morning. Use am and pm, or 09:00-17:00"
        )
    if start in (end, DAY):
        raise ValueError(f"{opens}-{closes} is no span of hours. A whole day is 00:00-24:00")
    return start, end if end > start else end + DAY


def _minutes(typed: str) -> int:
    found = re.fullmatch(r"(\d{1,2})(?:[:.h]?(\d\d))?(?::00)? ?(?:([ap])m|h)?", typed)
    assert found
    hour, minute, half = int(found[1]), int(found[2] or 0), found[3]
    if minute > 59 or hour * 60 + minute > DAY or (half and not 1 <= hour <= 12):
        raise ValueError(f"{typed} is no time of day. {_HOURS_EXAMPLE}")
    return (hour % 12 + 12 * (half == "p") if half else hour) * 60 + minute


def split_holidays(typed: str) -> list[str]:
    """The comma in "Dec 25, 2026" parts nothing."""
    items = re.split(r"[;\n]|,(?! ?\d{4}(?![-/.\d]))|(?<=\d{4}-\d\d-\d\d) +(?=\d{4}-)", typed.strip("[] "))
    return [day for item in items if (day := item.strip().strip("\"'“”"))]


@cache
def read_holidays(typed: tuple[str, ...]) -> frozenset[Holiday]:
    return frozenset(day for item in typed for day in _holidays(" ".join(item.split())))


def _holidays(typed: str) -> list[Holiday]:
    ends = [_holiday(end) for end in re.split(r"\.\.| (?:to|until|-) |[\u2013\u2014]", typed, maxsplit=1)]
    if len(ends) == 1:
        return ends
    yearly = ends[0][0] is None
    first, last = (date(year or 2000, month, day) for year, month, day in ends)  # 2000 has a 29 February
    length = (last - first).days % 366 if yearly else (last - first).days
    if yearly != (ends[1][0] is None) or not 0 <= length < _LONGEST_HOLIDAY:
        raise ValueError(
            f"{typed[:60]!r} is no span of up to {_LONGEST_HOLIDAY} days. Write it as 2026-12-24 to 2027-01-01"
        )
    days = (first + timedelta(days=step) for step in range(length + 1))
    return [(None if yearly else day.year, day.month, day.day) for day in days]


def _holiday(typed: str) -> Holiday:
    from dateutil.parser import parse  # slow to load

    typed, remedy = typed.strip(), "Write 2026-12-25, or 25 Dec for every year"
    orders = (
        [False] if re.match(r"\d{4}", typed) else [True] if re.fullmatch(r"[\d.]+\.\d{4}", typed) else [False, True]
    )
    readings = set()
    try:
        for day_first in orders:
            # A part that was not typed comes from the default, so it differs between the two.
            one, other = (
                parse(typed, default=datetime(*default), dayfirst=day_first, ignoretz=True)
                for default in ((2000, 1, 1), (2004, 3, 3))
            )
            if (one.month, one.day) != (other.month, other.day) or one.hour or not re.search(r"\d", typed):
                raise ValueError
            readings.add((one.year if one.year == other.year else None, one.month, one.day))
    except (ValueError, OverflowError):
        raise ValueError(f"{typed[:40]!r} is no day. {remedy}") from None
    if len(readings) > 1:
        raise ValueError(f"{typed[:40]!r} can be read as two different days. {remedy}")
    return readings.pop()


def zone_name(typed: str) -> str:
    """An abbreviation or an offset is refused, since it says nothing of summer time."""
    name = typed.strip().replace(" ", "_")
    if name.upper() in ("", "UTC"):
        return name.upper()
    if "/" in name and not name.lower().startswith("etc/gmt"):
        try:
            return ZoneInfo(name).key
        except (LookupError, ValueError, OSError):
            if known := next((zone for zone in available_timezones() if zone.lower() == name.lower()), None):
                return known
    raise ValueError(
        "it must name a place in the time zone database, such as Europe/Berlin or America/New_York, or UTC"
    )
