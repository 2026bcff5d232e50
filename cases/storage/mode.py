"""The mode that the workers were last started in, for a review page that has been running since before."""

from pydantic import BaseModel, Field
from redis import Redis

from cases.model import Mode, new_id
from cases.storage import keys


class Announced(BaseModel):
    mode: Mode
    start: str = Field(default_factory=new_id)


def announce_mode(redis: Redis, mode: Mode) -> None:
    redis.set(keys.DAEMON_MODE, Announced(mode=mode).model_dump_json())


def announced_mode(redis: Redis) -> Announced | None:
    stored = redis.get(keys.DAEMON_MODE)
    return Announced.model_validate_json(stored) if stored else None
