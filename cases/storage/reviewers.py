"""Who may log in to the review page, and their sessions. Redis holds only hashes of passwords and of session tokens."""

import hashlib
import hmac
import re
import secrets
from typing import cast

from pydantic import BaseModel
from redis import Redis
from werkzeug.security import check_password_hash, generate_password_hash

from cases.errors import Refused, SettingsError
from cases.model import SYSTEM
from cases.storage import keys
from cases.storage.connection import texts
from cases.storage.limits import Limit, give_place_back, take_place

MIN_PASSWORD = 10
SESSION_SECONDS = 12 * 3600
_ATTEMPT_SECONDS = 900


class Throttled(Refused):
    """Too many wrong passwords."""


class Session(BaseModel):
    name: str
    password_stamp: str  # so that a new password, or a removal, ends it
    csrf_token: str


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _session_key(token: str) -> str:
    return keys.session(_digest(token))


class Reviewers:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def names(self) -> list[str]:
        return sorted(texts(self._redis.hkeys(keys.REVIEWERS)))

    def add(self, name: str, password: str, *, replace: bool = False) -> str:
        name = name.strip().lower()
        if not re.fullmatch(r"\w[\w.@+ -]{0,63}", name) or name == SYSTEM:
            raise SettingsError(f"A name has up to 64 letters, digits, spaces and .@+-, and is not {SYSTEM!r}.")
        if len(password) < MIN_PASSWORD:
            raise SettingsError(f"The password must have at least {MIN_PASSWORD} characters.")
        store = self._redis.hset if replace else self._redis.hsetnx
        if not store(keys.REVIEWERS, name, generate_password_hash(password)) and not replace:
            raise Refused(f"{name} is a reviewer already. Add --replace to set a new password.")
        return name

    def remove(self, name: str) -> None:
        if not self._redis.hdel(keys.REVIEWERS, name.strip().lower()):
            raise Refused(f"There is no reviewer {name!r}. `triage reviewers` lists them.")

    def log_in(self, name: str, password: str, client: str, browser: str = "") -> str:
        """The new session's token. An attempt counts before it is checked, so parallel guesses count too.

        One reviewer's sessions in one `browser` share a CSRF token, so logging in again spoils no open tab.
        """
        name, attempt = name.strip().lower()[:100], secrets.token_hex(8)
        # A stranger's guesses use up a name's tries at their own address long before they can lock its owner out.
        stored = self._password_hash(name)  # guesses at an old password do not count against a new one
        counted = {f"{name} {stored} {client}": 5, f"from {client}": 30, f"as {name} {stored}": 50}
        limits = [Limit(f"login:{_digest(key)}", _ATTEMPT_SECONDS, most) for key, most in counted.items()]
        if full := take_place(self._redis, attempt, limits):
            raise Throttled(f"Too many wrong passwords. Try again in {full[1] // 60 + 1} min.")
        if not stored:
            generate_password_hash(password)  # takes as long as a check, so the time gives no name away
        if not stored or not check_password_hash(stored, password):
            raise Refused("The name or the password is wrong.")
        give_place_back(self._redis, attempt, limits)
        token = secrets.token_urlsafe(32)
        csrf_token = hmac.new(stored.encode(), (browser or token).encode(errors="replace"), "sha256").hexdigest()
        session = Session(name=name, password_stamp=_digest(stored), csrf_token=csrf_token)
        self._redis.set(_session_key(token), session.model_dump_json(), ex=SESSION_SECONDS)
        return token

    def session(self, token: str) -> Session | None:
        stored = cast(bytes | None, self._redis.get(_session_key(token))) if token else None
        session = Session.model_validate_json(stored) if stored else None
        return session if session and session.password_stamp == _digest(self._password_hash(session.name)) else None

    def log_out(self, token: str) -> None:
        self._redis.delete(_session_key(token))

    def _password_hash(self, name: str) -> str:
        return (cast(bytes | None, self._redis.hget(keys.REVIEWERS, name.encode(errors="replace"))) or b"").decode()
