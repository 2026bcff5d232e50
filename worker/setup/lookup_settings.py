"""The bug tracker, and where customers are looked up."""

import re
from pathlib import Path

from pydantic import BaseModel, Field, SecretStr, field_validator

from worker.setup.setting_types import (
    Phrases,
    ServiceUrl,
)


class LookupSettings(BaseModel):
    github_repo: str = ""
    github_token: SecretStr = SecretStr("")
    github_url: ServiceUrl = "https://api.github.com"
    incident_reporters: int = Field(5, ge=2)
    incident_minutes: float = Field(30, gt=0, le=10_080)

    customers_file: Path | None = None
    customers_url: ServiceUrl = ""
    customers_token: SecretStr = SecretStr("")
    customer_fields: Phrases = ()

    @field_validator("github_repo")
    @classmethod
    def _repository(cls, repository: str) -> str:
        repository = re.sub(r"^https://github\.com/|(\.git|/issues)?/?$", "", repository)
        if repository and not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
            raise ValueError("write it as OWNER/NAME")
        return repository
