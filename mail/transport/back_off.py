"""What all workers know of one login at one SMTP server, so that its trouble costs one try and not one a reply."""

import secrets
import time
from hashlib import sha256

from redis import Redis

from cases.errors import Postponed, TimedOut
from cases.holds import Hold
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.limits import Limit, take_place
from mail.transport.server import MailServer

LOGINS_A_MINUTE = 20  # Gmail shuts an account out after some 80 quick ones
AFTER_SILENCE = (3.0, 30.0)  # the first wait in seconds, and the longest that doubling leads to
AFTER_DEFERRED_LOGIN = (30.0, 300.0)
_REMEMBERED_SECONDS = 900


class BackOff:
    def __init__(self, redis: Redis, server: MailServer) -> None:
        self._redis = redis
        self._name = sha256(f"{server.user}@{server}".encode()).hexdigest()[:16]
        self._waiting, self._trouble = keys.mail_server(self._name), keys.mail_server(f"{self._name}:trouble")
        self._knew_of_trouble = False

    def require_turn(self, try_seconds: float) -> None:
        """Once a wait is over, one worker tries the server, and the others wait for what it finds."""
        reasons = texts(self._redis.lrange(self._trouble, -1, -1))
        self._knew_of_trouble = bool(reasons)
        if reasons and not self._redis.set(self._waiting, "", nx=True, px=int(try_seconds * 1000)):
            # A failure, not a postponement: a reply that has waited too long must reach a person, with the reason.
            error = TimedOut(Hold.SEND_FAILED, reasons[0])
            error.worth_a_try_in = self._redis.pttl(self._waiting) / 1000
            raise error

    def pace_login(self) -> None:
        limit = Limit(f"login:smtp:{self._name}", 60, LOGINS_A_MINUTE)
        if full := take_place(self._redis, secrets.token_hex(8), [limit]):
            raise Postponed(time.time() + full[1])

    def begin(self, reason: str, waits: tuple[float, float]) -> None:
        if waits == AFTER_SILENCE and not self._knew_of_trouble and self._redis.exists(self._waiting):
            return  # another worker has met the same silence, which is no reason to wait twice as long
        pipe = self._redis.pipeline()
        pipe.rpush(self._trouble, reason)
        pipe.ltrim(self._trouble, -10, -1)
        pipe.expire(self._trouble, _REMEMBERED_SECONDS)
        in_a_row, (first, longest) = pipe.execute()[0], waits
        self._redis.set(self._waiting, "", px=int(min(first * 2 ** (in_a_row - 1), longest) * 1000))

    def end(self) -> None:
        self._redis.delete(self._waiting, self._trouble)
