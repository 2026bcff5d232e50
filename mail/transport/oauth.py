"""Access tokens for XOAUTH2: fetched through the vendors' libraries, and kept in memory until they near their end.

The libraries are imported where they are used, because every command loads the settings and so this module.
"""

import base64
import json
import re
import ssl
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from basics.loopback import is_loopback
from basics.text import one_line
from cases.errors import caused_by
from mail.transport.server import tls_context

if TYPE_CHECKING:
    import httpx

TIMEOUT = 15
GOOGLE_TOKEN_URL = "https://oauth2.googleapis.com/token"
MICROSOFT_AUTHORITY = "https://login.microsoftonline.com"
_GOOGLE_SCOPE = "https://mail.google.com/"
_MICROSOFT_SCOPE = "https://outlook.office365.com/.default"
_RENEW_EARLY_SECONDS = 300
_LONGEST_KEY_FILE = 100_000

T = TypeVar("T")


class TokenError(OSError):
    """No token was had. The text holds no secret."""

    def __init__(self, detail: str, *, lasting: bool = False, step: str = "token") -> None:
        super().__init__(detail)
        self.lasting, self.step = lasting, step


class TokenRejected(Exception):
    """The mail server turned a token down. `error` is what to raise if a new token is not worth a try."""

    def __init__(self, error: Exception) -> None:
        self.error = error


@dataclass(frozen=True)
class GoogleServiceAccount:
    url: str
    account: str
    mailbox: str
    key_id: str
    secret: str = field(repr=False)

    def fetch(self, http: "httpx.Client") -> tuple[str, float]:
        from google.oauth2.service_account import Credentials

        make: Any = Credentials
        signer = _signer(self.secret, self.key_id)
        return _refresh(make(signer, self.account, self.url, scopes=[_GOOGLE_SCOPE], subject=self.mailbox), http)


@dataclass(frozen=True)
class GoogleUser:
    url: str
    client_id: str
    secret: str = field(repr=False)
    refresh_token: str = field(repr=False)

    def fetch(self, http: "httpx.Client") -> tuple[str, float]:
        from google.oauth2.credentials import Credentials

        make: Any = Credentials
        client = {"client_id": self.client_id, "client_secret": self.secret}
        return _refresh(make(None, refresh_token=self.refresh_token, token_uri=self.url, **client), http)


@dataclass(frozen=True)
class MicrosoftApp:
    url: str
    tenant: str
    client_id: str
    secret: str = field(repr=False)

    def fetch(self, http: "httpx.Client") -> tuple[str, float]:
        import msal

        # A new application each time, since msal's own cache would hand a rejected token back. Instance and region
        # discovery are off because they call hosts other than the configured one.
        app = msal.ConfidentialClientApplication(
            self.client_id,
            self.secret,
            authority=f"{self.url.rstrip('/')}/{self.tenant}",
            http_client=http,
            instance_discovery=False,
            azure_region=False,
        )
        answer = app.acquire_token_for_client([_MICROSOFT_SCOPE])
        if "access_token" not in answer:
            raise TokenError(f"{answer.get('error', 'no token')}: {answer.get('error_description', '')}")
        return answer["access_token"], float(answer.get("expires_in", 0))


Grant = GoogleServiceAccount | GoogleUser | MicrosoftApp


class Tokens:
    def __init__(self, grant: Grant, ca_file: Path | None) -> None:
        self._grant, self._ca_file = grant, ca_file
        self._lock = threading.Lock()
        self._token, self._renew_at, self._ends_at = "", 0.0, 0.0

    def log_in(self, attempt: Callable[[Callable[[], str]], T]) -> T:
        """Run `attempt`, which connects and then asks for the token. A kept token may have been revoked, so its
        rejection earns one more attempt with a new one."""
        with self._lock:
            kept = self._token
        used = ""

        def token() -> str:
            nonlocal used
            used = self._current()
            return used

        while True:
            try:
                return attempt(token)
            except TokenRejected as rejected:
                with self._lock:
                    if self._token == used:
                        self._token, self._renew_at, self._ends_at = "", 0.0, 0.0
                if used != kept:
                    raise rejected.error from None
                kept = ""

    def _current(self) -> str:
        with self._lock:
            # The wall clock, because the monotonic one stands still while a machine sleeps.
            now = time.time()
            if now >= self._renew_at:
                try:
                    self._token, lifetime = self._fetch()
                except TokenError:
                    if time.time() >= self._ends_at:  # otherwise the old token rides out the failure
                        raise
                else:
                    self._ends_at = now + lifetime
                    self._renew_at = self._ends_at - min(_RENEW_EARLY_SECONDS, lifetime / 2)
            return self._token

    def _fetch(self) -> tuple[str, float]:
        import httpx

        grant, where = self._grant, urlsplit(self._grant.url)
        statuses: list[int] = []
        try:
            # One client for both libraries: theirs wait without end, or trust a private CA only in place of the rest.
            with httpx.Client(
                verify=tls_context(self._ca_file),
                timeout=TIMEOUT,
                trust_env=not is_loopback(where.hostname or ""),
                event_hooks={"response": [lambda response: statuses.append(response.status_code)]},
            ) as http:
                token, lifetime = grant.fetch(http)
            if not isinstance(token, str) or not re.fullmatch(r"[!-~]+", token):
                raise TokenError("the answer holds no usable token")
            return token, lifetime
        except Exception as error:  # on an odd answer the libraries raise anything from KeyError to RuntimeError
            if type(error).__name__ == "SoftTimeLimitExceeded":
                raise
            status = statuses[-1] if statuses and not isinstance(error, httpx.TransportError) else 0
            reason = _reason(error, status)
            for secret in (grant.secret, getattr(grant, "refresh_token", "")):
                reason = reason.replace(secret, "***") if secret else reason
            raise TokenError(
                f"{where.netloc} gave no token: {one_line(reason)[:300]}",
                lasting=400 <= status < 500 and status not in (408, 429),
                step="certificate" if caused_by(error, ssl.SSLCertVerificationError) else "token",
            ) from None


