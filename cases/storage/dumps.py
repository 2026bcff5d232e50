"""Redis keys as plain JSON, which any version of Redis can take back."""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable
from typing import Any

from redis import Redis
from redis.client import Pipeline

Dump = dict[str, Any]

_READS: dict[str, tuple[Any, ...]] = {
    "string": ("GET",),
    "hash": ("HGETALL",),
    "set": ("SMEMBERS",),
    "list": ("LRANGE", 0, -1),
    "ReJSON-RL": ("JSON.GET",),
}


def to_json(data: bytes) -> str | dict[str, str]:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return {"base64": b64encode(data).decode()}


def from_json(value: str | dict[str, str]) -> bytes:
    return value.encode() if isinstance(value, str) else b64decode(value["base64"])


def dump_keys(redis: Redis, keys: Iterable[str], within: Pipeline | None = None) -> list[Dump]:
    """All as they were at one moment. `within` is a transaction that watches something."""
    names, pipe = sorted(set(keys)), redis.pipeline(transaction=False)
    for key in names:
        pipe.type(key)
    kinds = {key: kind.decode() for key, kind in zip(names, pipe.execute(), strict=True) if kind != b"none"}
    pipe = redis.pipeline() if within is None else within
    pipe.multi()
    for key, kind in kinds.items():
        if kind == "zset":
            pipe.zrange(key, 0, -1, withscores=True)
        else:
            pipe.execute_command(_READS[kind][0], key, *_READS[kind][1:])  # type: ignore[no-untyped-call]
        pipe.pttl(key)
    answers = pipe.execute()
    return [
        {"key": key, "type": kind, "value": _plain(kind, value)} | ({"expires_in": ttl} if ttl > 0 else {})
        for (key, kind), value, ttl in zip(kinds.items(), answers[::2], answers[1::2], strict=True)
        if ttl != -2
    ]


def load_key(pipe: Pipeline, dump: Dump) -> None:
    key, value = dump["key"], dump["value"]
    match dump["type"]:
        case "string":
            pipe.set(key, from_json(value))
        case "hash":
            pipe.hset(key, mapping={from_json(field): from_json(item) for field, item in value})
        case "set":
            pipe.sadd(key, *map(from_json, value))
        case "list":
            pipe.rpush(key, *map(from_json, value))
        case "zset":
            pipe.zadd(key, {from_json(member): score for member, score in value})
        case _:
            pipe.execute_command("JSON.SET", key, "$", json.dumps(value))  # type: ignore[no-untyped-call]
    if "expires_in" in dump:
        pipe.pexpire(key, dump["expires_in"])


def _plain(kind: str, value: Any) -> Any:
    if value is None:
        return None
    match kind:
        case "string":
            return to_json(value)
        case "hash":
            return [[to_json(field), to_json(item)] for field, item in sorted(value.items())]
        case "set" | "list":
            return [to_json(member) for member in (sorted(value) if kind == "set" else value)]
        case "zset":
            return [[to_json(member), score] for member, score in value]
        case _:
            return value if isinstance(value, dict) else json.loads(value)
