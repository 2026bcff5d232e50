"""A moment to come, as a reviewer types it."""

import re
from datetime import UTC, datetime, time, timedelta, tzinfo

from cases.errors import SettingsError

_UNITS = {"m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_MORNING = time(9)


def read_moment(typed: str, zone: tzinfo | None = None) -> datetime:
    """One without an offset is in `zone`, or else in this machine's. A day without a time means its morning."""
    typed, now = typed.strip().lower(), datetime.now(zone)
    try:
        if span := re.fullmatch(r"(?:in )?(\d{1,6}) ?(m|h|d|w|(?:min|minute|hour|day|week)s?)", typed):
            return (now.astimezone(UTC) + timedelta(**{_UNITS[span[2][0]]: int(span[1])})).astimezone(zone)
        if typed == "tomorrow":
            return datetime.combine(now.date() + timedelta(days=1), _MORNING, zone).astimezone(zone)
        moment = datetime.fromisoformat(typed.upper())
        if re.fullmatch(r"[\d-]+", typed):
            moment = datetime.combine(moment.date(), _MORNING)
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(zone)
    except (ValueError, OverflowError):
        raise SettingsError(
            f"{typed[:40]!r} is no time. Write 2h, 3d, tomorrow, 2027-01-31 or 2027-01-31 14:00."
        ) from None
