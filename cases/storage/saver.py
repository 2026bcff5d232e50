"""A LangGraph checkpointer on plain Redis commands, for servers without RedisJSON and RediSearch."""

import asyncio
import builtins
import json
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import islice
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
    writes_sort_key,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from redis import Redis

from cases.storage import keys

# One command for all of a task's writes. Its first result stands; errors, interrupts and resumes are replaced.
_PUT_WRITES = """
    for at = 1, #ARGV, 3 do redis.call(ARGV[at], KEYS[1], ARGV[at + 1], ARGV[at + 2]) end
"""


def _config(thread_id: str, namespace: str, checkpoint_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id, "checkpoint_ns": namespace, "checkpoint_id": checkpoint_id}}


def _thread(config: RunnableConfig) -> tuple[str, str]:
    return str(config["configurable"]["thread_id"]), config["configurable"].get("checkpoint_ns", "")


class PlainRedisSaver(BaseCheckpointSaver[int]):
    """One hash a thread, read whole: threads here are a dozen steps long.

    Fields are JSON lists: ["checkpoint", namespace, id] and ["write", namespace, id, task, index].
    """

    def __init__(self, redis: Redis) -> None:
        # No allowed modules: loading a checkpoint must never import a type that the stored bytes name.
        super().__init__(serde=JsonPlusSerializer(allowed_msgpack_modules=None))
        self._redis = redis

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        thread_id, namespace = _thread(config)
        record = [checkpoint, get_checkpoint_metadata(config, metadata), get_checkpoint_id(config)]
        field = json.dumps(["checkpoint", namespace, checkpoint["id"]])
        self._redis.hset(keys.thread(thread_id), field, self._dump(record))
        return _config(thread_id, namespace, checkpoint["id"])

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        thread_id, namespace = _thread(config)
        arguments: builtins.list[str | bytes] = []
        for position, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, position)
            field = json.dumps(["write", namespace, get_checkpoint_id(config), task_id, index])
            arguments += ["HSET" if index < 0 else "HSETNX", field, self._dump([task_path, channel, value])]
        self._redis.eval(_PUT_WRITES, 1, keys.thread(thread_id), *arguments)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        thread_id, namespace = _thread(config)
        return next(self._newest_first(thread_id, namespace, get_checkpoint_id(config)), None)

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        wanted = config["configurable"] if config else {}
        if config:
            thread_ids = [str(wanted["thread_id"])]
        else:
            thread_ids = sorted(
                {key.decode().removeprefix(keys.thread("")) for key in self._redis.scan_iter(keys.thread("*"))}
            )
        before_id = get_checkpoint_id(before) if before else None
        matches = (
            saved
            for thread_id in thread_ids
            for saved in self._newest_first(thread_id, wanted.get("checkpoint_ns"), wanted.get("checkpoint_id"))
            if (before_id is None or saved.checkpoint["id"] < before_id)
            and all(saved.metadata.get(key) == value for key, value in (filter or {}).items())
        )
        return islice(matches, limit)

    def delete_thread(self, thread_id: str) -> None:
        self._redis.delete(keys.thread(thread_id))

    def checkpoints(self, thread_id: str) -> builtins.list[tuple[Checkpoint, CheckpointMetadata]]:
        """In no order, and without their writes."""
        stored = cast(dict[bytes, bytes], self._redis.hgetall(keys.thread(thread_id)))
        return [tuple(self._load(value)[:2]) for field, value in stored.items() if field.startswith(b'["checkpoint"')]

    def _newest_first(self, thread_id: str, namespace: str | None, only_id: str | None) -> Iterator[CheckpointTuple]:
        stored = cast(dict[bytes, bytes], self._redis.hgetall(keys.thread(thread_id)))
        checkpoints: builtins.list[Any] = [
            [*json.loads(field), field] for field in stored if field.startswith(b'["checkpoint"')
        ]
        for _, found_namespace, found_id, field in sorted(checkpoints, key=lambda key: key[2], reverse=True):
            if namespace in (None, found_namespace) and only_id in (None, found_id):
                checkpoint, metadata, parent_id = self._load(stored[field])
                yield CheckpointTuple(
                    config=_config(thread_id, found_namespace, found_id),
                    checkpoint=checkpoint,
                    metadata=metadata,
                    parent_config=_config(thread_id, found_namespace, parent_id) if parent_id else None,
                    pending_writes=self._writes(stored, found_namespace, found_id),
                )

    def _writes(
        self, fields: dict[bytes, bytes], namespace: str, checkpoint_id: str
    ) -> builtins.list[tuple[str, str, Any]]:
        writes, start = {}, json.dumps(["write", namespace, checkpoint_id])[:-1].encode()
        for field, stored in fields.items():
            if field.startswith(start):
                key, (task_path, channel, value) = json.loads(field), self._load(stored)
                writes[writes_sort_key(task_path, key[3], key[4])] = (key[3], channel, value)
        return [writes[order] for order in sorted(writes)]

    def _dump(self, value: Any) -> bytes:
        kind, data = self.serde.dumps_typed(value)
        return kind.encode() + b":" + data

    def _load(self, stored: bytes) -> Any:
        kind, _, data = stored.partition(b":")
        return self.serde.loads_typed((kind.decode(), data))

    async def aput(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        return await asyncio.to_thread(self.put, config, checkpoint, metadata, new_versions)

    async def aput_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        await asyncio.to_thread(self.put_writes, config, writes, task_id, task_path)

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        return await asyncio.to_thread(self.get_tuple, config)

    async def alist(self, config: RunnableConfig | None, **criteria: Any) -> AsyncIterator[CheckpointTuple]:
        for saved in await asyncio.to_thread(lambda: [*self.list(config, **criteria)]):
            yield saved

    async def adelete_thread(self, thread_id: str) -> None:
        await asyncio.to_thread(self.delete_thread, thread_id)
