"""Who may use the API. Redis holds only a hash of each token: a fast one, since a token cannot be guessed."""

import hashlib
import hmac
import re
import secrets
from datetime import datetime
from typing import cast

from pydantic import BaseModel, Field
from redis import Redis

from cases.errors import Refused, SettingsError
from cases.model import now
from cases.storage import keys


class Token(BaseModel):
    name: str
    read_only: bool
    created_at: datetime = Field(default_factory=now)
    digest: str

    @property
    def actor(self) -> str:
        """Its name in the audit trail. No login has a colon."""
        return f"token:{self.name}"


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


class Tokens:
    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    def all(self) -> list[Token]:
        stored = cast(list[bytes], self._redis.hvals(keys.API_TOKENS))
        return sorted(map(Token.model_validate_json, stored), key=lambda token: token.name)

    def add(self, name: str, *, read_only: bool = False) -> tuple[Token, str]:
        """With the secret, which cannot be had again."""
        if not re.fullmatch(r"\w[\w.@+ -]{0,63}", name := name.strip().lower()):
            raise SettingsError("A token's name has up to 64 letters, digits, spaces and .@+-, such as crm.")
        secret = f"triage_{secrets.token_urlsafe(32)}"
        token = Token(name=name, read_only=read_only, digest=_digest(secret))
        if not self._redis.hsetnx(keys.API_TOKENS, name, token.model_dump_json()):
            raise Refused(f"There is a token called {name} already. Revoke it first, or choose another name.")
        return token, secret

    def revoke(self, name: str) -> None:
        if not self._redis.hdel(keys.API_TOKENS, name.strip().lower().encode(errors="replace")):
            raise Refused(f"There is no token called {name!r}. `triage tokens` lists them.")

    def find(self, secret: str) -> Token | None:
        digest = _digest(secret)
        return next((token for token in self.all() if hmac.compare_digest(token.digest, digest)), None)
