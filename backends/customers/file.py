"""Customers in a CSV file, which is read again whenever it changes."""

import threading
import time
from collections.abc import Sequence
from pathlib import Path

from backends.customers.index import Index, listed
from backends.customers.record import Record, may_pass, needs_person
from backends.customers.sheet import read_sheet
from backends.sheet import field_name
from cases.errors import NeedsPerson, SettingsError

# A file cut off between two rows looks whole, so it is believed only once its writer has paused.
_QUIET_SECONDS = 0.25


class CustomerFile:
    def __init__(self, path: Path, fields: Sequence[str] = (), hold_tiers: Sequence[str] = ()) -> None:
        self._path, self._fields, self._hold_tiers = path, fields, hold_tiers
        self._lock = threading.Lock()
        self._loaded: tuple[tuple[int, ...], Index | NeedsPerson] | None = None

    def by_address(self, address: str) -> Record | None:
        return self._index().by_address(address)

    def by_id(self, customer_id: str) -> Record | None:
        index = self._index()
        if index.columns.id is None:
            raise needs_person(f"{self._path} has no id column. Call one id or customer id.")
        return index.by_id(customer_id)

    def check(self) -> str:
        index = self._index()
        columns, problems = index.columns, []
        known = columns.record([])
        if absent := [name for name in self._fields if field_name(name) not in known]:
            problems.append(
                f"TRIAGE_CUSTOMER_FIELDS names {', '.join(absent)}, but its columns are {', '.join(known)}."
            )
        if faults := sorted(index.faults):
            problems += [f"Mend line {line}: {index.faults[line]}." for line in faults[:3]]
            problems.append(f"Until then, mail from the customers on lines {listed(faults)} is held.")
        if index.rounded_ids:
            where = listed(index.rounded_ids)
            problems.append(f"A spreadsheet rounded the ids on lines {where}. Export again with that column as text.")
        if problems:
            raise SettingsError(f"{self._path}: {' '.join(problems)}")
        notes = [f"{index.size:,} rows in {self._path}"]
        notes.append(f"addresses from {', '.join(columns.names[at] for at in columns.addresses)}")
        for role, at in (("id", columns.id), ("tier", columns.tier)):
            notes.append(f"no {role} column" if at is None else f"{role} from {columns.names[at]}")
        if index.repeated:
            notes.append(f"addresses and ids on several rows: {index.repeated:,}")
        tiers = set(map(field_name, index.tiers))
        if unused := [tier for tier in self._hold_tiers if field_name(tier) not in tiers]:
            notes.append(f"no row has the tier {', '.join(unused)}")
        return "; ".join(notes)

    def _index(self) -> Index:
        with self._lock:
            try:
                version = self._version()
                if self._loaded is None or self._loaded[0] != version:
                    self._loaded = None  # frees the old index before the new one is built
                    self._loaded = version, self._read(version)
            except OSError as error:  # some editors remove the file for a moment while they save
                raise may_pass(f"Cannot read {self._path} (TRIAGE_CUSTOMERS_FILE): {error.strerror}.") from None
            index = self._loaded[1]
        if isinstance(index, NeedsPerson):
            raise type(index)(index.hold, str(index))
        if self._hold_tiers and index.columns.tier is None:
            raise needs_person(f"TRIAGE_HOLD_TIERS is set, but {self._path} has no tier column. Call one tier or plan.")
        return index

    def _version(self) -> tuple[int, ...]:
        found = self._path.stat()
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino

    def _read(self, version: tuple[int, ...]) -> Index | NeedsPerson:
        """What is wrong with the content is returned, so that a broken file too is parsed only once."""
        if not self._path.is_file():
            raise needs_person(f"{self._path} (TRIAGE_CUSTOMERS_FILE) is not a file. Name a CSV file.")
        age = time.time() - version[0] / 1e9
        time.sleep(min(_QUIET_SECONDS, max(0, _QUIET_SECONDS - age)))
        data = self._path.read_bytes()
        if self._version() != version:
            raise may_pass(f"{self._path} is still being saved.")
        try:
            return Index(read_sheet(data, str(self._path)), str(self._path))
        except NeedsPerson as error:
            return error.with_traceback(None)
