"""Deletes the checkpoints of finished runs, on either saver, and keeps a short list of their steps.

The official saver's own `list` and `delete_thread` take many round trips, and this runs for every mail.
"""

import json
from typing import Any, cast

from redis import Redis, ResponseError

from cases.storage import keys
from cases.storage.checkpoints import PLAIN, saver_name
from cases.storage.packing import pack, unpack

Step = tuple[str, int, str, list[str]]  # the checkpoint's id, its number, its time, and the nodes that come next

_MOST_KEYS = 10_000  # that RediSearch hands over at once
_BRANCH = "branch:to:"
_PATHS = ("$.checkpoint_id", "$.step", "$.checkpoint.ts", "$.checkpoint.channel_values")
_SENDS = "__pregel_tasks"


def steps_key(case_id: str) -> str:
    return keys.steps(case_id)


def kept_steps(redis: Redis, case_id: str) -> dict[int, list[Step]]:
    """By run."""
    stored = cast(dict[bytes, bytes], redis.hgetall(steps_key(case_id)))
    return {int(run): json.loads(unpack(steps)) for run, steps in stored.items()}


class Threads:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis
        self._in_saver = self._in_plain if saver_name(redis) == PLAIN else self._in_official

    def drop(self, case_id: str, last_run: int, *, keep_steps: bool) -> None:
        """The caller holds the case's lease. It is one transaction, so a crash leaves the work in the index."""
        # The runs up to the last that has kept steps are gone. An erasure looks at them all the same.
        gone = max(map(int, self._redis.hkeys(keys.steps(case_id))), default=0) if keep_steps else 0
        pipe = self._redis.pipeline()
        for run in range(max(min(gone + 1, last_run), 1), last_run + 1):
            thread_id = f"{case_id}-{run}"
            names, steps = self._in_saver(thread_id, keep_steps)
            if steps:
                pipe.hsetnx(steps_key(case_id), str(run), pack(json.dumps(sorted(steps)).encode()))
            pipe.delete(*names)
            pipe.zrem(keys.FINISHED_RUNS, thread_id)
        pipe.execute()

    def steps(self, thread_id: str) -> list[Step]:
        """Of a run that still has its checkpoints, oldest first."""
        return sorted(self._in_saver(thread_id, True)[1])

    def _in_plain(self, thread_id: str, with_steps: bool) -> tuple[list[str], list[Step]]:
        if not with_steps:
            return [keys.thread(thread_id)], []
        from cases.storage.saver import PlainRedisSaver  # slow to import

        steps = []
        for saved, metadata in PlainRedisSaver(self._redis).checkpoints(thread_id):
            sent = [send.node for send in saved["channel_values"].get(_SENDS, [])]
            steps.append((saved["id"], metadata["step"], saved["ts"], _next(saved["channel_values"], sent)))
        return [keys.thread(thread_id)], steps

    def _in_official(self, thread_id: str, with_steps: bool) -> tuple[list[str], list[Step]]:
        checkpoints, writes = (self._search(index, thread_id) for index in ("checkpoint", "checkpoint_write"))
        registries = ["write_keys_zset:" + key.partition(":")[2] for key in checkpoints]
        pipe = self._redis.pipeline(transaction=False)
        for key in checkpoints if with_steps else []:
            pipe.execute_command("JSON.GET", key, *_PATHS)  # type: ignore[no-untyped-call]
        steps = []
        for found in filter(None, pipe.execute()):
            document = found if isinstance(found, dict) else json.loads(found)
            ids, numbers, times, channels = (document[path] for path in _PATHS)
            if numbers and times:
                steps.append((ids[0], numbers[0], times[0], _next(channels[0], _nodes_in(channels[0].get(_SENDS)))))
        return [*checkpoints, *writes, *registries, f"checkpoint_latest:{thread_id}:__empty__"], steps

    def _search(self, index: str, thread_id: str) -> list[str]:
        query = "@thread_id:{" + thread_id.replace("-", r"\-") + "}"
        try:
            found: Any = self._redis.execute_command(  # type: ignore[no-untyped-call]
                "FT.SEARCH", index, query, "NOCONTENT", "LIMIT", 0, _MOST_KEYS
            )
        except ResponseError:
            if self._redis.execute_command("FT._LIST"):  # type: ignore[no-untyped-call]
                raise
            return []  # no worker has started yet
        names = [result[b"id"] for result in found[b"results"]] if isinstance(found, dict) else found[1:]
        return [key.decode() for key in names]


def _next(channels: dict[str, Any], sent_to: list[str]) -> list[str]:
    """The channel that starts a node has a value for just the one step before it."""
    triggers = [name for name in sorted(channels) if name.startswith(_BRANCH) or name == "__start__"]
    return sent_to + [name.removeprefix(_BRANCH) for name in triggers]


def _nodes_in(sends: Any) -> list[str]:
    if isinstance(sends, dict):
        return [sends["node"]] if "node" in sends else _nodes_in(list(sends.values()))
    return [node for send in sends for node in _nodes_in(send)] if isinstance(sends, list) else []
