"""What is known about Google's and Microsoft's mail services: hosts, limits, and what their refusals mean."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import quote

ProviderName = Literal["google", "microsoft"]


@dataclass(frozen=True)
class Provider:
    name: ProviderName
    page: str
    imap_form: str
    smtp_form: str
    hosts: tuple[str, ...]
    per_minute: int | None
    per_day: int
    token_remedy: str
    imap_remedy: str
    smtp_remedy: str
    password_remedy: str

    def urls(self, address: str) -> dict[str, str]:
        user = quote(address, safe="@+")
        return {"imap_url": self.imap_form.format(user), "smtp_url": self.smtp_form.format(user)}

    def daily_limit(self, host: str, user: str) -> int:
        if host == _GOOGLE_RELAY:
            return 10_000
        return 500 if user.lower().endswith(("@gmail.com", "@googlemail.com")) else self.per_day

    def files_sent_mail(self, host: str) -> bool:
        return host != _GOOGLE_RELAY


_GOOGLE_RELAY = "smtp-relay.gmail.com"

GOOGLE = Provider(
    name="google",
    page="docs/google-workspace.md",
    imap_form="imaps://{}@imap.gmail.com:993/INBOX",
    smtp_form="smtps://{}@smtp.gmail.com:465",
    hosts=("imap.gmail.com", "smtp.gmail.com", "imap.googlemail.com", "smtp.googlemail.com", _GOOGLE_RELAY),
    per_minute=None,
    per_day=2_000,
    token_remedy=(
        "A service account (TRIAGE_OAUTH_KEY_FILE) needs domain-wide delegation for https://mail.google.com/, a "
        "mailbox that exists and a right clock. A refresh token (TRIAGE_OAUTH_REFRESH_TOKEN) must belong to "
        "TRIAGE_OAUTH_CLIENT_ID and TRIAGE_OAUTH_CLIENT_SECRET, and lasts 7 days while its app is in Testing."
    ),
    imap_remedy="The user in TRIAGE_IMAP_URL must be the mailbox that the token is for, and IMAP must be allowed.",
    smtp_remedy="The user in TRIAGE_SMTP_URL must be the mailbox that the token is for.",
    password_remedy="Gmail takes an app password or OAuth (TRIAGE_OAUTH), never the account's own password.",
)

MICROSOFT = Provider(
    name="microsoft",
    page="docs/microsoft-365.md",
    imap_form="imaps://{}@outlook.office365.com:993/INBOX",
    smtp_form="smtp://{}@smtp.office365.com:587",
    hosts=("outlook.office365.com", "smtp.office365.com", "outlook.office.com"),
    per_minute=30,
    per_day=10_000,
    token_remedy=(
        "Check TRIAGE_OAUTH_TENANT, TRIAGE_OAUTH_CLIENT_ID and TRIAGE_OAUTH_CLIENT_SECRET, which is the secret's "
        "value, not its ID, and expires."
    ),
    imap_remedy=(
        "The app needs IMAP.AccessAsApp with admin consent, an Exchange service principal, and FullAccess to the "
        "mailbox in TRIAGE_IMAP_URL, on which IMAP must be on."
    ),
    smtp_remedy=(
        "The app needs SMTP.SendAsApp with admin consent, an Exchange service principal, and rights on the mailbox "
        "in TRIAGE_SMTP_URL, on which SMTP AUTH must be on."
    ),
    password_remedy="Microsoft 365 takes no password for IMAP, and is ending them for SMTP: set TRIAGE_OAUTH.",
)

PROVIDERS: dict[str, Provider] = {provider.name: provider for provider in (GOOGLE, MICROSOFT)}

# Gmail's 5.4.5, Exchange's limits for a mailbox and for a tenant, and the words of other hosts. A recipient's full
# mailbox also speaks of a quota, so that word alone is not enough.
_SENDING_LIMIT = re.compile(
    r"\b5\.4\.5\b|\b5\.7\.23[23]\b|SubmissionQuotaExceeded|\b(?:sending|relay|rate)[ -](?:limit|quota)", re.IGNORECASE
)


def provider_at(host: str) -> Provider | None:
    return next((provider for provider in PROVIDERS.values() if host.rstrip(".") in provider.hosts), None)


def is_sending_limit(answer: str) -> bool:
    """Whether an SMTP refusal ends by itself, though its code may call it permanent."""
    return bool(_SENDING_LIMIT.search(answer))
