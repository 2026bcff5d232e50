"""The checks of the webhooks' settings. No message repeats a value, since a URL may hold a secret too."""

import re
from base64 import b64decode
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr

from basics.loopback import is_loopback

HOW_TO_MAKE_A_SECRET = "`openssl rand -base64 32` makes one"
_SHORTEST_SECRET = 24  # bytes, as Standard Webhooks asks


def _is_safe(url: str) -> bool:
    try:
        parts = urlsplit(url)
        located = parts.hostname and parts.port != 0 and re.fullmatch(r"[!-~]+", url)
    except ValueError:
        return False
    return bool(located) and (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname or "")))


def _urls(urls: SecretStr) -> SecretStr:
    for number, url in enumerate(urls.get_secret_value().split(), 1):
        if not _is_safe(url):
            raise ValueError(f"URL {number} must be an https URL, in ASCII; http is for loopback only")
    return urls


def _secret(secret: SecretStr) -> SecretStr:
    try:
        key = b64decode(secret.get_secret_value().removeprefix("whsec_"), validate=True)
    except ValueError:
        key = b""
    if secret and len(key) < _SHORTEST_SECRET:
        raise ValueError(f"it must be at least {_SHORTEST_SECRET} random bytes in base64. {HOW_TO_MAKE_A_SECRET}")
    return secret


WebhookUrls = Annotated[SecretStr, AfterValidator(_urls)]
WebhookSecret = Annotated[SecretStr, AfterValidator(_secret)]
