"""Which account each mailbox's cursors and cases belong to."""

from typing import cast

from pydantic import BaseModel
from redis import Redis

from cases.storage import keys


class Account(BaseModel):
    address: str
    user: str
    server: str  # host:port
    folder: str

    # These three are set by `triage mailboxes change`.
    id: str = ""  # a cursor with another one counts another account's UIDs
    doubt_until: float = 0  # mail that came here by then, while we read elsewhere, may have been answered
    leave_until: float = 0  # mail that came by then is left alone

    @property
    def login(self) -> str:
        return f"{self.user} at {self.server}/{self.folder}"

    def __str__(self) -> str:
        return f"{self.address} ({self.login})" if self.user else self.address


def load_account(redis: Redis, mailbox: str) -> Account | None:
    stored = redis.hget(keys.ACCOUNTS, mailbox)
    return Account.model_validate_json(stored) if stored else None


def load_accounts(redis: Redis) -> dict[str, Account]:
    stored = cast(dict[bytes, bytes], redis.hgetall(keys.ACCOUNTS))
    return {name.decode(): Account.model_validate_json(account) for name, account in stored.items()}


def save_account(redis: Redis, mailbox: str, account: Account) -> None:
    redis.hset(keys.ACCOUNTS, mailbox, account.model_dump_json())
