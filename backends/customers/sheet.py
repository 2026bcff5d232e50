"""Finds the header of a customer file."""

from functools import cached_property

from backends.customers.record import Columns, addresses_in, may_pass, needs_person
from backends.sheet import WORKBOOK_STARTS, Sheet
from basics.decoding import decode_text_file


class CustomerSheet(Sheet):
    @cached_property
    def columns(self) -> Columns:
        return Columns.named(self.header)

    def _is_row(self, line: str) -> bool:
        cells = line.split(self.delimiter)
        if len(cells) < len(self.header):
            return False
        return any('"' not in cells[at] and addresses_in(cells[at]) for at in self.columns.addresses)


def read_sheet(data: bytes, name: str) -> CustomerSheet:
    if data.startswith(WORKBOOK_STARTS):
        raise needs_person(f"{name} is in a spreadsheet's own format. Save it as CSV.")
    text = decode_text_file(data).removesuffix("\x1a")
    if not text or text.isspace():
        raise may_pass(f"{name} is empty. Save it again.")
    if "\0" in text:
        raise may_pass(f"{name} is half saved, or is not text. Save it again as CSV in UTF-8.")
    readings = CustomerSheet.readings(text)
    headers = [sheet for sheet in readings if sheet.columns.addresses and not any(map(addresses_in, sheet.header))]
    if not headers:
        raise needs_person(f"{name} has no header row with an address column. Call that column email.")
    # A title such as "Emails" may stand above the header, so the line that names the most wins.
    sheet = max(headers, key=_header_likeness)
    columns = sheet.columns
    for at in (columns.id, columns.tier):
        if at is not None and f"{columns.names[at]}_2" in columns.names:
            raise needs_person(f"{name} has two columns called {columns.names[at]}. Rename one.")
    return sheet


def _header_likeness(sheet: CustomerSheet) -> tuple[int, int]:
    columns = sheet.columns
    return (columns.id is not None) + (columns.tier is not None), min(2, sum(map(bool, columns.names)))
