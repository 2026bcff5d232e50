"""What a route is. Both the application and its OpenAPI document are made from these."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import get_annotations
from typing import Any, TypeVar

from flask import abort
from pydantic import BaseModel

from cases.model import Case
from cases.storage.store import CaseStore
from cases.storage.tokens import Token
from desk.connections import mailbox_named
from worker.setup.settings import Settings

PREFIX = "/api/v1"

View = TypeVar("View", bound=Callable[..., Any])


@dataclass(frozen=True)
class Call:
    store: CaseStore
    settings: Settings
    token: Token

    def case(self, case_id: str) -> Case:
        """By its whole id: a start that fits one case today may fit another tomorrow."""
        return self.store.peek(case_id) or abort(404, f"There is no case {case_id[:40]!r}. Give its whole id.")

    def mailbox(self, typed: str) -> str:
        return typed and mailbox_named(typed, self.settings, self.store.redis)


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    view: Callable[..., Any]  # takes a Call, the path's parts, and `query` or `body` as its annotations describe them
    answer: type[BaseModel] | None  # None for a file

    def model_of(self, part: str) -> type[BaseModel] | None:
        return get_annotations(self.view).get(part)


class Operations(list[Operation]):
    def add(self, method: str, path: str, answer: type[BaseModel] | None) -> Callable[[View], View]:
        def register(view: View) -> View:
            self.append(Operation(method, PREFIX + path, view, answer))
            return view

        return register
