"""An expiring claim on one case. LangGraph does not lock a thread, so only the lease holder may run it."""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from redis import Redis, RedisError
from redis.exceptions import LockError

from cases.storage import keys

LEASE_SECONDS = 20.0
_GIVE_BACK_TRIES = 60
# Once a successor holds the lease, the count is the successor's to clear.
_GIVE_BACK = """
    local holder = redis.call('GET', KEYS[1])
    if not holder or holder == ARGV[1] then
        redis.call('HDEL', KEYS[2], ARGV[2])
        redis.call('DEL', KEYS[1])
    end
"""


@dataclass(frozen=True)
class Lease:
    key: str
    token: bytes
    crashes: int  # how many holders in a row died without giving it back


def lease_key(case_id: str) -> str:
    return keys.lease(case_id)


@contextmanager
def leased(redis: Redis, case_id: str, seconds: float = LEASE_SECONDS) -> Iterator[Lease | None]:
    """Yield the lease, renewed in the background, or None if another worker has it."""
    key, token = lease_key(case_id), secrets.token_hex(16)
    lock = redis.lock(key, timeout=seconds, thread_local=False)
    if not lock.acquire(blocking=False, token=token):
        yield None
        return
    released = threading.Event()

    def renew() -> None:
        while not released.wait(seconds / 4):
            try:
                lock.reacquire()
            except LockError:
                return
            except RedisError:
                continue

    def give_back() -> bool:
        try:
            redis.eval(_GIVE_BACK, 2, key, keys.UNFINISHED_ATTEMPTS, token, case_id)
        except RedisError:
            return False
        return True

    def keep_giving_back() -> None:
        """Otherwise an outage of Redis would count as this case's crash, and stall it for the rest of the term."""
        for _ in range(_GIVE_BACK_TRIES):
            time.sleep(1)
            if give_back():
                return

    # Counted before the work starts: a mail that kills its worker gets no chance to say so afterwards.
    attempts = redis.hincrby(keys.UNFINISHED_ATTEMPTS, case_id)
    threading.Thread(target=renew, daemon=True).start()
    try:
        yield Lease(key, token.encode(), crashes=attempts - 1)
    finally:
        released.set()
        if not give_back():
            threading.Thread(target=keep_giving_back, daemon=True).start()
