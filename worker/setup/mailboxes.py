"""What a `[mailboxes.NAME]` table may set, and its checks."""

import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from cases.errors import SettingsError
from cases.model import FIRST_MAILBOX
from worker.setup.docs_settings import DocsSettings
from worker.setup.hold_settings import HoldSettings
from worker.setup.hours_settings import HoursSettings
from worker.setup.mail_login import LoginSettings, located
from worker.setup.mail_settings import MailSettings
from worker.setup.wording_settings import WordingSettings

# The rest belong to the daemon, the desk or the bug tracker, of which there is one.
OWN = {
    *(name for group in (MailSettings, HoldSettings, HoursSettings, WordingSettings) for name in group.model_fields),
    *("docs", "docs_url", "draft_passages", "consult_model", "rephrase_searches"),
    *("customers_file", "customers_url", "customers_token", "customer_fields", "alert_urls"),
}
NOT_INHERITED: dict[str, Any] = {"aliases": ()}  # mail to them lands in the first mailbox

Tables = dict[str, dict[str, Any]]


def reason_of(problem: Any) -> str:
    """Pydantic's own text repeats the value, which may be a secret."""
    return str(problem["msg"]).removeprefix("Value error, ").replace("Input", "it")


def renamed(remedy: str, mailbox: str) -> str:
    def own_name(variable: re.Match[str]) -> str:
        return f"{setting} in [mailboxes.{mailbox}]" if (setting := variable[1].lower()) in OWN else variable[0]

    return re.sub(r"\bTRIAGE_([A-Z_]+)", own_name, remedy)


def checked(tables: Tables, first: dict[str, Any], validate: Callable[[dict[str, Any]], LoginSettings]) -> Tables:
    """With each value as its setting keeps it."""
    inherited = validate(first) if tables else None
    taken = dict.fromkeys(_what_it_reads(inherited), FIRST_MAILBOX) if inherited else {}
    result = {}
    for name, table in tables.items():
        _check_names(name, table)
        try:
            settings = validate(first | NOT_INHERITED | table)
        except ValidationError as error:
            wrong = (
                f"{found['loc'][0]} in [mailboxes.{name}] is wrong: {reason_of(found)}." for found in error.errors()
            )
            raise SettingsError("\n".join(wrong)) from None
        assert inherited
        _check_passwords(name, table, settings, inherited)
        for setting, value in _what_it_reads(settings):
            if (other := taken.setdefault((setting, value), name)) != name:
                raise SettingsError(
                    f"[mailboxes.{name}] has the same {setting} as the mailbox {other}. Give it its own."
                )
        result[name] = {setting: getattr(settings, setting) for setting in table}
        assert isinstance(settings, DocsSettings) and isinstance(inherited, DocsSettings)
        result[name] |= settings.other_half(inherited, table)
        assert isinstance(settings, WordingSettings) and isinstance(inherited, WordingSettings)
        result[name] |= settings.inherited_texts(inherited, table)
    return result


def _check_names(name: str, table: dict[str, Any]) -> None:
    if name == FIRST_MAILBOX:
        raise SettingsError(f"[mailboxes.{name}] is wrong: that is the name of the top-level mailbox. Choose another.")
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", name):
        raise SettingsError(f"[mailboxes.{name}] is wrong: a name has up to 40 lower-case letters, digits, - and _.")
    for setting in sorted(table.keys() - OWN):
        close = get_close_matches(setting, OWN, 1, cutoff=0.8)
        remedy = (
            f"Did you mean {close[0]}?" if close else "A setting for all of them goes above the first [mailboxes] line."
        )
        raise SettingsError(f"[mailboxes.{name}] has {setting!r}, which is not a setting of one mailbox. {remedy}")
    if not table.get("address"):
        raise SettingsError(f"[mailboxes.{name}] has no address. Each mailbox needs its own address and imap_url.")


def _check_passwords(name: str, table: dict[str, Any], own: LoginSettings, first: LoginSettings) -> None:
    own_host, first_host = (urlsplit(dict(settings)["customers_url"]).hostname for settings in (own, first))
    if own_host not in (None, first_host) and dict(own)["customers_token"] and "customers_token" not in table:
        raise SettingsError(
            f"[mailboxes.{name}] has no customers_token, and the first mailbox's is not sent to another server."
            ' Set it, or set it to "".'
        )
    for protocol in ("imap", "smtp"):
        url, password = f"{protocol}_url", f"{protocol}_password"
        if password in table or not all(getattr(s, setting) for s in (own, first) for setting in (url, password)):
            continue
        server = located(own, protocol)
        if server.user and server.host != located(first, protocol).host:
            raise SettingsError(
                f"[mailboxes.{name}] has no {password}, and the first mailbox's is not sent to another server."
                f' Set it, or set it to "" if {server.host} takes a token.'
            )


def _what_it_reads(settings: LoginSettings) -> list[tuple[str, str]]:
    values = dict(settings)
    found = [("address", address.lower()) for address in (values["address"], *values["aliases"]) if address]
    if settings.imap_url:
        server = located(settings, "imap")
        found.append(("imap_url", f"{server.user} {server.host}:{server.port} {server.folder}".lower()))
    return found
