"""What a reviewer can ask of a list of cases."""

from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from typing import get_args

from cases.errors import SettingsError
from cases.holds import Hold
from cases.model import Intent, Status, Urgency

VIEWS = ("all", "snoozed", "stuck")
CHOICES = {"status": (*VIEWS, *Status), "intent": get_args(Intent), "urgency": get_args(Urgency), "hold": tuple(Hold)}
LONGEST_FILTER = 200


@dataclass(frozen=True)
class Filters:
    status: str = ""  # empty for what needs a person; with `q`, `ticket` or `customer`, for all
    intent: str = ""
    urgency: str = ""
    hold: str = ""
    q: str = ""
    mailbox: str = ""
    assignee: str = ""  # a name, or UNASSIGNED
    ticket: str = ""
    customer: str = ""  # an address
    since: str = ""  # the first and the last day on which its first mail came, as 2027-01-31
    until: str = ""

    def check(self) -> None:
        for name, value in self.given.items():
            if len(value) > LONGEST_FILTER:
                raise SettingsError(f"Shorten the filter {name} to {LONGEST_FILTER} characters.")
            if name in CHOICES and value not in CHOICES[name]:
                raise SettingsError(f"There is no {name} {value!r}. Choose from: {', '.join(CHOICES[name])}.")
        if self.since and self.until and _day("since", self.since) > _day("until", self.until):
            raise SettingsError(f"The first day, {self.since}, is after the last, {self.until}. Swap them.")
        for name in {"since", "until"} & self.given.keys():
            _day(name, self.given[name])

    @property
    def given(self) -> dict[str, str]:
        return {name: value for name, value in vars(self).items() if value}

    @property
    def view(self) -> str:
        return self.status or ("all" if self.q or self.ticket or self.customer else "")

    def period(self, zone: tzinfo | None) -> tuple[float, float]:
        """From the first moment of `since`, up to but not including the first after `until`."""
        first, last = _day("since", self.since or "0001-01-01"), _day("until", self.until or "9999-01-01")
        return _midnight(first.toordinal(), zone), _midnight(last.toordinal() + 1, zone)


def _midnight(ordinal: int, zone: tzinfo | None) -> float:
    within = min(max(ordinal, date(1970, 1, 2).toordinal()), date(2100, 1, 1).toordinal())
    return datetime.fromordinal(within).replace(tzinfo=zone).timestamp()


def _day(name: str, text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise SettingsError(f"Give {name} as a day such as 2027-01-31, not {text!r}.") from None
