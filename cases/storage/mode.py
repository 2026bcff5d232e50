"""The mode that the workers were last started in, for a review page that has been running since before."""

from pydantic import BaseModel, Field
from redis import Redis

from cases.model import FIRST_MAILBOX, Mode, new_id
from cases.storage import keys


class Announced(BaseModel):
    mode: Mode
    start: str = Field(default_factory=new_id)


def announce_mode(redis: Redis, mode: Mode, mailbox: str = FIRST_MAILBOX) -> None:
    redis.set(keys.of_mailbox(keys.DAEMON_MODE, mailbox), Announced(mode=mode).model_dump_json())


def announced_mode(redis: Redis, mailbox: str = FIRST_MAILBOX) -> Announced | None:
    stored = redis.get(keys.of_mailbox(keys.DAEMON_MODE, mailbox))
    return Announced.model_validate_json(stored) if stored else None
