"""Chooses the customer lookup that the settings name."""

import re
from functools import partial
from urllib.parse import urlsplit

from backends.customers import Customers
from backends.customers.file import CustomerFile
from basics.loopback import is_loopback
from cases.errors import SettingsError
from mail.transport.server import tls_context
from worker.setup.settings import Settings


def open_customers(settings: Settings) -> Customers | None:
    """Reads nothing yet. Keep the result, because it holds the file's index."""
    if settings.customers_file and settings.customers_url:
        raise SettingsError("TRIAGE_CUSTOMERS_FILE and TRIAGE_CUSTOMERS_URL are both set. Keep one of them.")
    if settings.customers_file:
        return CustomerFile(settings.customers_file, settings.customer_fields, settings.hold_tiers)
    if settings.customers_url:
        return _endpoint(settings)
    if settings.hold_tiers:
        remedy = "Set TRIAGE_CUSTOMERS_FILE or TRIAGE_CUSTOMERS_URL."
        raise SettingsError(f"TRIAGE_HOLD_TIERS is set, but there is nowhere to look a tier up. {remedy}")
    return None


def _endpoint(settings: Settings) -> Customers:
    from backends.customers.endpoint import CustomerEndpoint  # httpx is slow to import

    token = re.sub(r"(?i)^bearer +", "", settings.customers_token.get_secret_value().strip())
    if not re.fullmatch(r"[!-~]*", token):
        raise SettingsError("TRIAGE_CUSTOMERS_TOKEN has a space or a character that is not ASCII. Copy it again.")
    return CustomerEndpoint(
        settings.customers_url,
        token,
        partial(tls_context, settings.ca_file),
        use_proxy=not is_loopback(urlsplit(settings.customers_url).hostname or ""),
        hold_tiers=settings.hold_tiers,
    )
