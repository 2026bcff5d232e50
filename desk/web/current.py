"""What a request works with."""

from dataclasses import dataclass, field, fields
from typing import cast

from flask import current_app, g, request

from cases.model import FIRST_MAILBOX, Case, Mode
from cases.storage.health import known_mailboxes
from cases.storage.mode import Announced, announced_mode
from cases.storage.reviewers import Reviewers, Session
from cases.storage.store import CaseStore
from desk.actions import Reviewer
from desk.listing import LONGEST_FILTER, Filters
from worker.setup.settings import Settings


@dataclass(frozen=True)
class Desk:
    store: CaseStore
    settings: Settings
    accounts: Reviewers
    mode_at_start: Announced | None = None
    further_modes_at_start: dict[str, Announced | None] = field(default_factory=dict)


def desk() -> Desk:
    return cast(Desk, current_app.extensions["desk"])


def current_settings() -> Settings:
    """Our own, with the mode of any daemon that has started since we did."""
    settings, redis = desk().settings, desk().store.redis

    def mode(mailbox: str, at_start: Announced | None) -> Mode:
        announced = announced_mode(redis, mailbox)
        return announced.mode if announced and announced != at_start else settings.of_mailbox(mailbox).mode

    at_start = desk().further_modes_at_start
    further = {name: own | {"mode": mode(name, at_start.get(name))} for name, own in settings.mailboxes.items()}
    return settings.model_copy(update={"mode": mode(FIRST_MAILBOX, desk().mode_at_start), "mailboxes": further})


def mailboxes() -> list[str]:
    """Empty if there is only one, which then needs no name."""
    names = known_mailboxes(desk().store.redis, desk().settings.mailbox_names)
    return names if len(names) > 1 else []


def asked_mailbox() -> Settings:
    """The one that the address names, or else the first."""
    return current_settings().chosen(request.args.get("mailbox"))


def login() -> Session:
    return cast(Session, g.login)


def reviewer() -> Reviewer:
    return Reviewer(desk().store, current_settings(), login().name)


def asked_filters() -> Filters:
    """Those of the list that the reviewer is working through."""
    return Filters(**{part.name: request.args.get(part.name, "").strip()[:LONGEST_FILTER] for part in fields(Filters)})


def what_you_did(case: Case) -> str:
    mine = [event.kind for event in case.events if event.by == login().name]
    return f'You {mine[-1]}: "{case.mail.subject[:80]}" from {case.mail.sender}.' if mine else ""
