"""Which status may follow which, and on what event. Nothing else assigns a status or a revision."""

from collections.abc import Collection
from enum import Enum, StrEnum, auto
from typing import NamedTuple, Protocol


class Status(StrEnum):
    QUEUED = "queued"  # stored, not yet classified
    DRAFTING = "drafting"  # classified; waits for the model
    PARKED = "parked"  # waits for a reviewer
    SENDING = "sending"
    SENT = "sent"
    UNCONFIRMED = "unconfirmed"  # handed to the mail server, which never said whether it took it
    REJECTED = "rejected"
    IGNORED = "ignored"  # automated mail
    HANDLED = "handled"  # a colleague answered from a mail client
    FAILED = "failed"


CLOSED = (Status.SENT, Status.REJECTED, Status.IGNORED, Status.HANDLED)
ANSWERED = (Status.SENT, Status.HANDLED)
IN_PROGRESS = (Status.QUEUED, Status.DRAFTING, Status.SENDING)
UNANSWERED = (*IN_PROGRESS, Status.PARKED, Status.FAILED)
# What has happened in the mailbox or at the mail server is never refused.
ANY = tuple(Status)
_IN_DOUBT, _RERUNNABLE = (Status.UNCONFIRMED,), (Status.PARKED, Status.FAILED)


class Effect(Enum):
    """The one rule: the revision rises by one on each move that outdates what a reviewer has read, and on no other."""

    NONE = auto()
    OUTDATES = auto()
    RESTARTS = auto()  # outdates it, voids the decision, and leaves the graph's run for a new one


class Row(NamedTuple):
    event: str
    sources: Collection[Status]
    target: Status | None  # None: it stays as it is
    effect: Effect = Effect.NONE


class Move(Enum):
    # The graph.
    NEEDS_MODEL = Row("needs the model", IN_PROGRESS, Status.DRAFTING)
    DRAFTED = Row("the draft changes", IN_PROGRESS, None, Effect.OUTDATES)
    CLEARED = Row("nothing holds it", IN_PROGRESS, Status.SENDING)
    HELD = Row("held", IN_PROGRESS, Status.PARKED)
    HANDED_BACK = Row("a decision cannot be carried out", IN_PROGRESS, Status.PARKED, Effect.OUTDATES)
    AUTOMATED = Row("automated mail", IN_PROGRESS, Status.IGNORED)
    BROKE = Row("an unexpected error", IN_PROGRESS, Status.FAILED, Effect.RESTARTS)
    # Reviewers.
    APPROVED = Row("approve or reply", UNANSWERED, Status.SENDING)
    SENT_BACK = Row("redraft or provide", UNANSWERED, Status.DRAFTING, Effect.OUTDATES)
    REJECTED = Row("reject", UNANSWERED, Status.REJECTED)
    RETRIED = Row("retry", (Status.IGNORED, Status.FAILED), Status.QUEUED, Effect.RESTARTS)
    RESENT = Row("resend", _IN_DOUBT, Status.SENDING, Effect.RESTARTS)
    SETTLED_LATE = Row("settled, and a newer mail waits", _IN_DOUBT, Status.QUEUED, Effect.RESTARTS)
    REOPENED = Row("reopen", CLOSED, Status.PARKED, Effect.RESTARTS)
    TAKEN_BACK = Row("undo", (Status.SENDING,), Status.PARKED, Effect.RESTARTS)
    # The mailbox and the mail server.
    FOLLOW_UP = Row("the customer writes", (*UNANSWERED, *CLOSED), Status.QUEUED, Effect.RESTARTS)
    FOLLOW_UP_IN_DOUBT = Row("the customer writes", _IN_DOUBT, None, Effect.OUTDATES)
    THANKED = Row("the customer only thanks us", ANSWERED, None)
    COLLEAGUE_ANSWERED = Row("a colleague answers", ANY, Status.HANDLED, Effect.RESTARTS)
    DELIVERED = Row("the reply is out", ANY, Status.SENT)
    KEPT_OPEN = Row("a reply that keeps it open is out", ANY, Status.PARKED, Effect.RESTARTS)
    OUTCOME_LOST = Row("the reply's fate is unknown", ANY, Status.UNCONFIRMED)
    BOUNCED = Row("the reply bounces", ANY, Status.PARKED, Effect.RESTARTS)
    # Reprocessing, a restore, or the erasure of someone whom the case names.
    RERUN = Row("reprocessed", _RERUNNABLE, Status.PARKED, Effect.RESTARTS)
    RELEASED = Row("reprocessed, and nothing holds it", _RERUNNABLE, Status.SENDING, Effect.RESTARTS)
    REQUEUED = Row("restored or redacted", IN_PROGRESS, Status.QUEUED, Effect.RESTARTS)
    REPARKED = Row("restored or redacted", (*IN_PROGRESS, Status.PARKED), Status.PARKED, Effect.RESTARTS)


class IllegalMove(Exception):
    """A fault in our code: the table has no such row."""


class Moving(Protocol):
    status: Status
    revision: int


def follow(case: Moving, row: Row) -> None:
    if case.status not in row.sources:
        raise IllegalMove(f"A case that is {case.status} cannot take this: {row.event}.")
    case.status = row.target or case.status
    case.revision += row.effect is not Effect.NONE


def diagram() -> str:
    """The table in Mermaid, as the docs show it."""
    groups: dict[Collection[Status], str] = {IN_PROGRESS: "in_progress", UNANSWERED: "unanswered", ANY: "any"}
    lines = [
        f"    {source} -->|{row.event}| {row.target or source}"
        for row in (move.value for move in Move)
        for source in ([groups[row.sources]] if row.sources in groups else row.sources)
    ]
    boxes = [f"    {name}([{'any status' if group is ANY else ', '.join(group)}])" for group, name in groups.items()]
    return "\n".join(["flowchart LR", *boxes, *lines])
