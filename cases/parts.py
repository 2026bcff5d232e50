"""What a case is made of: its mails, drafts, decisions, replies and events. These classes are the stored format."""

import secrets
import time
from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

from cases.events import Happened

SYSTEM = "triage"
FIRST_MAILBOX = "main"  # the name of the one that the top-level settings describe
SAVED = "answer:"  # before its id, a saved answer's name among the articles
# A paused reply sleeps until it is woken, so that thousands of them cost the workers nothing.
UNTIL_RESUMED = 1e10
LONGEST_UNDO = 60  # seconds
UNTIL_THEY_WRITE = 1e10  # of a snooze

Intent = Literal["question", "bug", "billing", "feature", "complex"]
Urgency = Literal["low", "medium", "high", "critical"]
Action = Literal["approve", "reply", "redraft", "reject", "provide", "file"]
SENDING_BACK = ("redraft", "provide", "file")  # the actions after which the case returns with a new draft
Kind = Literal["human", "bounce", "auto_reply", "feedback_report", "bulk", "notice", "own", "spam"]
Mode = Literal["auto", "earned", "review", "shadow"]
Verdict = Literal["approved", "edited", "rejected"]
Writer = Literal["model", "article", "fixed_text", "person", "earlier_reply", "unknown"]
Outcome = Literal["open", "sent", "edited", "rejected", "redrafted", "voided", "answered_otherwise", "set_aside"]


def now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def new_id() -> str:
    return secrets.token_hex(5)


def _optional() -> Any:
    return Field(None, exclude_if=lambda value: value is None)


class Event(BaseModel):
    at: datetime = Field(default_factory=now)
    by: str
    kind: Happened | str = Field(union_mode="left_to_right")  # text only if another program wrote it
    detail: str = ""  # for people: code reads the fields below

    revision: int | None = _optional()  # that a decision names, or that a draft brings
    draft: int | None = _optional()  # its place in the case's drafts
    verdict: Verdict | None = _optional()  # a reviewer's first, on a draft of ours
    intent: Intent | None = _optional()
    urgency: Urgency | None = _optional()
    ticket: str | None = _optional()
    article: str | None = _optional()  # that a reviewer chose
    hold: str | None = _optional()
    message_id: str | None = _optional()  # of a reply


class Mail(BaseModel):
    key: str  # the same for every delivery of this mail
    received_at: datetime = Field(default_factory=now)  # when we stored it
    arrived_at: datetime | None = None  # when the mail server got it

    # Where the original lies, so that it can be fetched again. A UID means nothing without its UIDVALIDITY.
    mailbox: str = ""  # its address
    mailbox_name: str = FIRST_MAILBOX
    answered_from: str = ""  # the name of the mailbox that is to answer it, if it may have reached several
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
    topic: str = ""  # its subject in lower case, without "Re:" and a gateway's tag
    replying: bool = False  # its subject or its thread headers say that it answers some mail
    authentic: bool = False  # a mail server that the settings name vouches for its From
    forwarded_by: str = ""  # the colleague who passed it on. Its sender is then the person who first wrote
    note: str = ""  # what that colleague wrote above it: for the reviewer, and never answered

    text: str = ""  # the sender's new text, without quoted history
    attachments: list[str] = []
    holds: dict[str, str] = {}  # what reading it gave reason for: name -> detail

    kind: Kind = "human"
    automated_because: str = ""  # empty for a person's mail
    undelivered: list[str] = []  # for a final bounce, the Message-ID of the mail that it returns
    bounce_detail: str = ""  # the failed recipient and the server's words
    fixed_ticket: str = ""  # set on the copy of a bug report that an "it is fixed" notice answers
    looks_urgent: bool = False  # at a glance, so it is judged before other mail
    only_thanks: bool = False  # for our answer: it left its case closed, and is owed no reply
    aside: bool = False  # a colleague's mail in a customer's case: for the reviewer, and never answered

    @property
    def wants_reply(self) -> bool:
        return not (self.only_thanks or self.aside)

    @property
    def came_at(self) -> datetime:
        return self.arrived_at or self.received_at


class Source(BaseModel):
    article: str
    title: str
    text: str
    url: str = ""
    language: str = ""  # of the article, as an ISO 639-1 code


class Request(BaseModel):
    text: str
    intent: Intent | None = None
    article: str = ""
    ticket: str | None = None
    answered: bool = False  # by the draft


class Grounds(BaseModel):
    """What a draft rests on, if nothing but the mode could hold it. Only such a draft is evidence for sending."""

    topics: dict[str, str]  # an article, a saved answer or an acknowledgement -> a fingerprint of its text
    confidence: float = 0  # the search's; 0 for an acknowledgement, or for answers to several requests
    at: float = Field(default_factory=time.time)  # when the fingerprints were taken


class Draft(BaseModel):
    text: str
    answers: str  # the mail's key
    at: datetime = Field(default_factory=now)
    by: str = SYSTEM
    writer: Writer
    model: str = ""
    sources: list[Source] = []
    confidence: float | None = None  # the search's, in its first source
    grounds: Grounds | None = _optional()
    faults: dict[str, str] = {}
    outcome: Outcome = "open"
    instead: str = ""  # what it was edited into, or what a colleague answered


class Upload(BaseModel):
    """A file that a reviewer attaches. Its bytes are stored beside the case until the reply is out."""

    id: str = Field(default_factory=new_id)
    name: str
    content_type: str
    size: int


class Decision(BaseModel):
    id: str = Field(default_factory=new_id)
    action: Action
    by: str
    revision: int
    text: str = ""  # the exact reply to send, the note for a redraft, or a customer id
    to_all: bool = False
    article: str = ""  # for a redraft, the one to draft from
    keep_open: bool = False
    again: bool = False  # it is meant for a closed case, and for no other
    files: list[Upload] = []
    not_before: float = 0  # until then the reviewer can be sure of taking it back


class Reply(BaseModel):
    """The durable claim to answer one mail, written before the mail server sees the reply."""

    answers: str  # the mail's key
    message_id: str
    to: list[str]
    text: str
    by: str
    at: datetime = Field(default_factory=now)
    state: Literal["claimed", "sent", "unconfirmed", "bounced"] = "claimed"
    draft: int | None = None  # its place in the case's drafts
    references: list[str] = []  # the Message-IDs that a colleague's reply names
    known_as: list[str] = []  # the Message-IDs that a relay or provider gave it in place of ours
    refused: dict[str, str] = {}  # a copy's address -> why the mail server did not take it
    final: bool = True  # False if a reviewer kept the case open, or reopened it: the mail is then owed a further reply
    files: list[Upload] = []
    unfiled: str = ""  # the reply as it was sent, but for its files, until a copy is in the Sent folder
