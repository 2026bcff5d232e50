"""A case is one customer's conversation and all that was done about it. These classes are the stored format."""

import secrets
import time
from datetime import UTC, datetime
from enum import StrEnum
from typing import Literal

from pydantic import BaseModel, Field

from cases.holds import Hold

SYSTEM = "triage"

Intent = Literal["question", "bug", "billing", "feature", "complex"]
Urgency = Literal["low", "medium", "high", "critical"]
Action = Literal["approve", "reply", "redraft", "reject", "provide"]
Kind = Literal["human", "bounce", "auto_reply", "feedback_report", "bulk", "notice", "own", "spam"]
Mode = Literal["auto", "review", "shadow"]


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
IN_PROGRESS = (Status.QUEUED, Status.DRAFTING, Status.SENDING)
UNANSWERED = (*IN_PROGRESS, Status.PARKED, Status.FAILED)


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def new_id() -> str:
    return secrets.token_hex(5)


class Event(BaseModel):
    at: datetime = Field(default_factory=now)
    by: str
    kind: str
    detail: str = ""


class Mail(BaseModel):
    key: str  # the same for every delivery of this mail
    received_at: datetime = Field(default_factory=now)  # when we stored it
    arrived_at: datetime | None = None  # when the mail server got it

    # Where the original lies, so that it can be fetched again. A UID means nothing without its UIDVALIDITY.
    mailbox: str = ""  # its address
    folder: str = ""
    uidvalidity: int | None = None
    uid: int | None = None

    sender: str = ""
    sender_name: str = ""
    customer: str = ""  # the person behind it: the sender, unless a contact form relayed it
    reply_to: str = ""
    to: list[str] = []  # as its headers name them, ourselves included
    cc: list[str] = []
    copies: list[str] = []  # whom a reply to all also reaches
    subject: str = ""
    date: str = ""
    message_id: str = ""
    references: list[str] = []

    text: str = ""  # the sender's new text, without quoted history
    attachments: list[str] = []
    holds: dict[str, str] = {}  # what reading it gave reason for: name -> detail

    kind: Kind = "human"
    automated_because: str = ""  # empty for a person's mail
    undelivered: list[str] = []  # for a final bounce, the Message-ID of the mail that it returns
    bounce_detail: str = ""  # the failed recipient and the server's words
    fixed_ticket: str = ""  # set on the copy of a bug report that an "it is fixed" notice answers

    @property
    def came_at(self) -> datetime:
        return self.arrived_at or self.received_at


class Source(BaseModel):
    article: str
    title: str
    text: str
    url: str = ""


class Request(BaseModel):
    text: str
    intent: Intent | None = None
    article: str = ""
    ticket: str | None = None
    answered: bool = False  # by the draft


class Decision(BaseModel):
    id: str = Field(default_factory=new_id)
    action: Action
    by: str
    revision: int
    text: str = ""  # the exact reply to send, the note for a redraft, or a customer id
    to_all: bool = False


class Reply(BaseModel):
    """The durable claim to answer one mail, written before the mail server sees the reply."""

    answers: str  # the mail's key
    message_id: str
    to: list[str]
    text: str
    by: str
    at: datetime = Field(default_factory=now)
    state: Literal["claimed", "sent", "unconfirmed", "bounced"] = "claimed"
    references: list[str] = []  # the Message-IDs that a colleague's reply names
    unfiled: str = ""  # the reply as it was sent, until a copy is in the Sent folder


class Case(BaseModel):
    id: str = Field(default_factory=new_id)
    revision: int = 1
    status: Status = Status.QUEUED
    mails: list[Mail]
    replies: list[Reply] = []
    events: list[Event] = []

    intent: Intent | None = None
    urgency: Urgency | None = None
    corrected: bool = False  # a reviewer set the intent, so no later pass may change it
    topic: str = ""
    summary: str = ""
    holds: dict[str, str] = {}  # name -> detail
    sources: list[Source] = []
    ticket: str | None = None  # the first, where several requests have one
    requests: list[Request] = []  # empty unless the mail holds several
    customer_id: str = ""  # as a reviewer gave it
    customer: dict[str, str] | None = None  # their whole record, for reviewers
    draft: str = ""
    faults: dict[str, str] = {}  # name -> detail
    decision: Decision | None = None  # the one in force, until the case is parked again
    ignored_because: str = ""
    error: str = ""

    run: int = 1  # each pass through the graph from its start has its own checkpoint thread
    wake_at: float | None = Field(default_factory=time.time)  # when the fast queue owes it a step
    model_wait_since: float | None = None  # set while it stands in the model queue
    failing_since: float | None = None  # set while a service keeps failing it

    @property
    def mail(self) -> Mail:
        """The newest mail, which a reply answers."""
        return self.mails[-1]

    @property
    def unanswered(self) -> list[Mail]:
        """The mails since the last one that got an answer; the newest at least."""
        answered = {reply.answers for reply in self.replies if reply.state == "sent"}
        start = max((index + 1 for index, mail in enumerate(self.mails) if mail.key in answered), default=0)
        return self.mails[start:] or self.mails[-1:]

    @property
    def tickets(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.ticket, *(request.ticket for request in self.requests)])))

    @property
    def thread_id(self) -> str:
        return f"{self.id}-{self.run}"

    @property
    def needs_person(self) -> bool:
        waiting = self.status in (Status.PARKED, Status.UNCONFIRMED, Status.FAILED)
        return waiting or (self.status in (Status.QUEUED, Status.DRAFTING) and bool(self.holds))

    @property
    def finished(self) -> bool:
        """Closed, and owed nothing by a worker. Only a new run can open it again."""
        in_doubt = any(reply.state == "claimed" for reply in self.replies)
        return self.status in CLOSED and self.wake_at is None and not self.model_wait_since and not in_doubt

    @property
    def last_activity(self) -> datetime:
        return max([self.mail.received_at, *(event.at for event in self.events)])

    @property
    def rank(self) -> int:
        """0 is the most urgent. Mail that nobody has judged could be anything, so it ranks with `high`."""
        return {"critical": 0, "high": 1, None: 1, "medium": 2, "low": 3}[self.urgency]

    def log(self, kind: str, detail: str = "", by: str = SYSTEM) -> None:
        self.events.append(Event(by=by, kind=kind, detail=detail))

    def hold(self, hold: Hold, detail: str = "") -> None:
        self.holds[hold.value] = detail

    def wake(self) -> None:
        self.wake_at, self.model_wait_since, self.failing_since = time.time(), None, None

    def start_over(self) -> None:
        """Void the draft and any decision, and go through the graph again. The holds stay."""
        self.run += 1
        self.revision += 1
        self.status, self.draft, self.faults, self.decision, self.error = Status.QUEUED, "", {}, None, ""
        self.wake()

    def park_afresh(self, draft: str) -> None:
        """Wait for a reviewer, clear of any decision and any checkpoint."""
        faults = self.faults
        self.start_over()
        self.draft, self.faults = draft, faults
        self.rest(Status.PARKED)

    def note_delivery(self, reply: Reply) -> None:
        reply.state = "sent"
        if self.status is Status.UNCONFIRMED:
            self.holds.pop(Hold.SEND_UNCONFIRMED, None)
        if reply.answers == self.mail.key:
            self.rest(Status.SENT)
        elif self.status is Status.UNCONFIRMED:  # the customer has written since
            self.start_over()

    def rest(self, status: Status) -> None:
        """Enter a status in which no worker owes the case anything."""
        self.status = status
        self.wake_at = self.model_wait_since = self.failing_since = None
