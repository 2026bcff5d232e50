"""Batches of cases to reprocess. Redis holds what is left to do, so any process can go on where another stopped."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, get_args

from pydantic import BaseModel, Field
from redis import Redis
from redis.client import Pipeline

from cases.errors import Refused
from cases.model import SYSTEM, new_id, now
from cases.storage import keys
from cases.storage.connection import texts

Kind = Literal["dry_run", "apply", "retry", "redraft"]  # the last two are the schedule's
Outcome = Literal["changed", "released", "unchanged", "skipped", "failed"]

KEPT_SECONDS = 7 * 86_400  # after a batch's last step

_PARTS = ("head", "todo", "results", "counts")
# Customers wait for a retry, and a person for a command. Nobody waits for the night's drafts.
_RANKS = {"retry": 0, "apply": 1, "dry_run": 1, "redraft": 2}
_RANK_STEP = 1e10


class Difference(BaseModel):
    before: str | list[str] | None
    after: str | list[str] | None


class Result(BaseModel):
    id: str  # the case's
    outcome: Outcome
    reason: str = ""
    changes: dict[str, Difference] = {}


class Batch(BaseModel):
    id: str = Field(default_factory=new_id)
    kind: Kind
    by: str = SYSTEM
    selection: str = ""  # the same for the same command
    started_at: datetime = Field(default_factory=now)
    total: int = 0
    cancelled: bool = False
    left: int = 0
    counts: dict[str, int] = {}  # by outcome

    @property
    def done(self) -> int:
        return sum(self.counts.values())

    @property
    def state(self) -> str:
        return "cancelled" if self.cancelled else "unfinished" if self.left else "finished"

    def line(self) -> str:
        words = {"changed": "would change"} if self.kind == "dry_run" else {}
        counts = [f"{self.counts[name]} {words.get(name, name)}" for name in get_args(Outcome) if name in self.counts]
        what = f"{self.kind.replace('_', ' ')} by {self.by}, {self.started_at.astimezone():%Y-%m-%d %H:%M %Z}"
        return f"Batch {self.id} ({what}): " + ", ".join([self.state, f"{self.done} of {self.total} done", *counts])

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude={"selection", "cancelled"}) | {"state": self.state}


def _members(redis: Redis, key: str, last: int = -1, *, desc: bool = False) -> list[str]:
    return texts(redis.zrange(key, 0, last, desc=desc))


class Batches:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def start(self, batch: Batch, case_ids: Sequence[str]) -> Batch:
        places = {case_id: place for place, case_id in enumerate(dict.fromkeys(case_ids))}
        batch = batch.model_copy(update={"total": len(places), "left": len(places)})
        seconds, microseconds = self._redis.time()
        started = seconds + microseconds / 1e6
        with self._redis.pipeline() as pipe:
            pipe.set(keys.batch(batch.id, "head"), batch.model_dump_json())
            pipe.zadd(keys.batch(batch.id, "todo"), places)
            pipe.zadd(keys.BATCHES, {batch.id: started})
            pipe.zadd(keys.OPEN_BATCHES, {batch.id: _RANKS[batch.kind] * _RANK_STEP + started})
            self._keep(pipe, batch.id)
            pipe.execute()
        return batch

    def get(self, batch_id: str) -> Batch:
        for batch in self._load([batch_id.strip().lower()]):
            return batch
        raise Refused(f"There is no batch {batch_id!r}. `triage status` lists them, and each is kept for a week.")

    def unfinished(self) -> list[Batch]:
        """In the order in which they are worked on."""
        return list(self._load(_members(self._redis, keys.OPEN_BATCHES)))

    def recent(self, limit: int) -> list[Batch]:
        """The newest first, and every unfinished one."""
        ids = _members(self._redis, keys.BATCHES, limit - 1, desc=True) + _members(self._redis, keys.OPEN_BATCHES)
        return list(self._load(dict.fromkeys(ids)))

    def next_cases(self, batch_id: str, limit: int) -> list[str]:
        return _members(self._redis, keys.batch(batch_id, "todo"), limit - 1)

    def owes(self, batch_id: str, case_id: str) -> bool:
        return self._redis.zscore(keys.batch(batch_id, "todo"), case_id) is not None

    def record(self, batch_id: str, result: Result) -> None:
        """A case's first result counts. One that comes after a cancellation or an erasure is dropped."""
        todo = keys.batch(batch_id, "todo")

        def attempt(pipe: Pipeline) -> None:
            if pipe.zscore(todo, result.id) is None:
                return
            is_last = pipe.zcard(todo) == 1
            pipe.multi()
            pipe.zrem(todo, result.id)
            pipe.hset(keys.batch(batch_id, "results"), result.id, result.model_dump_json())
            pipe.hincrby(keys.batch(batch_id, "counts"), result.outcome)
            if is_last:
                pipe.zrem(keys.OPEN_BATCHES, batch_id)
            self._keep(pipe, batch_id)

        self._redis.transaction(attempt, todo)

    def results(self, batch_id: str) -> list[Result]:
        stored = dict(self._redis.hscan_iter(keys.batch(batch_id, "results"), count=1000))
        return [Result.model_validate_json(stored[case_id]) for case_id in sorted(stored)]

    def cancel(self, batch_id: str) -> Batch:
        batch = self.get(batch_id)
        if not batch.left:
            raise Refused(f"Batch {batch.id} is already {batch.state}.")
        with self._redis.pipeline() as pipe:
            pipe.set(keys.batch(batch.id, "head"), batch.model_copy(update={"cancelled": True}).model_dump_json())
            pipe.delete(keys.batch(batch.id, "todo"))
            pipe.zrem(keys.OPEN_BATCHES, batch.id)
            self._keep(pipe, batch.id)
            pipe.execute()
        return self.get(batch.id)

    def forget(self, case_ids: Sequence[str]) -> None:
        for batch in self._load(_members(self._redis, keys.BATCHES)) if case_ids else []:
            # Struck off first, so that a step which is running cannot write its result afterwards.
            for case_id in case_ids if batch.left else []:
                self.record(batch.id, Result(id=case_id, outcome="skipped"))
            self._redis.hdel(keys.batch(batch.id, "results"), *case_ids)

    def _load(self, ids: Iterable[str]) -> Iterator[Batch]:
        for batch_id in ids:
            with self._redis.pipeline() as pipe:
                pipe.get(keys.batch(batch_id, "head"))
                pipe.zcard(keys.batch(batch_id, "todo"))
                pipe.hgetall(keys.batch(batch_id, "counts"))
                head, left, counts = pipe.execute()
            if head:
                progress = {"left": left, "counts": {name.decode(): int(count) for name, count in counts.items()}}
                yield Batch.model_validate_json(head).model_copy(update=progress)
            else:  # it has expired
                self._redis.zrem(keys.BATCHES, batch_id)
                self._redis.zrem(keys.OPEN_BATCHES, batch_id)

    @staticmethod
    def _keep(pipe: Pipeline, batch_id: str) -> None:
        for part in _PARTS:
            pipe.expire(keys.batch(batch_id, part), KEPT_SECONDS)


def recent_batches(redis: Redis, limit: int = 5) -> list[Batch]:
    return Batches(redis).recent(limit)


def forget_cases(redis: Redis, ids: Iterable[str]) -> None:
    """Drop whatever the batches hold of these cases. Their counts stay."""
    Batches(redis).forget(list(ids))
