"""What nodes work with. It is passed on every invoke and never checkpointed, so it may hold secrets."""

from dataclasses import dataclass
from typing import Protocol

from backends.bugs import Bugs
from backends.customers import Customers
from backends.knowledge import KnowledgeBase
from backends.language_model import Model
from cases.errors import NeedsPerson
from cases.model import Case, Mode, Upload
from cases.records import Records
from judgement.answering.wording import Voice
from judgement.holds.rules import OwnRules
from judgement.intent import Classifier
from judgement.learned.autonomy import Autonomy
from mail.compose import Files
from mail.transport.outbox import Outbox


class Gate(Protocol):
    def admit(self, case: Case, *, automatic: bool) -> None:
        """Called before each send. Raises to postpone or park it, and may find that a colleague has answered."""

    def files(self, uploads: list[Upload]) -> Files:
        """With their bytes. Raises to park the reply if one is gone."""

    def last_call(self) -> None:
        """Called just before the claim, since reaching the mail server takes time. Raises to postpone the send."""

    def note_outcome(self, error: NeedsPerson | None) -> None:
        """Told whether the mail server took the reply."""


class OpenGate:
    """For dry runs."""

    def admit(self, case: Case, *, automatic: bool) -> None:
        return

    def files(self, uploads: list[Upload]) -> Files:
        return [(upload, b"") for upload in uploads]

    def last_call(self) -> None:
        return

    def note_outcome(self, error: NeedsPerson | None) -> None:
        return


@dataclass(frozen=True)
class Team:
    """Who is answering, and how."""

    address: str
    name: str
    mode: Mode


@dataclass(frozen=True)
class Policy:
    own_rules: OwnRules
    voice: Voice
    passages: int  # how many the model is shown
    consult_model: bool  # about mail that the classifier is unsure of
    rephrasings: int  # of a search that narrowly failed
    customer_fields: tuple[str, ...]  # those that a draft may use
    hold_tiers: tuple[str, ...]
    model_name: str = ""
    model_profile: str = "small"
    languages: tuple[str, ...] = ()  # besides English, those whose mail is not held for its language


@dataclass(frozen=True)
class Context:
    team: Team
    policy: Policy
    records: Records
    model: Model
    classifier: Classifier
    docs: KnowledgeBase
    bugs: Bugs
    customers: Customers | None
    outbox: Outbox
    gate: Gate
    autonomy: Autonomy
