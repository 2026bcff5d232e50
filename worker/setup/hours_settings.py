"""How soon a person is to answer, and which hours count."""

from typing import Any
from zoneinfo import ZoneInfo

from pydantic import BaseModel, field_validator

from basics import calendar_text
from basics.business_hours import BusinessHours
from worker.setup.setting_types import Minutes


class HoursSettings(BaseModel):
    critical_minutes: Minutes = 30
    high_minutes: Minutes = 120
    medium_minutes: Minutes = 480
    low_minutes: Minutes = 1440
    business_hours: str = ""
    time_zone: str = ""
    holidays: tuple[str, ...] = ()

    @field_validator("business_hours", mode="before")
    @classmethod
    def _week(cls, given: Any) -> str:
        calendar_text.read_week(text := "; ".join(map(str, given)) if isinstance(given, list) else str(given))
        return text

    @field_validator("time_zone")
    @classmethod
    def _zone(cls, name: str) -> str:
        return calendar_text.zone_name(name)

    @field_validator("holidays", mode="before")
    @classmethod
    def _days_off(cls, given: Any) -> tuple[str, ...]:
        text = "; ".join(map(str, given)) if isinstance(given, list | tuple) else str(given)
        calendar_text.read_holidays(days := tuple(calendar_text.split_holidays(text)))
        return days

    @property
    def zone(self) -> ZoneInfo | None:
        """None stands for this machine's."""
        return ZoneInfo(self.time_zone) if self.time_zone else None

    @property
    def hours(self) -> BusinessHours:
        week, holidays = calendar_text.read_week(self.business_hours), calendar_text.read_holidays(self.holidays)
        return BusinessHours(week, holidays, self.zone)
