"""One version of the customer file, indexed by address and by id."""

import re
from collections import Counter
from itertools import zip_longest

from backends.customers.record import Columns, Record, match_key, may_pass, needs_person
from backends.customers.sheet import CustomerSheet
from backends.sheet import SheetRow

_ROUNDED_ID = re.compile(r"\d([.,]\d+)?e\+\d+")


class _Lines:
    """Key -> the lines that it stands on. Nearly every key has one, and a list for each would cost far more memory."""

    def __init__(self) -> None:
        self._first: dict[str, int] = {}
        self.repeats: dict[str, list[int]] = {}

    def add(self, key: str, line: int) -> None:
        if key and self._first.setdefault(key, line) != line:
            self.repeats.setdefault(key, []).append(line)

    def of(self, key: str) -> list[int]:
        return [self._first[key], *self.repeats.get(key, ())] if key in self._first else []


class Index:
    def __init__(self, sheet: CustomerSheet, name: str) -> None:
        self._sheet, self._name, self.columns = sheet, name, sheet.columns
        self._addresses, self._ids = _Lines(), _Lines()
        self._stray_cells = _Lines()  # of broken rows, in which any cell may be the id
        self.faults: dict[int, str] = {}  # line -> why its row cannot be trusted
        self.rounded_ids: list[int] = []
        self.tiers: set[str] = set()
        widths = Counter(len(row.cells) for row in sheet.rows())
        self.size = widths.total()
        # Some programs end every row with a delimiter, and some leave empty cells off its end.
        usual = {len(self.columns.names), *(width for width, count in widths.items() if count > self.size / 2)}
        uneven, last = [], None
        for last in sheet.rows():
            self._add(last)
            if len(last.cells) not in usual:
                uneven.append(last.line)
            elif last.line not in self.faults:
                self.tiers.add(self.columns.tier_of(last.cells).lower())
        if last is None:
            raise may_pass(f"{name} has a header, but no customers. Save it again.")
        for row in map(sheet.row_at, uneven):
            # Its cells may have slipped sideways, unless a tier that other rows have is in its place.
            if row.line not in self.faults and self.columns.tier_of(row.cells).lower() not in self.tiers - {""}:
                self._distrust(row, "it does not have as many cells as the header")
        short = len(last.cells) < min(usual) or (len(last.cells) < len(self.columns.names) and last.line in self.faults)
        if sheet.lines[-1].strip() and (short or last.bad_quotes):
            raise may_pass(f"{name} stops in the middle of line {last.line}. Complete that line, or save it again.")

    def by_address(self, address: str) -> Record | None:
        key = match_key(address)
        return self._record(self._addresses.of(key), "address", key)

    def by_id(self, customer_id: str) -> Record | None:
        key = match_key(customer_id)
        return self._record(self._ids.of(key) or self._stray_cells.of(key), "id")

    @property
    def repeated(self) -> int:
        return len(self._addresses.repeats) + len(self._ids.repeats)

    def _add(self, row: SheetRow) -> None:
        cells, columns = row.cells, self.columns
        addresses = set(columns.addresses_of(cells))
        for address in addresses:
            self._addresses.add(address, row.line)
        customer_id = columns.id_of(cells).lower()
        if _ROUNDED_ID.fullmatch(customer_id):
            self.rounded_ids.append(row.line)
        else:
            self._ids.add(customer_id, row.line)
        written = "".join(cells[at] for at in columns.addresses if at < len(cells))
        if row.bad_quotes:
            self._distrust(row, "its quotation marks do not pair up")
        elif not addresses and self._is_other_header(cells):
            raise needs_person(f"{self._name} has a second, different header on line {row.line}. Keep one table.")
        elif "".join(cells[len(columns.names) :]).strip():
            self._distrust(
                row, f"it has more cells than the header, so quote text that holds {self._sheet.delimiter!r}"
            )
        elif columns.tier is not None and len(cells) <= columns.tier:
            self._distrust(row, "it ends before the tier column")
        elif written.strip() and not addresses and any("@" in cell for cell in cells):
            self._distrust(row, "its address cannot be read")

    def _is_other_header(self, cells: list[str]) -> bool:
        """Two exports pasted together. The rows below it would be read with the wrong columns."""
        mine, other = self.columns, Columns.named(cells)
        is_header = bool(other.addresses) and (other.id, other.tier) != (None, None)
        return is_header and (other.id, other.tier, other.addresses) != (mine.id, mine.tier, mine.addresses)

    def _distrust(self, row: SheetRow, why: str) -> None:
        """Whoever the row may be about gets an error, not "unknown"."""
        self.faults[row.line] = why
        for cell in row.cells:
            self._stray_cells.add(match_key(cell), row.line)
            for word in re.split(r'[\s<>(),;:|"]+', cell):
                if "@" in word:
                    self._addresses.add(match_key(word).strip("'."), row.line)

    def _record(self, lines: list[int], asked: str, address: str = "") -> Record | None:
        if not lines:
            return None
        for line in lines:
            if line in self.faults:
                raise needs_person(f"This {asked} is on line {line} of {self._name}, but {self.faults[line]}.")
        rows = [self._sheet.row_at(line).cells for line in lines]
        records = [self.columns.record(cells, address) for cells in rows]
        where = f"lines {listed(lines)} of {self._name}"
        if not all(self._same_customer(rows[0], cells) for cells in rows[1:]):
            raise needs_person(f"This {asked} stands on rows of different customers: {where}.")
        if len({record["tier"].lower() for record in records}) > 1:
            raise needs_person(f"This customer's rows give different tiers: {where}.")
        first = records[0]
        agreed = {name for name in first if all(record[name] == first[name] for record in records)}
        return {name: text if name in agreed | {"id", "email", "tier"} else "" for name, text in first.items()}

    def _same_customer(self, one: list[str], other: list[str]) -> bool:
        """The rows share an id and an address, or differ in nothing but their addresses."""
        columns = self.columns
        customer_id = columns.id_of(one).lower()
        if customer_id != columns.id_of(other).lower():
            return False
        shared_address = set(columns.addresses_of(one)) & set(columns.addresses_of(other))
        if customer_id and not _ROUNDED_ID.fullmatch(customer_id) and shared_address:
            return True
        pairs = enumerate(zip_longest(one, other, fillvalue=""))
        return all(match_key(a) == match_key(b) for at, (a, b) in pairs if at not in columns.addresses)


def listed(lines: list[int]) -> str:
    return ", ".join(map(str, lines[:5])) + (f" and {len(lines) - 5} more" if len(lines) > 5 else "")
