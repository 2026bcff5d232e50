"""Reads the settings from `triage.toml` and from TRIAGE_* variables, which win."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from basics.decoding import decode_text_file
from basics.language_names import code_of
from cases.errors import SettingsError
from worker.setup.mailboxes import Tables, reason_of
from worker.setup.settings import Settings, variable

_PATHS = [name for name, field in Settings.model_fields.items() if field.annotation in (Path, Path | None)]
_OF_A_MAILBOX = "TRIAGE_MAILBOXES"
_A_TEXT = "texts__"
_VERBATIM = (
    "imap_password",
    "smtp_password",
    "signature",
    "automatic_notice",
    "bug_acknowledgement",
    "feature_acknowledgement",
    "fixed_notice",
)


def settings_path(environ: Mapping[str, str] = os.environ) -> Path:
    return Path(environ.get("TRIAGE_CONFIG") or "triage.toml").expanduser()


def load_settings(environ: Mapping[str, str] = os.environ) -> Settings:
    path = settings_path(environ)
    from_file = _read_file(path) if path.exists() or environ.get("TRIAGE_CONFIG") else {}
    in_file, in_variables = from_file.pop("mailboxes", {}), _mailbox_variables(environ)
    tables = {name: _tidy(table, path.parent, keep_empty=True) for name, table in in_file.items()}
    for name, table in in_variables.items():
        name = next((known for known in tables if known.replace("-", "_") == name), name)  # a variable has no hyphen
        tables[name] = _overlaid(tables.get(name, {}), _tidy(table, Path()))
    first = _overlaid(_tidy(from_file, path.parent), _tidy(_read_variables(environ), Path()))
    return validated(first | {"mailboxes": tables})


def _overlaid(in_file: dict[str, Any], in_variables: dict[str, Any]) -> dict[str, Any]:
    """A variable such as TRIAGE_TEXTS__DE__SIGNATURE sets one text, and leaves the file's others."""
    values = in_file | {name: value for name, value in in_variables.items() if not name.startswith(_A_TEXT)}
    for name in [name for name in in_variables if name.startswith(_A_TEXT)]:
        language, _, text = name.removeprefix(_A_TEXT).partition("__")
        if not text:
            raise SettingsError(f"{variable(name)} is not a setting. Write it as TRIAGE_TEXTS__DE__SIGNATURE.")
        if isinstance(texts := values.setdefault("texts", {}), dict):  # otherwise its check says what is wrong
            language = next((known for known in texts if _code(known) == _code(language)), language)
            if isinstance(table := texts.setdefault(language, {}), dict):
                table[text] = in_variables[name]
    return values


def _code(language: str) -> str:
    with suppress(ValueError):
        return code_of(language)
    return language


def validated(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # Built by hand because pydantic's own text repeats the value, which may be a secret.
        problems = []
        for found in error.errors():
            name, reason = str(found["loc"][0]), reason_of(found)
            problems.append(f"{variable(name)} ({name} in triage.toml) is wrong: {reason}.")
        raise SettingsError("\n".join(problems)) from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(decode_text_file(path.read_bytes()))
    except OSError as error:
        raise SettingsError(f"Cannot read the settings file {path} (TRIAGE_CONFIG): {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f'{path} is not valid TOML: {error}. Write lines as name = "value".') from None
    values = _respelled(stored)
    for name in values.keys() - Settings.model_fields.keys():
        close = get_close_matches(name, Settings.model_fields, 1)
        remedy = f"Did you mean {close[0]}?" if close else "docs/settings.md lists them."
        raise SettingsError(f"{path} has {name!r}, which is not a setting. {remedy}")
    tables = values.get("mailboxes", {})
    if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
        raise SettingsError(
            f"{path} is wrong: give each further mailbox a table of its own, such as [mailboxes.billing]."
        )
    if len({name.strip().lower() for name in tables}) < len(tables):
        raise SettingsError(f"{path} has two mailboxes whose names differ only in case. Rename one.")
    return values | {"mailboxes": {name.strip().lower(): _respelled(table) for name, table in tables.items()}}


def _respelled(table: dict[str, Any]) -> dict[str, Any]:
    values = {key.lower().replace("-", "_").removeprefix("triage_"): value for key, value in table.items()}
    if isinstance(texts := values.get("texts"), dict):
        values["texts"] = {name: _respelled(own) if isinstance(own, dict) else own for name, own in texts.items()}
    return values


def _mailbox_variables(environ: Mapping[str, str]) -> Tables:
    """So that their passwords need not stand in the file."""
    tables: Tables = {}
    for key, value in environ.items():
        if key.startswith(_OF_A_MAILBOX) and value:
            if not (
                found := re.fullmatch(rf"__(.+?)__({_A_TEXT}.+|(?!.*__).+)", key.removeprefix(_OF_A_MAILBOX).lower())
            ):
                raise SettingsError(f"{key} is not a setting. Write it as {_OF_A_MAILBOX}__BILLING__IMAP_PASSWORD.")
            tables.setdefault(found[1], {})[found[2]] = value
    return tables


def _read_variables(environ: Mapping[str, str]) -> dict[str, Any]:
    values = {}
    for key, value in environ.items():
        name = key.removeprefix("TRIAGE_").lower()
        if not key.startswith("TRIAGE_") or key.startswith(_OF_A_MAILBOX) or not value:
            continue
        if name in Settings.model_fields or name.startswith(_A_TEXT):
            values[name] = value
        elif name.startswith(("texts_", "text__")):
            raise SettingsError(f"{key} is not a setting. Write it as TRIAGE_TEXTS__DE__SIGNATURE.")
        # Others may use the prefix too, but a slip such as TRIAGE_MOD=review must not leave sending switched on.
        elif close := get_close_matches(name, Settings.model_fields, 1, cutoff=0.85):
            raise SettingsError(f"{key} is not a setting. Did you mean {variable(close[0])}?")
    return values


def _tidy(values: dict[str, Any], base: Path, *, keep_empty: bool = False) -> dict[str, Any]:
    """`keep_empty`: that is how a further mailbox declines what it would inherit."""
    tidied = {}
    for name, value in values.items():
        if isinstance(value, str) and name not in _VERBATIM:
            if not (value := value.strip()) and not keep_empty:
                continue
            if name in _PATHS or name == "oauth":
                value = value or None
            if name in _PATHS and value:
                value = (base / os.path.expanduser(value)).absolute()  # noqa: PTH111 (Path's raises on ~unknown)
        tidied[name] = value
    return tidied
