"""Labelled mail that the classifier learns from. It is kept in Redis, so that every worker learns the same."""

import hashlib
import json
import secrets
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from typing import cast

from redis import Redis
from redis.client import Pipeline

from cases.model import Intent, Urgency
from cases.storage import keys
from cases.storage.connection import texts

MAX_SUBJECT, MAX_BODY = 300, 4000  # characters; the classifier reads no further


def text_key(subject: str, body: str) -> str:
    """The same for texts that differ only in case and spacing."""
    words = f"{subject.strip()[:MAX_SUBJECT]} {body.strip()[:MAX_BODY]}".casefold().split()
    return hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:32]


@dataclass(frozen=True)
class Example:
    subject: str
    body: str
    intent: Intent
    urgency: Urgency | None = None
    sender: str = ""  # who wrote a corrected mail, so that their words can be erased

    @property
    def key(self) -> str:
        return text_key(self.subject, self.body)


class Examples:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def version(self) -> str:
        """Changes whenever the examples do. Empty until something is learned."""
        return (cast(bytes | None, self._redis.get(keys.EXAMPLES_VERSION)) or b"").decode()

    def all(self) -> list[Example]:
        """In an order that does not depend on when each was added."""
        stored = cast(dict[bytes, bytes], self._redis.hgetall(keys.EXAMPLES))
        return [Example(**json.loads(stored[key])) for key in sorted(stored)]

    def get(self, key: str) -> Example | None:
        stored = cast(bytes | None, self._redis.hget(keys.EXAMPLES, key))
        return Example(**json.loads(stored)) if stored else None

    def ids(self) -> list[str]:
        return texts(self._redis.hkeys(keys.EXAMPLES))

    def dates(self) -> dict[str, datetime]:
        """By key. Examples from a file have none, nor have the corrections of store format 1."""
        dated = cast(list[tuple[bytes, float]], self._redis.zrange(keys.EXAMPLE_DATES, 0, -1, withscores=True))
        return {key.decode(): datetime.fromtimestamp(at, UTC) for key, at in dated}

    def dated_before(self, moment: float) -> list[str]:
        return texts(self._redis.zrangebyscore(keys.EXAMPLE_DATES, "-inf", moment))

    def add(self, examples: Iterable[Example], at: datetime | None = None) -> int:
        """Store all or none, and return how many were new or changed. A later label of the same text wins.

        Those that get a date are subject to retention.
        """
        examples, pipe = list(examples), self._redis.pipeline()
        known = {example.key: example for example in self.all()}
        latest = dict(known)
        for example in examples:
            before = latest.get(example.key, example)
            latest[example.key] = replace(
                example,
                subject=example.subject.strip()[:MAX_SUBJECT],
                body=example.body.strip()[:MAX_BODY],
                urgency=example.urgency or before.urgency,
                sender=example.sender.lower() or before.sender,
            )
        changed = {key: json.dumps(asdict(example)) for key, example in latest.items() if example != known.get(key)}
        if at and examples:
            pipe.zadd(keys.EXAMPLE_DATES, {example.key: at.timestamp() for example in examples})
        if changed:
            pipe.hset(keys.EXAMPLES, mapping=changed)  # type: ignore[arg-type]
            pipe.set(keys.EXAMPLES_VERSION, secrets.token_hex(8))
        pipe.execute()
        return len(changed)

    def keep_model(self, version: str, fields: dict[str, bytes]) -> None:
        """Store what was trained on this version of the examples, unless they have changed since."""

        def attempt(pipe: Pipeline) -> None:
            if cast(bytes | None, pipe.get(keys.EXAMPLES_VERSION)) == version.encode():
                pipe.multi()
                pipe.hset(keys.EXAMPLES_MODEL, mapping={**fields, "version": version})  # type: ignore[dict-item]

        self._redis.transaction(attempt, keys.EXAMPLES_VERSION)

    def erase(self, sender: str, also: Callable[[Example], bool] = lambda _: False) -> int:
        """Forget one person's mail and the model trained on it. Returns how many examples went."""
        erased = [
            example.key for example in self.all() if (sender and example.sender == sender.lower()) or also(example)
        ]
        self.remove(erased)
        return len(erased)

    def remove(self, ids: Sequence[str]) -> None:
        """By their keys, with the model that was trained on them."""
        if ids:
            pipe = self._redis.pipeline()
            pipe.hdel(keys.EXAMPLES, *ids)
            pipe.zrem(keys.EXAMPLE_DATES, *ids)
            pipe.delete(keys.EXAMPLES_MODEL)
            pipe.set(keys.EXAMPLES_VERSION, secrets.token_hex(8))
            pipe.execute()
