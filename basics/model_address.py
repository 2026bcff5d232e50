"""Where a model's server is, and how a client gets there."""

import ipaddress
import re
from urllib.parse import unquote, urlsplit

from basics.loopback import is_loopback


def place_of(url: str) -> str:
    """Host and port, with no login, so that it can be shown."""
    return urlsplit(url).netloc.rpartition("@")[2]


def login_of(url: str) -> tuple[str, str] | None:
    parts = urlsplit(url)
    return (unquote(parts.username), unquote(parts.password or "")) if parts.username else None


def without_login(url: str) -> str:
    return urlsplit(url)._replace(netloc=place_of(url)).geturl().rstrip("/")


def on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    return is_loopback(host) or host in ("0.0.0.0", "::")


def on_own_network(url: str) -> bool:
    """A proxy must not carry mail to such a server. Docker sets one in every container, where Ollama is `ollama`."""
    host = urlsplit(url).hostname or ""
    try:
        return not ipaddress.ip_address(host).is_global
    except ValueError:
        return "." not in host or host.endswith((".local", ".localhost", ".internal", ".svc", ".lan", ".home.arpa"))


def is_cloud_model(name: str) -> bool:
    """Ollama passes what it is asked under such a name on to ollama.com."""
    return bool(re.search(r":([^/:]*-)?cloud$", name, re.IGNORECASE))
