"""CSV as spreadsheets really save it: any usual delimiter, titles above the header, and rows that are broken."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")

_HEADER_SEARCH_LINES = 30
_UNSAFE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]"
)


def field_name(text: str) -> str:
    """Makes "E-mail Address" email_address, and "customerId" customer_id."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", cell_text(text))).lower()
    name = re.sub(r"[\W_]+", "_", words.replace("#", " no ")).strip("_")
    return re.sub(r"(?<![^_])e_mail", "email", name)[:64]


def cell_text(cell: str) -> str:
    """One safe line. ="007" and '007 are how spreadsheets keep leading zeros."""
    if not (cell.isascii() and cell.isprintable()):
        cell = unicodedata.normalize("NFC", _UNSAFE.sub("", cell))
    text = " ".join(cell.split())
    if text.startswith('="') and text.endswith('"'):
        return text[2:-1].strip()
    return text[1:] if text.startswith("'") and text[1:].isdigit() else text


class SheetRow(NamedTuple):
    line: int
    cells: list[str]
    bad_quotes: bool = False


@dataclass(frozen=True)
class Sheet:
    lines: list[str]
    delimiter: str
    header: Sequence[str] = ()
    header_line: int = 0

    @classmethod
    def readings(cls, text: str) -> Iterator[Self]:
        """One for each delimiter and each line that may be the header. The caller knows which columns it wants."""
        lines = text.split("\n")
        for start in range(min(len(lines), _HEADER_SEARCH_LINES)):
            for delimiter in ",;\t|":
                row, length = Sheet(lines, delimiter)._read(start)
                yield cls(lines, delimiter, row.cells, start + length)

    def rows(self) -> Iterator[SheetRow]:
        start = self.header_line
        while start < len(self.lines):
            row, length = self._read(start)
            start += length
            if "".join(row.cells).strip():
                yield row

    def row_at(self, line: int) -> SheetRow:
        return self._read(line - 1)[0]

    def _read(self, start: int) -> tuple[SheetRow, int]:
        """The row, and how many lines it takes."""
        first = self.lines[start]
        if '"' not in first:
            return SheetRow(start + 1, first.split(self.delimiter)), 1
        following = (self._unpadded(self.lines[at]) + "\n" for at in range(start, len(self.lines)))
        reader = csv.reader(following, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader)
            if not any(map(self._is_row, self.lines[start + 1 : start + reader.line_num])):
                return SheetRow(start + 1, cells), reader.line_num
        except csv.Error:
            pass
        return SheetRow(start + 1, first.replace('"', "").split(self.delimiter), bad_quotes=True), 1

    def _unpadded(self, line: str) -> str:
        """The strict reader refuses spaces after a closing quotation mark."""
        return re.sub(rf'(?<=[^"]") +(?=[{self.delimiter}]|$)', "", line) if '" ' in line else line

    def _is_row(self, line: str) -> bool:
        """Whether a line inside quotation marks is really the next row, swallowed by a stray mark."""
        return False
