"""A mailbox's addresses, who counts as a colleague there, and how its servers are used."""

from pydantic import Field, field_validator

from mail.reading.headers import is_address
from mail.transport.providers import Provider
from mail.transport.server import MailServer
from worker.setup import mail_login
from worker.setup.setting_types import Addresses, Names, Seconds


class MailSettings(mail_login.LoginSettings):
    address: str = ""
    name: str = ""
    aliases: Addresses = ()
    form_senders: Addresses = ()
    trusted_mail_servers: Names = ()
    colleagues: Names = ()
    not_colleagues: Names = ()

    poll_seconds: Seconds = 10
    settle_seconds: float = Field(10, ge=0, le=86_400)
    sent_folder: str = ""
    file_in_sent: bool | None = None
    sends_per_minute: int | None = Field(None, ge=1)
    sends_per_day: int | None = Field(None, ge=1)

    @field_validator("address")
    @classmethod
    def _one_address(cls, address: str) -> str:
        if address and not is_address(address):
            raise ValueError("it must be one bare address, such as support@example.com")
        return address

    @field_validator("colleagues", "not_colleagues")
    @classmethod
    def _people(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        people = tuple(item.strip().lstrip("*@.").lower() for item in given)
        if not all(is_address(item if "@" in item else f"anyone@{item}") for item in people):
            raise ValueError("it must list domains or bare addresses, such as example.org, ann@example.net")
        return people

    @property
    def _addresses(self) -> tuple[str, ...]:
        return tuple(filter(None, [self.address, *self.aliases]))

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
