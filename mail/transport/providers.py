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
        "TRIAGE_OAUTH_CLIENT_ID and TRIAGE_OAUTH_CLIENT_SECRET, and lasts 7 days while its app is in Testing. "
        "Where your organisation blocks service-account keys, use a refresh token."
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
        "in TRIAGE_SMTP_URL, on which SMTP AUTH must be on. Security defaults in Microsoft Entra keep it off."
    ),
    password_remedy="Microsoft 365 takes no password for IMAP, and is ending them for SMTP: set TRIAGE_OAUTH.",
)

PROVIDERS: dict[str, Provider] = {provider.name: provider for provider in (GOOGLE, MICROSOFT)}

# Gmail's 5.4.5, Exchange's limits for a mailbox and for a tenant, and the words of other hosts. A recipient's full
# mailbox also speaks of a quota, so that word alone is not enough.
_SENDING_LIMIT = re.compile(
    r"\b5\.4\.5\b|\b5\.7\.23[23]\b|SubmissionQuotaExceeded|\b(?:sending|relay|rate)[ -](?:limit|quota)", re.IGNORECASE
)
_RECIPIENT_LIMIT = re.compile(r"\b[45]\.5\.3\b|too many recip", re.IGNORECASE)
_LOGIN_LIMIT = re.compile(r"too many (?:login|auth|conn)|try again later, closing connection", re.IGNORECASE)
_NAMED_ID = re.compile(r"<[^\s<>@]{1,200}@[^\s<>@]{1,200}>")
_SES_ID = re.compile(r"\bOk ([0-9a-f]{16}-[0-9a-f-]{36}-\d{6})\b")
_SES_REGION = re.compile(r"\.([a-z]{2}(?:-[a-z]+)+-\d+)\.")
# By words of the refusal, since these causes lie where nobody would look.
_REMEDIES = {
    "security defaults": f"Security defaults in Microsoft Entra turn SMTP AUTH off. See {MICROSOFT.page}.",
    "smtpclientauthentication is disabled": (
        f"Turn SMTP AUTH on for this mailbox. Security defaults in Microsoft Entra keep it off. See {MICROSOFT.page}."
    ),
    "helo command rejected": "Set TRIAGE_EHLO_NAME to this machine's full name in DNS.",
}


def provider_at(host: str) -> Provider | None:
    return next((provider for provider in PROVIDERS.values() if host.rstrip(".") in provider.hosts), None)


def is_sending_limit(answer: str) -> bool:
    """Whether an SMTP refusal ends by itself, though its code may call it permanent."""
    return bool(_SENDING_LIMIT.search(answer))


def is_recipient_limit(code: int, answer: str) -> bool:
    """RFC 5321, 4.5.3.1.10. A full mailbox gets the same codes."""
    return code in (452, 552) and bool(_RECIPIENT_LIMIT.search(answer))


def is_login_limit(answer: str) -> bool:
    """Whether trying again at once would prolong this refusal."""
    return bool(_LOGIN_LIMIT.search(answer))


def remedy_for(answer: str) -> str:
    return next((remedy for words, remedy in _REMEDIES.items() if words in answer.lower()), "")


def ids_given(answer: str, host: str) -> list[str]:
    """The Message-IDs that a mail may have got in place of ours, by the answer with which a server took it."""
    if not (ses := _SES_ID.search(answer)):
        return _NAMED_ID.findall(answer)[:3]
    # Amazon SES names only the left half. The right half has its region, or "email" in the oldest one.
    return [f"<{ses[1]}@{label}.amazonses.com>" for label in [*_SES_REGION.findall(host)[:1], "email"]]
