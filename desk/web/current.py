"""What a request works with."""

from contextlib import suppress
from dataclasses import dataclass
from typing import cast

from flask import current_app, g, request

from cases.errors import Refused
from cases.storage.mode import Announced, announced_mode
from cases.storage.reviewers import Reviewers, Session
from cases.storage.store import CaseStore
from desk.actions import Reviewer
from worker.setup.settings import Settings


@dataclass(frozen=True)
class Desk:
    store: CaseStore
    settings: Settings
    accounts: Reviewers
    mode_at_start: Announced | None = None


def desk() -> Desk:
    return cast(Desk, current_app.extensions["desk"])


def current_settings() -> Settings:
    """Our own, with the mode of any daemon that has started since we did."""
    announced = announced_mode(desk().store.redis)
    if announced in (None, desk().mode_at_start):
        return desk().settings
    return desk().settings.model_copy(update={"mode": announced and announced.mode})


def login() -> Session:
    return cast(Session, g.login)


def reviewer() -> Reviewer:
    return Reviewer(desk().store, current_settings(), login().name)


def just_decided() -> str:
    """What became of the case that the reviewer has come from. The address names only the case, never the words."""
    with suppress(Refused):
        case = desk().store.get(request.args.get("after", ""))
        if mine := [event for event in case.events if event.by == login().name]:
            return f'You {mine[-1].kind}: "{case.mail.subject[:80]}" from {case.mail.sender}. It is now {case.status}.'
    return ""
