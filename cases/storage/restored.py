"""After a restore, the store does not know which mail was answered since the backup."""

import time
from email.utils import parsedate_to_datetime

from redis import Redis

from cases.model import Mail
from cases.storage import keys

_CLOCK_SLACK = 600  # seconds by which the mail server's clock may be ahead of ours


def note_restore(redis: Redis) -> None:
    redis.set(keys.RESTORED_AT, time.time())


def may_predate_restore(redis: Redis, mail: Mail) -> bool:
    if not (stored := redis.get(keys.RESTORED_AT)):
        return False
    restored_at = float(stored)
    if mail.arrived_at and mail.arrived_at.timestamp() <= restored_at:
        return True
    if mail.came_at.timestamp() > restored_at + _CLOCK_SLACK:
        return False
    try:  # close to the line, the sender's clock must agree that it is new
        return parsedate_to_datetime(mail.date).timestamp() <= restored_at
    except (ValueError, OverflowError):
        return True
