"""The team's saved answers. They are kept in Redis, so that every worker sees a change at its next search."""

import secrets
from collections.abc import Callable, Collection
from datetime import datetime
from typing import Any, cast

from pydantic import BaseModel, Field
from redis import Redis
from redis.client import Pipeline

from cases.errors import Refused
from cases.model import FIRST_MAILBOX, SAVED, now
from cases.storage import keys
from cases.storage.connection import atomically

_ANSWERS, _SETTLED = keys.answers("saved"), keys.answers("settled")
_VERSION = "version"  # a field among the answers, so that a restore brings both at once


class SavedAnswer(BaseModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(4))
    title: str
    text: str
    questions: list[str] = []
    askers: dict[str, str] = {}  # of each question that came from a mail: its lesson's voter, for `forget`
    mailbox: str = FIRST_MAILBOX
    retired: bool = False
    revision: int = 1
    by: str = ""
    at: datetime = Field(default_factory=now)

    @property
    def name(self) -> str:
        """Among the articles' names."""
        return SAVED + self.id

    @property
    def row(self) -> dict[str, Any]:
        return {"name": self.name, **self.model_dump(mode="json", exclude={"askers"})}


class SavedAnswers:
    def __init__(self, redis: Redis, mailboxes: Collection[str] | None = None) -> None:
        """`mailboxes`: only theirs are listed."""
        self._redis, self._mailboxes = redis, mailboxes

    def version(self) -> bytes:
        """Empty until there has been an answer."""
        return cast(bytes | None, self._redis.hget(_ANSWERS, _VERSION)) or b""

    def listed(self, *, retired_too: bool = False) -> list[SavedAnswer]:
        stored = cast(dict[bytes, bytes], self._redis.hgetall(_ANSWERS))
        answers = [SavedAnswer.model_validate_json(row) for id_, row in stored.items() if id_.decode() != _VERSION]
        answers = [answer for answer in answers if self._mailboxes is None or answer.mailbox in self._mailboxes]
        return sorted((a for a in answers if retired_too or not a.retired), key=lambda a: (a.title.casefold(), a.id))

    def get(self, id_: str) -> SavedAnswer:
        return _read(self._redis, id_)

    def add(self, answer: SavedAnswer, settles: tuple[str, Collection[int]] | None = None) -> None:
        """`settles`: the id and the words of the proposal that it comes from."""

        def attempt(pipe: Pipeline) -> None:
            if settles and pipe.hexists(_SETTLED, settles[0]):
                raise Refused(f"Proposal {settles[0]} has just been approved or dismissed by someone else.")
            pipe.multi()
            _write(pipe, answer)
            if settles:
                SavedAnswers(pipe).settle(*settles)

        self._redis.transaction(attempt, _SETTLED)

    def update(self, id_: str, change: Callable[[SavedAnswer], None]) -> SavedAnswer:
        def attempt(pipe: Pipeline) -> SavedAnswer:
            change(answer := _read(pipe, id_))
            answer.revision += 1
            pipe.multi()
            _write(pipe, answer)
            return answer

        return atomically(self._redis, attempt, _ANSWERS)

    def settle(self, proposal: str, words: Collection[int]) -> None:
        """Only hashes of its words are kept: enough to know it again, however it is worded by then."""
        self._redis.hset(_SETTLED, proposal, " ".join(map(str, sorted(words))))

    def settled(self) -> list[frozenset[int]]:
        return [frozenset(map(int, words.split())) for words in cast(list[bytes], self._redis.hvals(_SETTLED))]


def _read(redis: Redis, name: str) -> SavedAnswer:
    id_ = name.strip().lower().removeprefix(SAVED)
    if id_ == _VERSION or not id_.isascii() or not (stored := cast(bytes | None, redis.hget(_ANSWERS, id_))):
        problem = f"No saved answer has the id {name[:40]}."
        raise Refused(f"{problem} `triage answers --all` lists them.").on_a_page(problem)
    return SavedAnswer.model_validate_json(stored)


def _write(pipe: Pipeline, answer: SavedAnswer) -> None:
    pipe.hset(_ANSWERS, mapping={answer.id: answer.model_dump_json(), _VERSION: secrets.token_hex(8)})
