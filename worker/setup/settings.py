"""Every setting, with its default and its check. Groups that belong together are inherited."""

import getpass
import re
from datetime import datetime
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import (
    Field,
    IPvAnyAddress,
    PrivateAttr,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from basics import calendar_text
from basics.business_hours import BusinessHours
from cases.errors import SettingsError
from cases.holds import Hold, Trait
from cases.model import FIRST_MAILBOX, LONGEST_UNDO, Mode
from mail.reading.addressing import Ours
from mail.reading.headers import is_address
from mail.transport import oauth as grants
from mail.transport.providers import Provider
from mail.transport.server import MailServer, tls_context
from worker.setup import mail_login, mailboxes
from worker.setup.docs_settings import DocsSettings
from worker.setup.mail_login import variable as variable
from worker.setup.model_settings import ModelSettings
from worker.setup.setting_types import Minutes, Names, Phrases, Seconds, Share, checked_url
from worker.setup.webhook_settings import WebhookSecret, WebhookUrls
from worker.setup.wording_settings import WordingSettings


class Settings(mail_login.LoginSettings, ModelSettings, DocsSettings, WordingSettings):
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("support-triage"))
    address: str = ""
    name: str = ""
    mode: Mode = "auto"
    reviewer: str = ""

    earned_target: Share = Field(0.95, ge=0.5, le=0.999)
    earned_confidence: Share = Field(0.9, ge=0.5, le=0.999)
    spot_check_share: Share = Field(0.05, ge=0, le=1)

    draft_passages: int = Field(1, ge=1, le=3)
    consult_model: bool = False
    rephrase_searches: int = Field(0, ge=0, le=2)

    github_repo: str = ""
    github_token: SecretStr = SecretStr("")
    github_url: str = "https://api.github.com"
    incident_reporters: int = Field(5, ge=2)
    incident_minutes: float = Field(30, gt=0, le=10_080)

    customers_file: Path | None = None
    customers_url: str = ""
    customers_token: SecretStr = SecretStr("")
    customer_fields: Phrases = ()
    hold_tiers: Phrases = ()

    hold_senders: Names = ()
    hold_domains: Names = ()
    hold_phrases: Phrases = ()
    holds_off: Phrases = ()

    aliases: Names = ()
    form_senders: Names = ()
    trusted_mail_servers: Names = ()
    colleagues: Names = ()
    not_colleagues: Names = ()
    settle_seconds: float = Field(10, ge=0, le=86_400)
    auto_replies_per_sender: int = Field(5, ge=0)
    auto_replies_per_hour: int = Field(200, ge=0)

    sent_folder: str = ""
    file_in_sent: bool | None = None
    sends_per_minute: int | None = Field(None, ge=1)
    sends_per_day: int | None = Field(None, ge=1)

    poll_seconds: Seconds = 10
    retry_seconds: Seconds = 900

    redis_url: SecretStr = SecretStr("")
    fast_workers: int = Field(3, ge=1, le=64)
    outside_workers: int = Field(3, ge=1, le=64)

    web_host: str = "127.0.0.1"
    web_port: int = Field(8025, ge=1, le=65_535)
    web_url: str = ""
    web_proxy: IPvAnyAddress | None = None
    undo_seconds: float = Field(5, ge=0, le=LONGEST_UNDO)
    alert_urls: SecretStr = SecretStr("")
    digest_minutes: Minutes = 60
    critical_minutes: Minutes = 30
    high_minutes: Minutes = 120
    medium_minutes: Minutes = 480
    low_minutes: Minutes = 1440
    business_hours: str = ""
    time_zone: str = ""
    holidays: tuple[str, ...] = ()
    outage_seconds: float = Field(90, ge=0, le=86_400)

    webhook_urls: WebhookUrls = SecretStr("")
    webhook_secret: WebhookSecret = SecretStr("")
    webhook_details: bool = False

    retry_cron: str = "* * * * *"
    reprocess_cron: str = "0 3 * * *"
    retention_days: float | None = Field(None, gt=0, le=36_500)
    log_format: Literal["text", "json"] | None = None
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(None, ge=1, le=65_535)

    # Last, since its check reads the others. Each has only the settings in which it differs from the first mailbox.
    mailboxes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    _mailbox_name: str = PrivateAttr(FIRST_MAILBOX)
    _first: "Settings | None" = PrivateAttr(None)

    @field_validator("mode", "model_profile", "oauth", "log_format", mode="before")
    @classmethod
    def _any_case(cls, value: Any) -> Any:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("address")
    @classmethod
    def _one_address(cls, address: str) -> str:
        if address and not is_address(address):
            raise ValueError("it must be one bare address, such as support@example.com")
        return address

    @field_validator("aliases", "form_senders", "hold_senders")
    @classmethod
    def _address_list(cls, addresses: tuple[str, ...]) -> tuple[str, ...]:
        addresses = tuple(address.strip() for address in addresses)
        if not all(map(is_address, addresses)):
            raise ValueError("it must list bare addresses, such as help@example.com, sales@example.com")
        return addresses

    @field_validator("hold_domains")
    @classmethod
    def _domain_list(cls, domains: tuple[str, ...]) -> tuple[str, ...]:
        domains = tuple(domain.strip().lstrip("*@.") for domain in domains)
        if not all(is_address(f"anyone@{domain}") for domain in domains):
            raise ValueError("it must list domains, such as example.com, example.org")
        return domains

    @field_validator("colleagues", "not_colleagues")
    @classmethod
    def _people(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        people = tuple(item.strip().lstrip("*@.").lower() for item in given)
        if not all(is_address(item if "@" in item else f"anyone@{item}") for item in people):
            raise ValueError("it must list domains or bare addresses, such as example.org, ann@example.net")
        return people

    @field_validator("mailboxes")
    @classmethod
    def _further_mailboxes(cls, given: dict[str, dict[str, Any]], info: ValidationInfo) -> dict[str, dict[str, Any]]:
        if len(info.data) < len(cls.model_fields) - 1:
            return given  # what they would inherit is wrong, and is reported
        return mailboxes.checked(given, info.data, cls.model_validate)

    @field_validator("holds_off")
    @classmethod
    def _optional_holds(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        optional = [hold.value for hold in Hold if Trait.OPTIONAL in hold.traits]
        # A space may part two names, or stand for the underscore in one.
        names = re.findall(r"data[ _-]loss|\S+", " ".join(given).lower())
        names = [re.sub("[ -]", "_", name) for name in names]
        for name in names:
            if name not in optional:
                problem = f"{name} cannot be switched off" if name in list(Hold) else "it has a name that is no hold"
                raise ValueError(f"{problem}. Choose from {', '.join(optional)}")
        return tuple(names)

    @field_validator("imap_url", "smtp_url")
    @classmethod
    def _mail_url(cls, url: str, info: ValidationInfo) -> str:
        if url:
            MailServer.from_url(url, str(info.field_name).removesuffix("_url"))
        return url

    @field_validator("oauth_key_file", mode="before")
    @classmethod
    def _not_the_key_itself(cls, path: Any) -> Any:
        # Errors name the path, so a key pasted in its place would be printed.
        if re.search(r"[{\n]|PRIVATE KEY", str(path)):
            raise ValueError("it must be the key file's path, not its content")
        return path

    @field_validator("oauth_tenant")
    @classmethod
    def _one_tenant(cls, tenant: str) -> str:
        shared = tenant.lower() in ("common", "organizations", "consumers")
        if tenant and (shared or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9.-]*", tenant)):
            raise ValueError("it must be your directory (tenant) ID, or a domain such as example.onmicrosoft.com")
        return tenant

    @field_validator("oauth_url", "github_url", "customers_url")
    @classmethod
    def _service_url(cls, url: str) -> str:
        if url and not grants.is_safe_endpoint(url):
            raise ValueError("it must be an https URL with no user or query; http is for loopback only")
        return url

    @field_validator("oauth_url")
    @classmethod
    def _token_url(cls, url: str, info: ValidationInfo) -> str:
        if url and info.data.get("oauth") == "microsoft":
            parts = urlsplit(url)
            if parts.scheme != "https" or parts.path.strip("/"):  # msal refuses http even on loopback
                raise ValueError(f"for Microsoft write it as {grants.MICROSOFT_AUTHORITY}: https, without the tenant")
        return url

    @field_validator("github_repo")
    @classmethod
    def _repository(cls, repository: str) -> str:
        repository = re.sub(r"^https://github\.com/|(\.git|/issues)?/?$", "", repository)
        if repository and not re.fullmatch(r"[\w-]+/(?!\.+$)[\w.-]+", repository, re.ASCII):
            raise ValueError("write it as OWNER/NAME")
        return repository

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

    def check_paths(self) -> None:
        """For commands that use them. A reviewer's machine need not have the docs."""
        if self.docs and not self.docs.is_dir():
            raise SettingsError(f"TRIAGE_DOCS is wrong: {self.docs} is not a folder. Name the help articles' folder.")
        self.check_ca_file()

    def check_ca_file(self) -> None:
        if not self.ca_file:
            return
        if not self.ca_file.is_file():
            raise SettingsError(f"TRIAGE_CA_FILE is wrong: {self.ca_file} is not a file. Name a PEM certificate file.")
        try:
            tls_context(self.ca_file)
        except OSError:
            problem = f"no certificate can be read from {self.ca_file}"
            raise SettingsError(f"TRIAGE_CA_FILE is wrong: {problem}. Name a PEM certificate file.") from None

    @property
    def ours(self) -> Ours:
        others = [box for box in self.each_mailbox() if box.mailbox_name != self.mailbox_name]
        return Ours(
            self._addresses,
            self.form_senders,
            self.trusted_mail_servers,
            self.colleagues,
            self.not_colleagues,
            tuple(address for box in others for address in box._addresses),
            self.automatic_notice,
            tuple(texts.automatic_notice for texts in self.voice.in_every_language()),
        )

    @property
    def _addresses(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.address, *self.aliases]))

    @property
    def mailbox_name(self) -> str:
        """Of the mailbox that these settings describe."""
        return self._mailbox_name

    @property
    def mailbox_names(self) -> list[str]:
        return [FIRST_MAILBOX, *self.mailboxes]

    def each_mailbox(self) -> list["Settings"]:
        return [self.of_mailbox(name) for name in self.mailbox_names]

    @property
    def sharing_articles(self) -> frozenset[str]:
        """The mailboxes that have this one's articles. They share saved answers and lessons; another brand must not."""
        folder = self.articles_folder
        return frozenset(box.mailbox_name for box in self.each_mailbox() if box.articles_folder == folder)

    @property
    def all_in_shadow(self) -> bool:
        """Then nothing is changed on the bug tracker, which they share."""
        return all(box.mode == "shadow" for box in self.each_mailbox())

    @property
    def sends_alerts(self) -> bool:
        return any(box.alert_urls for box in self.each_mailbox())

    def for_all(self, changes: dict[str, Any]) -> "Settings":
        """A copy with changes that every mailbox inherits."""
        return self.of_mailbox(FIRST_MAILBOX).model_copy(update=changes).of_mailbox(self.mailbox_name)

    def in_its_terms(self, remedy: str) -> str:
        """Remedies name the first mailbox's variables, which would send people to the wrong place for another."""
        return remedy if self.mailbox_name == FIRST_MAILBOX else mailboxes.renamed(remedy, self.mailbox_name)

    def chosen(self, mailbox: str | None) -> "Settings":
        """As a person names it: by its name or its address. Without one, the first."""
        typed = (mailbox or FIRST_MAILBOX).strip().lower()
        owner = (box for box in self.each_mailbox() if typed in map(str.lower, box._addresses))
        return next(owner, None) or self.of_mailbox(typed)

    def nearest_to(self, name: str) -> "Settings":
        """For showing or deciding a case. A reviewer's machine need not know every mailbox; only workers send."""
        return self.of_mailbox(name if name in self.mailboxes else FIRST_MAILBOX)

    def of_mailbox(self, name: str) -> "Settings":
        """The settings as that mailbox has them."""
        first = self._first or self
        if name == FIRST_MAILBOX:
            return first
        if name not in self.mailboxes:
            raise SettingsError(f"There is no mailbox called {name!r}. Choose from {', '.join(self.mailbox_names)}.")
        own = first.model_copy(update=mailboxes.NOT_INHERITED | self.mailboxes[name])
        own._mailbox_name, own._first = name, first
        return own

    @property
    def send_limits(self) -> dict[int, int]:
        """Window in seconds -> how many replies may go out within it."""
        limits = {60: self.sends_per_minute, 86_400: self.sends_per_day}
        if provider := self.provider("smtp"):
            server = mail_login.located(self, "smtp")
            limits[60] = limits[60] or provider.per_minute
            limits[86_400] = limits[86_400] or provider.daily_limit(server.host, server.user)
        return {window: limit for window, limit in limits.items() if limit}

    @property
    def files_in_sent(self) -> bool:
        """Unless the provider does. It files in the mailbox that logged in, which may not be the one we read."""
        if self.file_in_sent is not None:
            return self.file_in_sent
        provider = self.provider("smtp")
        if not provider or provider is not self.provider("imap"):
            return True
        imap, smtp = mail_login.located(self, "imap"), mail_login.located(self, "smtp")
        return not (provider.files_sent_mail(smtp.host) and imap.user.lower() == smtp.user.lower())

    @property
    def imap(self) -> MailServer:
        return mail_login.with_login(self, "imap")

    @property
    def smtp(self) -> MailServer:
        return mail_login.with_login(self, "smtp", self.address)

    def provider(self, protocol: str) -> Provider | None:
        return mail_login.provider(self, protocol)

    @property
    def page_url(self) -> str:
        return self.web_url or f"http://127.0.0.1:{self.web_port}"

    @property
    def zone(self) -> ZoneInfo | None:
        """None stands for this machine's."""
        return ZoneInfo(self.time_zone) if self.time_zone else None

    @property
    def hours(self) -> BusinessHours:
        week, holidays = calendar_text.read_week(self.business_hours), calendar_text.read_holidays(self.holidays)
        return BusinessHours(week, holidays, self.zone)

    @property
    def reviewer_name(self) -> str:
        return self.reviewer or getpass.getuser()

    def revealed(self) -> dict[str, Any]:
        """As JSON values, secrets included. Only for handing to our own child processes, through a pipe."""
        values: dict[str, Any] = self.model_dump(mode="json") | _secrets(dict(self))
        for name, own in self.mailboxes.items():
            values["mailboxes"][name] |= _secrets(own)
        return values


def _secrets(values: dict[str, Any]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in values.items() if isinstance(value, SecretStr)}
