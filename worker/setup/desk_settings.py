"""Where people review, and where they and their programs are told of news."""

import getpass
import re
from typing import Any

from pydantic import BaseModel, Field, IPvAnyAddress, SecretStr, field_validator

from cases.model import LONGEST_UNDO
from worker.setup.setting_types import (
    Minutes,
)
from worker.setup.webhook_settings import WebhookSecret, WebhookUrls


class DeskSettings(BaseModel):
    reviewer: str = ""
    web_host: str = "127.0.0.1"
    web_port: int = Field(8025, ge=1, le=65_535)
    web_url: str = ""
    web_proxy: IPvAnyAddress | None = None
    undo_seconds: float = Field(5, ge=0, le=LONGEST_UNDO)

    alert_urls: SecretStr = SecretStr("")
    digest_minutes: Minutes = 60
    outage_seconds: float = Field(90, ge=0, le=86_400)

    webhook_urls: WebhookUrls = SecretStr("")
    webhook_secret: WebhookSecret = SecretStr("")
    webhook_details: bool = False

    @field_validator("web_url")
    @classmethod
    def _page_url(cls, url: str) -> str:
        if url and not re.fullmatch(r"https?://[^\s/?#@]+/?", url):
            raise ValueError("write it as https://desk.example.com, with no path")
        return url.rstrip("/")

    @field_validator("alert_urls", "webhook_urls", mode="before")
    @classmethod
    def _url_list(cls, urls: Any) -> Any:
        """Kept apart by spaces. A comma separates only where a URL follows, since one may stand inside a URL."""
        text = " ".join(map(str, urls)) if isinstance(urls, list) else urls
        return " ".join(re.split(r"[\s,;]+(?=[a-zA-Z]\w*://)", text.strip(" \n,;"))) if isinstance(text, str) else text

    @property
    def page_url(self) -> str:
        return self.web_url or f"http://127.0.0.1:{self.web_port}"

    @property
    def reviewer_name(self) -> str:
        return self.reviewer or getpass.getuser()
