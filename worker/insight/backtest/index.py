"""The letters of an archive, by date and by person. On disk, so that memory does not grow with the archive."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator

from worker.insight.backtest.letters import Letter

_SCHEMA = """
CREATE TABLE letters (key TEXT PRIMARY KEY, at REAL, from_team INTEGER, letter BLOB);
CREATE INDEX by_time ON letters (from_team, at);
CREATE TABLE people (address TEXT, key TEXT, PRIMARY KEY (address, key)) WITHOUT ROWID;
"""


class Index:
    def __init__(self) -> None:
        self._database = sqlite3.connect("")  # a private file with no name, which is gone when it is closed
        self._database.executescript(_SCHEMA)

    def close(self) -> None:
        self._database.close()

    def add(self, letter: Letter) -> None:
        """A copy is dropped, unless it shows that the mail is the team's."""
        self._database.execute(
            "INSERT INTO letters VALUES (?, ?, ?, ?) ON CONFLICT (key) DO UPDATE "
            "SET from_team = 1, letter = excluded.letter WHERE excluded.from_team > from_team",
            (letter.key, letter.at, letter.from_team, pickle.dumps(letter)),
        )
        people = letter.people if letter.from_team else letter.people[:1]
        self._database.executemany("INSERT OR IGNORE INTO people VALUES (?, ?)", [(p, letter.key) for p in people])

    def count(self, *, from_team: bool) -> int:
        return int(
            self._database.execute("SELECT count(*) FROM letters WHERE from_team = ?", [from_team]).fetchone()[0]
        )

    def undated(self) -> int:
        return int(self._database.execute("SELECT count(*) FROM letters WHERE from_team = 0 AND at = 0").fetchone()[0])

    def newest_received(self, since: float) -> Iterator[Letter]:
        query = "SELECT letter FROM letters WHERE from_team = 0 AND at >= ? ORDER BY at DESC, rowid DESC"
        return _letters(self._database.execute(query, [since]))

    def history(self, address: str) -> list[Letter]:
        """What this person wrote, and what the team wrote to any address that those mails name."""
        letters = self._with(address)
        others = {other for letter in letters if not letter.from_team for other in letter.people} - {address}
        letters += [letter for other in sorted(others) for letter in self._with(other) if letter.from_team]
        return list({letter.key: letter for letter in letters}.values())

    def _with(self, address: str) -> list[Letter]:
        query = "SELECT letter FROM people JOIN letters USING (key) WHERE address = ? ORDER BY letters.rowid"
        return list(_letters(self._database.execute(query, [address])))


def _letters(rows: Iterable[tuple[bytes]]) -> Iterator[Letter]:
    return (pickle.loads(letter) for (letter,) in rows)
