"""Time as it counts for a team: only while it is at work."""

from bisect import bisect_right
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import accumulate

from basics.calendar_text import DAY, Holiday, Week

_EVERY_DAY: Week = tuple((day, 0, DAY) for day in range(7))


@dataclass(frozen=True)
class BusinessHours:
    week: Week = ()  # empty: round the clock
    holidays: frozenset[Holiday] = frozenset()
    zone: tzinfo | None = None  # None: this machine's

    @property
    def always(self) -> bool:
        return not (self.week or self.holidays)

    def is_open(self, moment: float) -> bool:
        return self.between(moment, moment + 1) > 0

    def between(self, start: float, end: float) -> float:
        """The seconds of work from one moment to another."""
        if self.always or end <= start:
            return max(end - start, 0)
        # A night shift belongs to the year in which it began.
        first, last = (datetime.fromtimestamp(moment, self.zone).year for moment in (start - 2 * 86_400, end))
        years = (_year(self, number) for number in range(first, last + 1))
        return sum(year.worked_until(end) - year.worked_until(start) for year in years)


class _Year:
    """With running totals, so that a long wait costs no more to measure than a short one."""

    def __init__(self, shifts: list[tuple[float, float]]) -> None:
        self._starts: list[float] = []
        self._ends: list[float] = []
        for start, end in sorted(shifts):
            if end > (start := max([start, *self._ends[-1:]])):  # a night shift may run into the next day's hours
                self._starts.append(start)
                self._ends.append(end)
        self._totals = list(accumulate(end - start for start, end in zip(self._starts, self._ends, strict=True)))

    def worked_until(self, moment: float) -> float:
        last = bisect_right(self._starts, moment) - 1
        return self._totals[last] - max(self._ends[last] - moment, 0) if last >= 0 else 0


@lru_cache(maxsize=256)
def _year(hours: BusinessHours, year: int) -> _Year:
    shifts, day = [], date(year, 1, 1)
    while day.year == year:
        if hours.holidays.isdisjoint({(year, day.month, day.day), (None, day.month, day.day)}):
            midnight = datetime.combine(day, time(), hours.zone)
            # Adding to a datetime moves the wall clock, which is what opening hours go by when the clocks change.
            shifts += [
                ((midnight + timedelta(minutes=start)).timestamp(), (midnight + timedelta(minutes=end)).timestamp())
                for weekday, start, end in hours.week or _EVERY_DAY
                if weekday == day.weekday()
            ]
        day += timedelta(days=1)
    return _Year(shifts)