@cache
def tokens_for(grant: Grant, ca_file: Path | None) -> Tokens:
    """One for each grant in a process, so that IMAP and SMTP share a token."""
    return Tokens(grant, ca_file)


def xoauth2(user: str, token: str) -> bytes:
    return f"user={user}\1auth=Bearer {token}\1\1".encode()


def without_token(text: str, user: str, token: str) -> str:
    """Some servers repeat a command that they reject, perhaps cut short."""
    encoded = base64.b64encode(xoauth2(user, token)).decode()
    return re.sub(re.escape(encoded[:16]) + r"[\w+/=]*", "***", text).replace(token, "***")


def is_safe_endpoint(url: str) -> bool:
    try:
        parts = urlsplit(url)
        located = parts.hostname and parts.port != 0 and parts.username is None and not re.search(r"[\s?#]", url)
    except ValueError:
        return False
    return bool(located) and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or "")))


def read_google_key(path: Path, mailbox: str, url: str = "") -> Grant:
    """A service account's key, or a user's saved credentials. Raises ValueError, which repeats none of the file."""
    try:
        with path.open("rb") as file:
            # From bytes, json detects UTF-16 and byte-order marks. Not strict, as editors unfold the key's line breaks.
            key = json.loads(file.read(_LONGEST_KEY_FILE), strict=False)
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        line = f" (line {error.lineno})" if isinstance(error, json.JSONDecodeError) else ""
        raise ValueError(f"{path} is not JSON{line}; download the key again, in JSON format") from None
    if not isinstance(key, dict):
        raise ValueError(f"{path} is not a Google key file")
    if "installed" in key or "web" in key:
        raise ValueError(
            f"{path} describes an OAuth client, not a key; put its values in TRIAGE_OAUTH_CLIENT_ID and "
            "TRIAGE_OAUTH_CLIENT_SECRET, and set TRIAGE_OAUTH_REFRESH_TOKEN"
        )

    def text(name: str, default: str = "") -> str:
        value = key.get(name) or default
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"{path} has no {name}; download the key again")
        return value.strip()

    url = url or text("token_uri", GOOGLE_TOKEN_URL)
    if not is_safe_endpoint(url):
        raise ValueError(f"the token_uri in {path} must be an https URL")
    if "refresh_token" in key or key.get("type") == "authorized_user":
        return GoogleUser(url, text("client_id"), text("client_secret"), text("refresh_token"))
    key_id = str(key.get("private_key_id") or "")
    account = GoogleServiceAccount(url, text("client_email"), mailbox, key_id, text("private_key"))
    try:
        _signer(account.secret, key_id)
    except (ValueError, TypeError):
        raise ValueError(f"the private_key in {path} is damaged; download the key again") from None
    return account


@cache
def _signer(private_key: str, key_id: str) -> Any:
    from google.auth import crypt

    signers: Any = crypt.RSASigner
    return signers.from_string(private_key, key_id or None)


def _refresh(credentials: Any, http: "httpx.Client") -> tuple[str, float]:
    def request(
        url: str, method: str = "GET", body: bytes | None = None, headers: Mapping[str, str] | None = None, **_: object
    ) -> SimpleNamespace:
        response = http.request(method, url, content=body, headers=headers)
        if response.is_server_error or response.status_code == 429:
            # google-auth would sleep and retry while a mail server waits. Our callers have their own back-off.
            raise TokenError("it is busy or failing")
        return SimpleNamespace(status=response.status_code, headers=response.headers, data=response.content)

    credentials.refresh(request)
    ends = credentials.expiry.replace(tzinfo=UTC).timestamp() if credentials.expiry else 0
    return credentials.token, max(0, ends - time.time())


def _reason(error: Exception, status: int) -> str:
    if not status:
        return str(error) or type(error).__name__
    if status < 400 and not isinstance(error, TokenError):
        return f"HTTP {status}, with an answer that is not a token"  # not quoted: a token may be in it all the same
    return f"HTTP {status}, {error.args[0] if error.args else type(error).__name__}"
