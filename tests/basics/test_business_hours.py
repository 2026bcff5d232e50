from datetime import date, datetime
from zoneinfo import ZoneInfo

import pytest

from cases.errors import SettingsError
from worker.setup.settings_file import validated

BERLIN = {"time_zone": "Europe/Berlin"}


def hours_between(start, end, **values):
    moments = (datetime.fromisoformat(m).replace(tzinfo=ZoneInfo("Europe/Berlin")).timestamp() for m in (start, end))
    return validated(BERLIN | values).hours.between(*moments) / 3600


@pytest.mark.parametrize(
    ("week", "holidays", "start", "end", "expected"),
    [
        ("", "", "2027-03-27 12:00", "2027-03-28 12:00", 23),
        ("Mon-Fri 09:00-17:00", "", "2027-03-26 16:00", "2027-03-29 10:00", 2),  # the clocks change in between
        ("Mon-Fri 09:00-12:00, 13:00-17:00; Sat 10-14", "", "2027-01-08 11:00", "2027-01-10 11:00", 9),
        ("Sat 22:00-06:00", "", "2027-03-27 00:00", "2027-03-29 00:00", 7),
        ("Sat 22:00-06:00", "", "2027-10-30 00:00", "2027-11-01 00:00", 9),
        ("Thu 10pm-6am; Fri 05:00-08:00", "", "2027-01-07 00:00", "2027-01-09 00:00", 10),
        ("Thu 22:00-06:00", "1 Jan", "2027-01-01 01:00", "2027-01-01 12:00", 5),  # the shift began the year before
        ("Fri-Mon 9-17", "", "2027-01-04 00:00", "2027-01-11 00:00", 32),
        ("Mon-Fri 9-17", "24 Dec to 1 Jan", "2026-12-23 16:00", "2027-01-04 10:00", 2),
        ("Mon-Fri 9-17", "2026-12-25", "2026-01-01 00:00", "2027-01-01 00:00", 260 * 8),
        ("", "25 Dec", "2026-12-24 12:00", "2026-12-26 12:00", 24),
    ],
)
def test_only_working_time_counts(week, holidays, start, end, expected):
    assert hours_between(start, end, business_hours=week, holidays=holidays) == expected


@pytest.mark.parametrize(
    "typed",
    [
        "monday to friday, 9am to 5pm",
        "MON \u2013 FRI: 9:00 \u2013 17:00",
        "Mo-Fr 09.00-17.00",
        "weekdays 0900-1700",
        "Mon, Tues, Wed, Thurs and Fri 9 a.m. - 5 p.m.",
        "daily 9h-17h; weekends closed",
        ["Mon-Thu 9-17", "Fri 900-1700"],
    ],
)
def test_hours_are_read_as_people_type_them(typed):
    assert validated({"business_hours": typed}).hours.week == tuple((day, 540, 1020) for day in range(5))


@pytest.mark.parametrize(
    "typed",
    [
        "2026-12-25 2027-01-02",
        "Dec 25, 2026, January 2nd, 2027",
        "25.12.2026; 02.01.2027",
        "12/25/2026,\n2027/1/2",
        [date(2026, 12, 25), "2 Jan 2027"],
    ],
)
def test_holidays_are_read_as_people_type_them(typed):
    settings = validated({"holidays": typed, "time_zone": "america/new york"})
    assert settings.hours.holidays == {(2026, 12, 25), (2027, 1, 2)} and settings.time_zone == "America/New_York"
    assert validated(settings.revealed()).hours == settings.hours


@pytest.mark.parametrize(
    ("name", "typed", "why"),
    [
        ("business_hours", "Mon-Fri 9-5", "afternoon or the next morning"),
        ("business_hours", "Mon-Fri 9:00-5:30", "afternoon or the next morning"),
        ("business_hours", "Mon-Fri 1-5pm", "only once"),
        ("business_hours", "09:00-17:00", "days must stand before"),
        ("business_hours", "Mon-Fri 9-17, Sat", "days without hours"),
        ("business_hours", "Mon-Fri 9-17 CET", "time_zone"),
        ("business_hours", "Mon-Fri 9-17; Fri 9-13", "overlap"),
        ("business_hours", "Mon 9-25", "no time of day"),
        ("holidays", "01/02/2027", "two different days"),
        ("holidays", "05-01", "two different days"),
        ("holidays", "December 2026", "no day"),
        ("holidays", "2027-02-30", "no day"),
        ("holidays", "2027-13-01", "no day"),
        ("holidays", "2027-01-02 to 2026-12-24", "no span"),
        ("time_zone", "EST", "Europe/Berlin"),
        ("time_zone", "../Berlin", "Europe/Berlin"),
    ],
)
def test_what_is_wrong_or_could_mean_two_things_is_refused_with_the_reason(name, typed, why):
    with pytest.raises(SettingsError, match=f"{name}.*{why}"):
        validated({name: typed})
