"""Kinds of value that several settings share."""

import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr

from mail.reading.headers import is_address
from mail.transport.oauth import is_safe_endpoint


def _split_list(value: Any) -> Any:
    """A variable cannot hold a list, so text separated by commas, semicolons or spaces counts as one."""
    return re.findall(r"[^\s,;\[\]\"']+", value) if isinstance(value, str) else value


def _split_phrases(value: Any) -> Any:
    """The same for items that have spaces in them."""
    items = re.split(r"[,;\n]", value.strip("[] ")) if isinstance(value, str) else value
    if not isinstance(items, list | tuple):
        return items
    return [phrase for item in items if (phrase := str(item).strip().strip("\"'“”"))]


def _from_percent(value: Any) -> Any:
    percent = re.fullmatch(r"\s*(\d+(?:\.\d+)?)\s*%\s*", str(value))
    if not percent and re.fullmatch(r"\d+(\.\d+)?", str(value)) and float(value) > 1:
        raise ValueError('write it as a share, such as 0.95 or "95%"')
    return round(float(percent[1]) / 100, 10) if percent else value


def _bare_addresses(addresses: tuple[str, ...]) -> tuple[str, ...]:
    addresses = tuple(address.strip() for address in addresses)
    if not all(map(is_address, addresses)):
        raise ValueError("it must list bare addresses, such as help@example.com, sales@example.com")
    return addresses


def _service_url(url: str) -> str:
    if url and not is_safe_endpoint(url):
        raise ValueError("it must be an https URL with no user or query; http is for loopback only")
    return url


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
ServiceUrl = Annotated[str, AfterValidator(_service_url)]
Share = Annotated[float, BeforeValidator(_from_percent)]
Phrases = Annotated[tuple[str, ...], BeforeValidator(_split_phrases)]
Names = Annotated[tuple[str, ...], BeforeValidator(_split_list)]
Addresses = Annotated[Names, AfterValidator(_bare_addresses)]
Minutes = Annotated[float, Field(gt=0, le=525_600)]
Seconds = Annotated[float, Field(gt=0, le=86_400)]


def checked_url(url: SecretStr, schemes: tuple[str, ...], example: str) -> SecretStr:
    try:
        parts = urlsplit(url.get_secret_value())
        located = parts.path if parts.scheme == "unix" else parts.hostname and parts.port != 0
        bad_database = parts.scheme.startswith("redis") and not re.fullmatch(r"/?\d*", parts.path)
        valid = parts.scheme in schemes and located and not bad_database
    except ValueError:
        valid = False
    if url and not valid:
        raise ValueError(f"write it as {example}")
    return url
