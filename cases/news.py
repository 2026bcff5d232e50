"""What other systems are told of a change to a case. It holds nothing that a customer wrote, and names nobody."""

import secrets
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from pydantic import BaseModel, Field

from cases.events import Happened
from cases.model import SYSTEM, Case, Status, now

_ANNOUNCED = (Status.PARKED, Status.FAILED, Status.UNCONFIRMED)


class News(BaseModel):
    id: str = Field(default_factory=lambda: f"evt_{secrets.token_hex(12)}")
    type: str
    timestamp: datetime = Field(default_factory=now)
    data: dict[str, Any] = {}


def news_of(case: Case, before: Case | None) -> Iterator[News]:
    for event in case.events[len(before.events) :] if before else []:
        if event.kind in (Happened.SENT, Happened.CONFIRM):
            for reply in (reply for reply in case.replies if reply.message_id == event.message_id):
                sent = {"message_id": reply.message_id, "automatic": reply.by == SYSTEM, "kept_open": not reply.final}
                yield News(type="case.sent", data=_facts(case) | sent)
    if case.status in _ANNOUNCED and not (before and _waits_as_before(case, before)):
        yield News(type=f"case.{case.status}", data=_facts(case))


def _waits_as_before(case: Case, before: Case) -> bool:
    """A note, a snooze or a rerun that finds the same is no news. A new reason or a new draft is."""
    return case.status is before.status and case.holds.keys() <= before.holds.keys() and case.draft == before.draft


def _facts(case: Case) -> dict[str, Any]:
    return {
        "id": case.id,
        "revision": case.revision,
        "status": case.status.value,
        "mailbox": case.mailbox,
        "intent": case.intent,
        "urgency": case.urgency,
        "holds": list(case.holds),
        "ticket": case.ticket,
        "mail_count": len(case.mails),
    }
