"""The one way to connect to Redis, and two things that every store on it needs."""

import weakref
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from redis import ConnectionPool, ReadOnlyError, Redis, ResponseError
from redis.backoff import NoBackoff
from redis.client import Pipeline
from redis.retry import Retry

TIMEOUT_SECONDS = 10

Result = TypeVar("Result")


def connect(url: str) -> Redis:
    # A command that timed out may have run, so the client must not repeat it: the sweep picks the work up instead.
    redis = Redis.from_url(
        url, socket_timeout=TIMEOUT_SECONDS, socket_connect_timeout=TIMEOUT_SECONDS, retry=Retry(NoBackoff(), 0)
    )
    pool = redis.connection_pool
    pool.connection_class = following_failover(pool.connection_class, weakref.proxy(pool))
    return redis


def following_failover(kind: Any, pool: ConnectionPool | None = None) -> Any:
    """A failover moves the server's name, and leaves open connections with the demoted one, which refuses writes."""

    class Following(kind):  # type: ignore[misc]
        def read_response(self, *arguments: Any, **options: Any) -> Any:
            try:
                return super().read_response(*arguments, **options)
            except ResponseError as error:
                # Before 7.0 a script wraps the refusal in an error of its own.
                if isinstance(error, ReadOnlyError) or "-READONLY " in str(error):
                    self.mark_for_reconnect()  # not closed yet, since a pipeline has more answers to read
                    if pool:
                        pool.disconnect(inuse_connections=False)
                raise

    return Following


def texts(values: object) -> list[str]:
    return [value.decode() for value in cast(Iterable[bytes], values)]


def atomically(redis: Redis, attempt: Callable[[Pipeline], Result], *watched: str) -> Result:
    """Run `attempt` again until no watched key changes under it."""
    return cast(Result, redis.transaction(attempt, *watched, value_from_callable=True))  # type: ignore[arg-type]
