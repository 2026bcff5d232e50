"""Rows from a user's file: JSON Lines, or CSV as spreadsheets really save it."""

import csv
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from backends.sheet import WORKBOOK_STARTS, Sheet, field_name
from basics.decoding import decode_text_file as decode_text_file
from cases.errors import SettingsError


@dataclass(frozen=True)
class Row:
    place: str  # such as "file.csv, line 3"
    values: dict[str, Any]

    def text(self, name: str) -> str:
        value = self.values.get(name)
        if isinstance(value, list | dict):
            raise self.wrong(name, "text")
        return "" if value is None else str(value).strip()

    def label(self, name: str, allowed: Collection[str]) -> str | None:
        """None when the cell is empty."""
        label = unicodedata.normalize("NFKC", self.text(name)).lower().strip(" .\u200b")
        if label and label not in allowed:
            raise self.wrong(name, f"one of {', '.join(allowed)}")
        return label or None

    def flag(self, name: str) -> bool | None:
        label = self.label(name, ("true", "false", "yes", "no", "1", "0"))
        return None if label is None else label in ("true", "yes", "1")

    def texts(self, name: str, separator: str = "") -> list[str] | None:
        """A list, which a spreadsheet cell holds as JSON or with `separator` between its items. None when absent."""
        value = self.values.get(name)
        if isinstance(value, str):
            try:
                listed = json.loads(value)
            except ValueError:
                listed = None
            value = listed if isinstance(listed, list) else re.split(separator, value) if separator else [value]
        if value is not None and not (isinstance(value, list) and all(isinstance(item, str) for item in value)):
            raise self.wrong(name, "a list of texts")
        return value and [item.strip() for item in value if item.strip()]

    def wrong(self, name: str, expected: str) -> SettingsError:
        return SettingsError(f"{self.place}: {name} is {str(self.values.get(name))[:60]!r}, but must be {expected}.")


def read_rows(path: Path, *required: str) -> list[Row]:
    """Names are compared without case. Every row has the `required` ones, though they may be empty."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SettingsError(f"Cannot read {path}: {error.strerror}.") from None
    if data.startswith(WORKBOOK_STARTS):
        raise SettingsError(f"{path} is a spreadsheet's own format. Save it as CSV.")
    text = decode_text_file(data).rstrip("\x1a\0")
    if fenced := re.fullmatch(r"\s*```\w*([\r\n].*)```\s*", text, re.S):  # pasted from a chat or a README
        text = fenced[1]
    is_json = re.match(r"\s*(\[\s*)?\{", text) or path.suffix.lower() in (".jsonl", ".json", ".ndjson")
    rows = list(_json_rows(path, text) if is_json else _csv_rows(path, text, required))
    if not rows:
        raise SettingsError(f"{path} has no rows. It needs one for each item, with {', '.join(required)}.")
    for row in rows:
        if missing := [name for name in required if name not in row.values]:
            raise SettingsError(f"{row.place} has no {missing[0]}. Each row needs {', '.join(required)}.")
    return rows


def _json_rows(path: Path, text: str) -> Iterator[Row]:
    """One object a line, but also an array, or objects spread over several lines."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"[\s,\[\]\ufeff]*")
    name_of = cache(field_name)
    position, line, counted = 0, 1, 0
    while (position := gap.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise SettingsError(f"{path}, line {error.lineno} is not valid JSON: {error.msg}.") from None
        if not isinstance(value, dict):
            raise SettingsError(f'{path}, line {line} is not a JSON object such as {{"id": "1", ...}}.')
        yield Row(f"{path}, line {line}", {name_of(key): item for key, item in value.items()})


def _csv_rows(path: Path, text: str, required: Collection[str]) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    sheet = next((sheet for sheet in Sheet.readings(text) if set(required) <= set(map(field_name, sheet.header))), None)
    if sheet is None:
        raise SettingsError(f"{path} has no header row that names {', '.join(required)}.")
    header = list(map(field_name, sheet.header))
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise SettingsError(f"{path} has two columns called {twice[0]}. Rename one.")
    for line, cells, bad_quotes in sheet.rows():
        place = f"{path}, line {line}"
        if bad_quotes:
            raise SettingsError(f"{place} cannot be split into cells. Check its quotation marks.")
        if "".join(cells[len(header) :]).strip():
            raise SettingsError(f"{place} has more cells than the header. Quote text that holds {sheet.delimiter!r}.")
        values = dict(zip(header, cells + [""] * len(header), strict=False))
        if any(field_name(cell) != name for name, cell in values.items()):  # or it is the header again
            yield Row(place, values)
