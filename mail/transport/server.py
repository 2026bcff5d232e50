"""Where a mail server is, and how to reach it safely."""

import re
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol, TypeVar
from urllib.parse import unquote, urlsplit

from basics.loopback import is_loopback
from mail.domains import ascii_domain

T = TypeVar("T")

_PORTS = {"imap": 143, "imaps": 993, "smtp": 587, "smtps": 465}
_FULL_NAME = re.compile(r"(?:[a-z0-9][a-z0-9-]{0,62}\.)+[a-z][a-z0-9-]{1,62}", re.IGNORECASE | re.ASCII)
_PRIVATE_NAMES = (".local", ".localdomain", ".localhost", ".internal", ".lan", ".home")


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Trusts the system's authorities and those in `ca_file`, which is PEM, however an editor saved it, or DER."""
    context = ssl.create_default_context()
    if ca_file:
        data = ca_file.read_bytes()
        text = data.replace(b"\0", b"").decode("ascii", errors="ignore")  # so UTF-16 reads too
        blocks = re.findall(r"-----BEGIN CERTIFICATE-----([^-]*)-----END CERTIFICATE-----", text)
        pem = "".join(f"{ssl.PEM_HEADER}\n" + "\n".join(block.split()) + f"\n{ssl.PEM_FOOTER}\n" for block in blocks)
        context.load_verify_locations(cadata=pem or data or b"\0")  # an empty file fails like any other wrong one
    return context


def failed_step(name: str, error: BaseException) -> str:
    """A certificate is checked in the midst of connecting, but has a remedy of its own."""
    return "certificate" if isinstance(error, ssl.SSLCertVerificationError) else name


class TokenSource(Protocol):
    def log_in(self, attempt: Callable[[Callable[[], str]], T]) -> T: ...


@dataclass(frozen=True)
class MailServer:
    host: str
    port: int
    implicit_tls: bool
    user: str
    folder: str
    password: str = field(default="", repr=False)
    ca_file: Path | None = None
    tokens: TokenSource | None = field(default=None, repr=False)  # set: log in with XOAUTH2
    ehlo_name: str = ""
    address: str = ""  # that we send from

    @classmethod
    def from_url(cls, url: str, protocol: str, password: str = "", ca_file: Path | None = None) -> "MailServer":
        """Raises ValueError, whose text never repeats the URL: it may hold a password."""
        form = f"write it as {protocol}s://user@host:{_PORTS[protocol + 's']}" + (
            "/INBOX" if protocol == "imap" else ""
        )
        try:
            parts = urlsplit(url, allow_fragments=False)
            port = parts.port
        except ValueError:
            raise ValueError(f"its host or port is not valid; {form}") from None
        if parts.scheme not in (protocol, protocol + "s") or not parts.hostname:
            raise ValueError(f"{form}, or with {protocol}:// for STARTTLS")
        if parts.password is not None:
            raise ValueError(f"it holds a password; put that in TRIAGE_{protocol.upper()}_PASSWORD instead")
        if protocol == "imap" and not parts.username:
            raise ValueError(f"it names no user; {form}")
        return cls(
            host=parts.hostname,
            port=port or _PORTS[parts.scheme],
            implicit_tls=parts.scheme.endswith("s"),
            user=unquote(parts.username or ""),
            folder=unquote(parts.path.strip("/")) or "INBOX",
            password=password,
            ca_file=ca_file,
        )

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"

    def our_name(self) -> str:
        """For EHLO, where strict servers refuse a bare name, such as a container's. DNS is not asked: it can hang."""
        domains = [ascii_domain(address.rpartition("@")[2]) for address in (self.address, self.user) if "@" in address]
        names = (name for name in [socket.gethostname(), *domains] if not name.lower().endswith(_PRIVATE_NAMES))
        return self.ehlo_name or next(filter(_FULL_NAME.fullmatch, names), "[127.0.0.1]")

    def tls_context(self) -> ssl.SSLContext:
        return tls_context(self.ca_file)

    def needs_starttls(self, *, offered: bool, can_log_in: bool) -> bool:
        """Always, off this machine. On loopback, where certificates rarely fit, only when there is a reason."""
        if self.implicit_tls:
            return False
        return not is_loopback(self.host) or (offered and (self.ca_file is not None or not can_log_in))
