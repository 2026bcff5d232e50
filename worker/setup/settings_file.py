"""Reads the settings from `triage.toml` and from TRIAGE_* variables, which win."""

import os
import tomllib
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from basics.decoding import decode_text_file
from cases.errors import SettingsError
from worker.setup.settings import Settings, variable

_PATHS = [name for name, field in Settings.model_fields.items() if field.annotation in (Path, Path | None)]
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
    return validated(_tidy(from_file, path.parent) | _tidy(_read_variables(environ), Path()))


def validated(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        # Built by hand because pydantic's own text repeats the value, which may be a secret.
        problems = []
        for found in error.errors():
            name, reason = str(found["loc"][0]), found["msg"].removeprefix("Value error, ").replace("Input", "it")
            problems.append(f"{variable(name)} ({name} in triage.toml) is wrong: {reason}.")
        raise SettingsError("\n".join(problems)) from None


def _read_file(path: Path) -> dict[str, Any]:
    try:
        stored = tomllib.loads(decode_text_file(path.read_bytes()))
    except OSError as error:
        raise SettingsError(f"Cannot read the settings file {path} (TRIAGE_CONFIG): {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(f'{path} is not valid TOML: {error}. Write lines as name = "value".') from None
    values = {key.lower().replace("-", "_").removeprefix("triage_"): value for key, value in stored.items()}
    for name in values.keys() - Settings.model_fields.keys():
        close = get_close_matches(name, Settings.model_fields, 1)
        remedy = f"Did you mean {close[0]}?" if close else "docs/settings.md lists them."
        raise SettingsError(f"{path} has {name!r}, which is not a setting. {remedy}")
    return values


def _read_variables(environ: Mapping[str, str]) -> dict[str, Any]:
    values = {}
    for key, value in environ.items():
        name = key.removeprefix("TRIAGE_").lower()
        if not key.startswith("TRIAGE_") or not value:
            continue
        if name in Settings.model_fields:
            values[name] = value
        # Others may use the prefix too, but a slip such as TRIAGE_MOD=review must not leave sending switched on.
        elif close := get_close_matches(name, Settings.model_fields, 1, cutoff=0.85):
            raise SettingsError(f"{key} is not a setting. Did you mean {variable(close[0])}?")
    return values


def _tidy(values: dict[str, Any], base: Path) -> dict[str, Any]:
    tidied = {}
    for name, value in values.items():
        if isinstance(value, str) and name not in _VERBATIM:
            if not (value := value.strip()):
                continue
            if name in _PATHS:
                value = (base / os.path.expanduser(value)).absolute()  # noqa: PTH111 (Path's raises on ~unknown)
        tidied[name] = value
    return tidied
