"""The one way to connect to Redis, and two things that every store on it needs."""

from collections.abc import Callable, Iterable
from typing import TypeVar, cast

from redis import Redis
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

TIMEOUT_SECONDS = 10

Result = TypeVar("Result")


def connect(url: str) -> Redis:
    # A command that timed out may have run, so the client must not repeat it: the sweep picks the work up instead.
    return Redis.from_url(
        url, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS, retry=Retry(NoBackoff(), 0)
    )


def texts(values: object) -> list[str]:
    return [value.decode() for value in cast(Iterable[bytes], values)]


def atomically(redis: Redis, attempt: Callable[[Pipeline], Result], *watched: str) -> Result:
    """Run `attempt` again until no watched key changes under it."""
    return cast(Result, redis.transaction(attempt, *watched, value_from_callable=True))  # type: ignore[arg-type]
