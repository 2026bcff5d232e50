"""Backs the store up while it is in use, and restores it so that nothing is answered twice.

A case is stored whole, so each is consistent by itself, and the indexes are rebuilt from the cases. Checkpoints are
left out: no run may go on unseen after a restore. So a backup fits either saver.
"""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from redis import DataError, Redis, WatchError
from redis.client import Pipeline

from backends.bugs.built_in import skip_numbers
from cases.conversation import mark_unconfirmed
from cases.errors import Refused
from cases.events import Happened
from cases.holds import Hold
from cases.lifecycle import Move
from cases.model import CLOSED, Case, Status
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.dumps import Dump, dump_keys, from_json, load_key, to_json
from cases.storage.format import FORMAT, require_format
from cases.storage.keys import Kind
from cases.storage.lease import leased
from cases.storage.restored import note_restore
from cases.storage.store import CaseStore
from cases.storage.uploads import upload_keys
from cases.upgrading import upgraded
from worker.upkeep.backup_file import Line, damaged, read_backup, write_backup

_CONTENTS = (Kind.OF_CASE, Kind.DERIVED, Kind.CURSOR, Kind.KEPT)
_TICKETS_A_DAY = 1000  # more than are ever filed
_DAY = 86_400
_CHUNK = 500


@dataclass
class Tally:
    cases: int = 0
    open_cases: int = 0

    def count(self, case: Case) -> None:
        self.cases += 1
        self.open_cases += case.status not in CLOSED


def back_up(redis: Redis, path: Path) -> Tally:
    tally = Tally()
    write_backup(path, _lines(CaseStore(redis), tally))
    return tally


def _lines(store: CaseStore, tally: Tally) -> Iterator[Line]:
    # The cursors come first: mail that this backup misses must lie beyond them.
    yield from dump_keys(store.redis, keys.stored(store.redis, Kind.CURSOR))
    first = store.ids(Status)
    yield from _cases(store, first, tally)
    # After the cases, so that it has each ticket that they name.
    yield from _shared(store.redis)
    yield from _cases(store, sorted(set(store.ids(Status)) - set(first)), tally)


def _cases(store: CaseStore, ids: list[str], tally: Tally) -> Iterator[Line]:
    for start in range(0, len(ids), _CHUNK):
        chunk = ids[start : start + _CHUNK]
        for case, raws in store.with_raw_mail(chunk):
            tally.count(case)
            yield {"case": case.model_dump(mode="json"), "raw": [to_json(raw) for raw in raws]}
            if uploads := upload_keys(case):
                yield from dump_keys(store.redis, uploads)
        yield from dump_keys(store.redis, map(keys.steps, chunk))


def _shared(redis: Redis) -> list[Dump]:
    """The bug ledger, the examples and the rest, in one transaction."""
    names = [*keys.stored(redis, Kind.KEPT, Kind.SWITCH), keys.BUGS, keys.BUGS_WORDINGS]
    while True:
        with redis.pipeline() as pipe:
            pipe.watch(keys.BUGS)  # type: ignore[no-untyped-call]
            ids = texts(pipe.smembers(keys.BUGS))
            of_bugs = [key(id_) for id_ in ids for key in (keys.bug, keys.bug_reporters, keys.bug_arrivals)]
            try:
                return dump_keys(redis, names + of_bugs, within=pipe)
            except WatchError:
                continue


def restore(redis: Redis, path: Path) -> Tally:
    made_at = _check(redis, path)
    with leased(redis, "restore") as lease:
        if not lease:
            raise Refused("Another restore into this Redis is running. If it was cut off, try again in 20 seconds.")
        _make_room(redis)
        store, tally, lines = CaseStore(redis), Tally(), read_backup(path)
        heading = next(lines)
        pipe = redis.pipeline(transaction=False)
        for line in lines:
            _load(store, pipe, line, tally, heading)
            if len(pipe) > _CHUNK:
                pipe.execute()
        pipe.execute()
        # Customers were told the numbers that were given out after the backup.
        skip_numbers(redis, _TICKETS_A_DAY * max(math.ceil((time.time() - made_at) / _DAY), 1))
        note_restore(redis)
        redis.set(keys.FORMAT, FORMAT)
        redis.delete(keys.RESTORING, keys.STEPS_DONE)  # the backup may be from before a migration
    return tally


def _check(redis: Redis, path: Path) -> float:
    """Goes through the whole restore without writing. Returns when the backup was made."""
    lines, store, never_run = read_backup(path), CaseStore(redis), redis.pipeline()
    try:
        made_at = float((heading := next(lines))["at"])
        for line in lines:
            _load(store, never_run, line, Tally(), heading)
            never_run.reset()
    except (ValueError, LookupError, TypeError, AttributeError, DataError):
        raise damaged(path) from None
    return made_at


def _make_room(redis: Redis) -> None:
    if redis.exists(keys.RESTORING):  # what is there is half of an earlier restore
        for key in keys.stored(redis, *_CONTENTS):
            redis.delete(key)
        return
    require_format(redis)
    if next(keys.stored(redis, *_CONTENTS), None):
        raise Refused(
            "This store is not empty, so nothing was restored. Stop the daemon, and restore into a new TRIAGE_HOME, "
            "or set TRIAGE_REDIS_URL to an empty database."
        )
    redis.set(keys.RESTORING, 1)


def _load(store: CaseStore, pipe: Pipeline, line: Line, tally: Tally, heading: Line) -> None:
    if "case" in line:
        case = upgraded(line["case"]) if int(heading["format"]) == 1 else Case.model_validate(line["case"])
        _hand_to_a_person(case)
        tally.count(case)
        store.put_back(pipe, case, [from_json(raw) for raw in line["raw"]])
    elif not line["key"].startswith(keys.PREFIX) or line["type"] not in ("string", "hash", "set", "list", "zset"):
        raise ValueError(line["key"])
    else:
        load_key(pipe, line)


def _hand_to_a_person(case: Case) -> None:
    """Whatever was open may have been answered since, and a decision may have been carried out."""
    if case.status in CLOSED and not case.has_claim:
        case.stop_waiting()
        return
    case.hold(Hold.RESTORED)
    case.log(Happened.RESTORED, f"voids the decision by {case.decision.by}" if case.decision else "")
    mark_unconfirmed(case, "")
    if case.status in (Status.QUEUED, Status.DRAFTING):
        case.move(Move.REQUEUED)  # it gets its draft, and is parked
    elif case.status in (Status.PARKED, Status.SENDING):
        case.move(Move.REPARKED)
