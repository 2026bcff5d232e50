"""The tracker that needs no setting up. It only numbers tickets: their state and reporters are the ledger's."""

from collections.abc import Callable
from typing import cast

from redis import Redis

from backends.bugs.tracker import NewTicket, State, Ticket
from cases.storage import keys

_NUMBER_ONCE = """
    local ticket = redis.call('HGET', KEYS[1], ARGV[1])
    if ticket then return ticket end
    ticket = 'BUG-' .. redis.call('INCR', KEYS[2])
    redis.call('HSET', KEYS[1], ARGV[1], ticket)
    return ticket
"""


def skip_numbers(redis: Redis, count: int) -> None:
    redis.incrby(keys.TICKET_COUNT, count)


class BuiltInTracker:
    name = "built-in"
    creates_once = True

    def __init__(self, redis: Redis) -> None:
        self._redis, self._number_once = redis, redis.register_script(_NUMBER_ONCE)

    def create(self, new: NewTicket, last_check: Callable[[], None]) -> Ticket:
        last_check()
        return Ticket(cast(bytes, self._number_once([keys.TICKET_OF_MARKER, keys.TICKET_COUNT], [new.marker])).decode())

    def find(self, marker: str, since: float) -> Ticket | None:
        ticket = cast(bytes | None, self._redis.hget(keys.TICKET_OF_MARKER, marker))
        return Ticket(ticket.decode()) if ticket else None

    def read(self, ticket: str) -> Ticket | None:
        return None

    def changes(self, since: float) -> tuple[list[Ticket], float]:
        return [], since

    def close(self, ticket: str, state: State) -> None:
        pass

    def show_reporters(self, ticket: str, marker: str, reporters: int) -> None:
        pass

    def check(self) -> str:
        return "built in"
