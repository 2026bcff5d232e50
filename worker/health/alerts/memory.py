"""What one channel has been told. It is noted after the delivery, so an alert may come twice but is never lost."""

from typing import cast

from pydantic import BaseModel
from redis import Redis

from cases.model import FIRST_MAILBOX
from cases.storage import keys


class Told(BaseModel):
    at_once: dict[str, str] = {}  # case -> the state that it was announced in
    in_digest: dict[str, int] = {}  # case -> how many mails it had
    reminded: dict[str, float] = {}  # case -> when
    digest_at: float = 0
    reminder_at: float = 0
    down: list[str] = []
    changes: int | None = None  # how many of the promotions and withdrawals
    further_changes: dict[str, int] = {}  # the same for each further mailbox

    def changes_of(self, mailbox: str) -> int | None:
        return self.changes if mailbox == FIRST_MAILBOX else self.further_changes.get(mailbox)

    def note_changes(self, mailbox: str, count: int) -> None:
        if mailbox == FIRST_MAILBOX:
            self.changes = count
        else:
            self.further_changes[mailbox] = count

    def keep_only(self, case_ids: set[str]) -> None:
        for told in (self.at_once, self.in_digest, self.reminded):
            for case_id in told.keys() - case_ids:
                del told[case_id]


def load_told(redis: Redis, channel_id: str) -> Told:
    stored = cast(bytes | None, redis.get(keys.alerts(channel_id)))
    return Told.model_validate_json(stored) if stored else Told()


def save_told(redis: Redis, channel_id: str, told: Told) -> None:
    redis.set(keys.alerts(channel_id), told.model_dump_json())


def forget_told(redis: Redis, case_ids: set[str]) -> None:
    """Also for a channel that is no longer set up, which nothing else would tidy."""
    for key in redis.scan_iter(keys.alerts("*"), count=2000):
        told = load_told(redis, channel_id := key.decode().removeprefix(keys.alerts("")))
        told.keep_only({*told.at_once, *told.in_digest, *told.reminded} - case_ids)
        save_told(redis, channel_id, told)
