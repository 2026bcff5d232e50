"""When an IMAP server asks to be left alone, the poller and all workers do so: each request prolongs the wait."""

from contextlib import suppress

from redis import Redis, RedisError

from cases.storage import keys
from mail.transport.imap_session import Throttled
from worker.setup.settings import Settings


def note_throttling(redis: Redis, settings: Settings, error: Throttled) -> None:
    if milliseconds := round(error.seconds * 1000):
        with suppress(RedisError):
            redis.set(_key(settings), 1, px=milliseconds)


def require_no_throttling(redis: Redis, settings: Settings) -> None:
    if (left := redis.pttl(_key(settings))) > 0:
        raise Throttled(f"The IMAP server has throttled us. Remaining backoff time: {left} milliseconds")


def _key(settings: Settings) -> str:
    return keys.of_mailbox(keys.mail_server("imap"), settings.mailbox_name)
