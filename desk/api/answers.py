"""The shapes of what the API answers. desk/views.py makes a case's fields, and a test keeps the two the same."""

from datetime import date, datetime

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from cases.model import Draft, Event, Intent, Mail, Reply, Request, Source, Status, Upload, Urgency


class Problem(BaseModel):
    error: str = Field(description="The cause, in words.")
    code: str = Field(description="The status's name, such as conflict.")


class CaseSummary(BaseModel):
    id: str
    revision: int = Field(description="A decision must name it.")
    status: Status
    mailbox: str
    sender: str
    subject: str
    intent: Intent | None
    urgency: Urgency | None
    holds: list[str]
    ticket: str | None
    received_at: datetime
    mail_count: int
    assignee: str | None
    language: str
    snoozed: bool
    snoozed_until: datetime | None
    reason: str | None = Field(description="Why it was ignored.")


class Note(BaseModel):
    at: datetime
    by: str
    text: str


class SentReply(Reply):
    unfiled: SkipJsonSchema[str] = ""


class CaseDetails(CaseSummary):
    topic: str
    summary: str
    draft: str = Field(description="What `approve` sends.")
    drafts: list[Draft]
    sources: list[Source]
    suggestions: list[str]
    suggestion_details: list[Source] = Field(description="The same articles, each with its title, passage and URL.")
    confidence: float | None
    requests: list[Request]
    customer: dict[str, str] | None
    mails: list[Mail]
    replies: list[SentReply]
    reply_to: str
    copies: list[str] = Field(description="Whom `to_all` also reaches.")
    files: list[Upload] = Field(description="Of a reply that did not go out. The next takes them along.")
    receipt: SentReply | None
    notes: list[Note]
    events: list[Event]
    hold_reasons: dict[str, str]
    past_holds: dict[str, str]
    faults: list[str]
    fault_details: dict[str, str]
    error: str


class CasePage(BaseModel):
    cases: list[CaseSummary]
    total: int = Field(description="Of all pages.")
    next: str | None = Field(description="The `after` of the next page, or null on the last.")
    unindexed: int = Field(description="Older cases that a filter cannot find yet, after an upgrade.")


class Figure(BaseModel):
    section: str
    group: str
    label: str
    count: int
    total: int
    share: float
    note: str


class Report(BaseModel):
    since: date
    until: date
    rows: list[Figure]
