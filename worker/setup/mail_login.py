"""From the settings to a mail server and its login: a password, or a provider's token."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, SecretStr, ValidationInfo, field_validator

from basics.loopback import is_loopback
from cases.errors import SettingsError
from mail.transport import oauth as grants
from mail.transport.providers import PROVIDERS, Provider, ProviderName, provider_at
from mail.transport.server import MailServer, tls_context
from worker.setup.setting_types import AnyCase, ServiceUrl


class LoginSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    imap_url: str = ""
    imap_password: SecretStr = SecretStr("")
    smtp_url: str = ""
    smtp_password: SecretStr = SecretStr("")
    ca_file: Path | None = None
    ehlo_name: str = ""

    oauth: Annotated[ProviderName | None, AnyCase] = None
    oauth_key_file: Path | None = None
    oauth_tenant: str = ""
    oauth_client_id: str = ""
    oauth_client_secret: SecretStr = SecretStr("")
    oauth_refresh_token: SecretStr = SecretStr("")
    oauth_url: ServiceUrl = ""

    @field_validator("ehlo_name")
    @classmethod
    def _host_name(cls, name: str) -> str:
        if not re.fullmatch(r"[\w.-]{0,253}|\[[\w.:]+\]", name.strip(), re.ASCII):
            raise ValueError("it must be a host's name, such as triage.example.com")
        return name.strip()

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

    @field_validator("oauth_url")
    @classmethod
    def _token_url(cls, url: str, info: ValidationInfo) -> str:
        if url and info.data.get("oauth") == "microsoft":
            parts = urlsplit(url)
            if parts.scheme != "https" or parts.path.strip("/"):  # msal refuses http even on loopback
                raise ValueError(f"for Microsoft write it as {grants.MICROSOFT_AUTHORITY}: https, without the tenant")
        return url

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

    def require(self, *names: str) -> None:
        if missing := [variable(name) for name in names if not getattr(self, name)]:
            verb = "is" if len(missing) == 1 else "are"
            raise SettingsError(f"{', '.join(missing)} {verb} not set. `triage init` writes the settings.")


def variable(name: str) -> str:
    return f"TRIAGE_{name.upper()}"


def provider(settings: LoginSettings, protocol: str) -> Provider | None:
    """Who runs the "imap" or the "smtp" server. They may differ, as when replies go through a relay."""
    if not getattr(settings, f"{protocol}_url"):
        return None
    server = located(settings, protocol)
    return provider_at(server.host) or (PROVIDERS[str(settings.oauth)] if _takes_token(settings, server) else None)


def located(settings: LoginSettings, protocol: str) -> MailServer:
    password = getattr(settings, f"{protocol}_password").get_secret_value()
    return MailServer.from_url(getattr(settings, f"{protocol}_url"), protocol, password, settings.ca_file)


def _takes_token(settings: LoginSettings, server: MailServer) -> bool:
    if not settings.oauth or not server.user or server.password:
        return False
    # A token opens the whole mailbox, so a relay whose password was forgotten must not be handed one.
    if known := provider_at(server.host):
        return known.name == settings.oauth
    return is_loopback(server.host) or bool(settings.oauth_url)


def with_login(settings: LoginSettings, protocol: str, address: str = "") -> MailServer:
    settings.require(f"{protocol}_url")
    server = replace(located(settings, protocol), ehlo_name=settings.ehlo_name, address=address)
    if _takes_token(settings, server):
        return replace(server, tokens=grants.tokens_for(_grant(settings, server.user), settings.ca_file))
    if settings.oauth and not server.user and server.host == urlsplit(PROVIDERS[settings.oauth].smtp_form).hostname:
        raise SettingsError("TRIAGE_SMTP_URL is wrong: it names no user. Put the mailbox's address before the host.")
    if server.user and not server.password:
        if settings.oauth:
            raise SettingsError(
                f"TRIAGE_{protocol.upper()}_PASSWORD is not set, and {server.host} is not a server of "
                f"{settings.oauth.title()}'s, so it gets no token. Set that, or mend TRIAGE_{protocol.upper()}_URL."
            )
        if settings.oauth_key_file or settings.oauth_client_id:
            raise SettingsError("TRIAGE_OAUTH is not set. Set it to google or microsoft.")
        settings.require(f"{protocol}_password")
    return server


def _grant(settings: LoginSettings, mailbox: str) -> grants.Grant:
    secret = settings.oauth_client_secret.get_secret_value()
    if settings.oauth == "microsoft":
        settings.require("oauth_tenant", "oauth_client_id", "oauth_client_secret")
        url = settings.oauth_url or grants.MICROSOFT_AUTHORITY
        return grants.MicrosoftApp(url, settings.oauth_tenant, settings.oauth_client_id, secret)
    if settings.oauth_key_file and settings.oauth_refresh_token:
        raise SettingsError("TRIAGE_OAUTH_KEY_FILE and TRIAGE_OAUTH_REFRESH_TOKEN are both set. Keep one.")
    if settings.oauth_key_file:
        try:
            return grants.read_google_key(settings.oauth_key_file, mailbox, settings.oauth_url)
        except ValueError as error:
            raise SettingsError(f"TRIAGE_OAUTH_KEY_FILE is wrong: {error}.") from None
    if not (settings.oauth_client_id or settings.oauth_refresh_token):
        raise SettingsError(
            "Google needs TRIAGE_OAUTH_KEY_FILE or TRIAGE_OAUTH_REFRESH_TOKEN, and neither is set. Where your "
            "organisation blocks service-account keys, use the token. See docs/google-workspace.md."
        )
    settings.require("oauth_client_id", "oauth_client_secret", "oauth_refresh_token")
    url = settings.oauth_url or grants.GOOGLE_TOKEN_URL
    return grants.GoogleUser(url, settings.oauth_client_id, secret, settings.oauth_refresh_token.get_secret_value())
