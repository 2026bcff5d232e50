"""The store, the workers, their schedules and what they report."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, SecretStr, field_validator

from worker.setup.setting_types import AnyCase, Seconds, checked_url


class DaemonSettings(BaseModel):
    redis_url: SecretStr = SecretStr("")
    fast_workers: int = Field(3, ge=1, le=64)
    outside_workers: int = Field(3, ge=1, le=64)
    retry_seconds: Seconds = 900

    retry_cron: str = "* * * * *"
    reprocess_cron: str = "0 3 * * *"
    retention_days: float | None = Field(None, gt=0, le=36_500)

    log_format: Annotated[Literal["text", "json"] | None, AnyCase] = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(None, ge=1, le=65_535)

    @field_validator("redis_url")
    @classmethod
    def _redis_url(cls, url: SecretStr) -> SecretStr:
        return checked_url(url, ("redis", "rediss", "unix"), "redis://:password@host:6379/0 or unix:///path/to/socket")

    @field_validator("retry_cron", "reprocess_cron", mode="before")
    @classmethod
    def _cron(cls, value: Any) -> str:
        from cronsim import CronSim, CronSimError

        fields = ["off"] if value is False else str(value).lower().split()
        if fields != ["off"]:
            try:
                if len(fields) != 5:
                    raise CronSimError
                next(CronSim(" ".join(fields), datetime.now()))
            except (CronSimError, StopIteration, ValueError):
                raise ValueError('write it as five cron fields, such as "0 3 * * *", or as off') from None
        return " ".join(fields)
