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

_Fields = dict[tuple[Any, ...], bytes]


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
        pipe = self._redis.pipeline()
        for position, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, position)
            field = json.dumps(["write", namespace, get_checkpoint_id(config), task_id, index])
            # A task's first result stands; its errors, interrupts and resumes (negative indexes) are replaced.
            store = pipe.hset if index < 0 else pipe.hsetnx
            store(keys.thread(thread_id), field, self._dump([task_path, channel, value]))
        pipe.execute()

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
        fields: _Fields = {tuple(json.loads(field)): value for field, value in stored.items()}
        for key in sorted((key for key in fields if key[0] == "checkpoint"), key=lambda key: key[2], reverse=True):
            _, found_namespace, found_id = key
            if namespace in (None, found_namespace) and only_id in (None, found_id):
                checkpoint, metadata, parent_id = self._load(fields[key])
                yield CheckpointTuple(
                    config=_config(thread_id, found_namespace, found_id),
                    checkpoint=checkpoint,
                    metadata=metadata,
                    parent_config=_config(thread_id, found_namespace, parent_id) if parent_id else None,
                    pending_writes=self._writes(fields, found_namespace, found_id),
                )

    def _writes(self, fields: _Fields, namespace: str, checkpoint_id: str) -> builtins.list[tuple[str, str, Any]]:
        writes = {}
        for key, stored in fields.items():
            if key[:3] == ("write", namespace, checkpoint_id):
                task_path, channel, value = self._load(stored)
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
