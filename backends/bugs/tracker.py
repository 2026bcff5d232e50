"""What the ledger needs of a tracker. A failure is `Transient` if it may pass, and else `NeedsPerson`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from cases.errors import NeedsPerson, Transient

State = Literal["open", "fixed", "not_planned", "duplicate", "closed", "gone"]


class MaybeDone(Transient):
    """The tracker may have done what was asked. After any other failure it has not."""


class Missing(NeedsPerson):
    """The tracker has no such thing, or hides it from us."""


@dataclass(frozen=True)
class NewTicket:
    marker: str  # random, so no customer can know it before the ticket exists
    title: str
    description: str
    urgency: str
    case_id: str


@dataclass(frozen=True)
class Ticket:
    id: str
    state: State = "open"
    url: str = ""


class Tracker(Protocol):
    name: str  # tells one repository from another
    creates_once: bool  # whether a second `create` with one marker gives the first ticket again

    def create(self, new: NewTicket, last_check: Callable[[], None]) -> Ticket:
        """`last_check` is called after any waiting, and raises to call the request off."""

    def find(self, marker: str, since: float) -> Ticket | None: ...

    def read(self, ticket: str) -> Ticket | None:
        """None if the tracker keeps no state apart from the ledger's."""

    def changes(self, since: float) -> tuple[list[Ticket], float]:
        """At least the tickets that changed since then, and the `since` for the next call."""

    def close(self, ticket: str, state: State) -> None: ...

    def show_reporters(self, ticket: str, marker: str, reporters: int) -> None: ...

    def check(self) -> str:
        """Say what the tracker is, if it can be used. Changes nothing."""
