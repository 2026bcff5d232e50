"""A case is one customer's conversation and all that was done about it. It is stored as it stands here."""

import time
from collections.abc import Collection
from datetime import datetime
from typing import Any, get_args

from pydantic import BaseModel, Field

from cases.events import Happened
from cases.holds import Hold, Trait, having
from cases.lifecycle import ANY, Effect, Move, Row, follow
from cases.lifecycle import CLOSED as CLOSED
from cases.lifecycle import IN_PROGRESS as IN_PROGRESS
from cases.lifecycle import UNANSWERED as UNANSWERED
from cases.lifecycle import Status as Status
from cases.parts import FIRST_MAILBOX as FIRST_MAILBOX
from cases.parts import LONGEST_UNDO as LONGEST_UNDO
from cases.parts import SAVED as SAVED
from cases.parts import SENDING_BACK as SENDING_BACK
from cases.parts import SYSTEM as SYSTEM
from cases.parts import UNTIL_RESUMED as UNTIL_RESUMED
from cases.parts import UNTIL_THEY_WRITE as UNTIL_THEY_WRITE
from cases.parts import Action as Action
from cases.parts import Decision as Decision
from cases.parts import Draft as Draft
from cases.parts import Event as Event
from cases.parts import Grounds as Grounds
from cases.parts import Intent as Intent
from cases.parts import Kind as Kind
from cases.parts import Mail as Mail
from cases.parts import Mode as Mode
from cases.parts import Outcome as Outcome
from cases.parts import Reply as Reply
from cases.parts import Request as Request
from cases.parts import Source as Source
from cases.parts import Upload as Upload
from cases.parts import Urgency as Urgency
from cases.parts import Verdict as Verdict
from cases.parts import Writer as Writer
from cases.parts import new_id as new_id
from cases.parts import now as now


class Case(BaseModel):
    id: str = Field(default_factory=new_id)
    revision: int = 1
    status: Status = Status.QUEUED
    mailbox: str = FIRST_MAILBOX  # the name of the one that answers it
    mails: list[Mail]
    replies: list[Reply] = []
    receipt: Reply | None = None  # claimed like a reply, though it answers nothing
    events: list[Event] = []
    assignee: str = ""
    snoozed_until: float | None = None

    language: str | None = None  # an ISO 639-1 code, once a worker has read the mail
    intent: Intent | None = None
    urgency: Urgency | None = None
    corrected: bool = False  # a reviewer set the intent, so no later pass may change it
    topic: str = ""
    summary: str = ""
    holds: dict[str, str] = {}  # name -> detail
    past_holds: dict[str, str] = {}  # those that a later pass no longer found
    suggestions: list[Source] = []  # the likeliest articles, however unlikely
    confidence: float | None = None  # that the first of them answers it
    sources: list[Source] = []
    ticket: str | None = None  # the first, where several requests have one
    requests: list[Request] = []  # empty unless the mail holds several
    first_requests: list[Request] = []  # those of its first mail, once a follow-up has replaced them
    customer_id: str = ""  # as a reviewer gave it
    customer: dict[str, str] | None = None  # their whole record, for reviewers
    draft: str = ""  # the text that is on offer, or that went out
    drafts: list[Draft] = []  # every one that it has had
    files: list[Upload] = []  # of a reviewer's reply that has not gone out; the next one takes them along
    faults: dict[str, str] = {}  # name -> detail
    decision: Decision | None = None  # the one in force, until the case is parked again
    ignored_because: str = ""
    error: str = ""

    run: int = 1  # each pass through the graph from its start has its own checkpoint thread
    wake_at: float | None = Field(default_factory=time.time)  # when the fast queue owes it a step
    wait_began: float = Field(default_factory=time.time)  # the clock's reading when `wake_at` was set
    model_wait_since: float | None = None  # set while it stands in the model queue
    outside_step: str = ""  # the node, while it is an outside worker that owes it the step
    failing_since: float | None = None  # set while a service keeps failing it
    failure_may_pass: bool = False  # of the failure that last parked it

    @property
    def mail(self) -> Mail:
        """The newest mail, which a reply answers. A plain thank-you or a colleague's aside does not count."""
        return next((mail for mail in reversed(self.mails) if mail.wants_reply), self.mails[-1])

    @property
    def unanswered(self) -> list[Mail]:
        """The mails since the last one that got an answer; the newest at least."""
        answered = {reply.answers for reply in self.replies if reply.state == "sent" and reply.final}
        start = max((index + 1 for index, mail in enumerate(self.mails) if mail.key in answered), default=0)
        return [mail for mail in self.mails[start:] if mail.wants_reply] or [self.mail]

    @property
    def copies(self) -> list[str]:
        """Whom a reply to all also reaches: everyone on the thread, even if the newest mail leaves them out."""
        newest = self.mail
        earlier = [mail for mail in self.mails if mail.wants_reply and mail is not newest]
        writers = [mail.reply_to for mail in earlier if mail.customer != newest.customer]
        everyone = [*newest.copies, *writers, *(address for mail in earlier for address in mail.copies)]
        return [address for address in dict.fromkeys(everyone) if address not in ("", newest.reply_to)]

    @property
    def tickets(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [self.ticket, *(request.ticket for request in self.requests)])))

    @property
    def notes(self) -> list[Event]:
        """For colleagues. They are part of the audit trail, from which no draft or reply is ever made."""
        return [event for event in self.events if event.kind == Happened.NOTED]

    @property
    def thread_id(self) -> str:
        return f"{self.id}-{self.run}"

    @property
    def has_refused_copy(self) -> bool:
        """Its reply is out, and no reviewer has yet seen whom that did not reach."""
        return self.status is Status.SENT and Hold.COPY_REFUSED in self.holds

    @property
    def needs_person(self) -> bool:
        if self.snoozed_until:
            return False
        waiting = self.status in (Status.PARKED, Status.UNCONFIRMED, Status.FAILED) or self.has_refused_copy
        return waiting or (self.status in (Status.QUEUED, Status.DRAFTING) and bool(self.holds))

    @property
    def goes_first(self) -> bool:
        return self.status is Status.QUEUED and self.mail.looks_urgent and not self.outside_step

    @property
    def has_claim(self) -> bool:
        """A reply is with the mail server just now, or its worker died there."""
        return any(reply.state == "claimed" for reply in self.replies)

    @property
    def finished(self) -> bool:
        """Closed, and owed nothing by a worker. Only a new run can open it again."""
        return self.status in CLOSED and self.wake_at is None and not self.model_wait_since and not self.has_claim

    @property
    def began_at(self) -> datetime:
        """When its first mail came. A mail server's clock may be ahead of ours."""
        return min(self.mails[0].came_at, self.mails[0].received_at)

    @property
    def last_activity(self) -> datetime:
        return max([self.mail.received_at, *(event.at for event in self.events)])

    @property
    def rank(self) -> int:
        """0 is the most urgent. Mail that nobody has judged could be anything, so it ranks with `high`."""
        return {"critical": 0, "high": 1, None: 1, "medium": 2, "low": 3}[self.urgency]

    @property
    def newest_events(self) -> list[Event]:
        """Since its newest mail came."""
        start = max((place for place, event in enumerate(self.events) if event.kind == Happened.FOLLOW_UP), default=0)
        return self.events[start:]

    @property
    def open_draft(self) -> int | None:
        """The place in `drafts` of the one whose outcome is still to come."""
        return len(self.drafts) - 1 if self.drafts and self.drafts[-1].outcome == "open" else None

    def is_due(self) -> bool:
        """Also if the clock has stepped back, since that may have made any wait far too long."""
        return self.wake_at is not None and not self.wait_began <= time.time() < self.wake_at

    def log(self, kind: Happened, detail: str = "", by: str = SYSTEM, **fields: Any) -> None:
        self.events.append(Event(by=by, kind=kind, detail=detail, **fields))

    def hold(self, hold: Hold, detail: str = "") -> None:
        self.holds[hold.value] = detail

    def drop_lapsed_holds(self, found: Collection[str]) -> None:
        """After a pass that found these. The reasons change, but the case stays held."""
        for name in having(Trait.FOUND_ANEW, self.holds).keys() - found:
            self.past_holds[name] = self.holds.pop(name)
        self.past_holds = {name: why for name, why in self.past_holds.items() if name not in self.holds}
        self.holds.pop(Hold.HELD_BEFORE, None)
        if self.past_holds and having(Trait.SERVICE_DOWN, self.holds) == self.holds:  # which reprocessing would lift
            self.hold(Hold.HELD_BEFORE, f"The reason was {', '.join(sorted(self.past_holds))}.")

    def label(self, intent: Intent, urgency: Urgency) -> None:
        """A reviewer's intent stands. So does their urgency, until a later mail is more urgent."""
        corrections = [event for event in self.events if event.kind == Happened.CORRECTED and event.urgency]
        if corrections and (theirs := corrections[-1].urgency):
            is_news = corrections[-1] not in self.newest_events
            urgency = max(theirs, urgency, key=get_args(Urgency).index) if is_news else theirs
        self.intent, self.urgency = self.intent if self.corrected else intent, urgency

    def offer(self, text: str, writer: Writer, by: str = SYSTEM, model: str = "") -> None:
        """Make this text the draft. One that it replaces is kept."""
        if self.open_draft is None or self.drafts[-1].text != text:
            self.close_draft("voided")
            if text:
                draft = Draft(text=text, answers=self.mail.key, by=by, writer=writer, model=model)
                draft.sources, draft.faults = self.sources, self.faults if by == SYSTEM else {}
                if self.sources and [s.article for s in self.suggestions[:1]] == [self.sources[0].article]:
                    draft.confidence = self.confidence
                self.drafts.append(draft)
        self.draft = text

    def ground_draft(self, grounds: dict[str, Any] | None) -> None:
        if grounds and self.open_draft is not None and self.drafts[-1].by == SYSTEM:
            self.drafts[-1].grounds = Grounds.model_validate(grounds)

    def close_draft(self, outcome: Outcome, instead: str = "") -> None:
        if self.open_draft is not None:
            self.drafts[-1].outcome, self.drafts[-1].instead = outcome, instead

    def withdraw_draft(self, outcome: Outcome = "voided", instead: str = "") -> None:
        self.close_draft(outcome, instead)
        self.draft, self.faults = "", {}

    def move(self, move: Move) -> None:
        self._follow(move.value)

    def _follow(self, row: Row) -> None:
        follow(self, row)
        if row is not Move.RERUN.value and (row.target or row.effect is not Effect.NONE):
            self.snoozed_until = None
        if row.effect is Effect.RESTARTS:
            self.run += 1
            self.decision, self.error = None, ""
            self.wake()
        if row.target is Status.QUEUED:  # the holds stay
            self.withdraw_draft()
            self.failure_may_pass = False
        if row.target and row.target not in IN_PROGRESS and not self.has_claim:  # a worker must look at a claim
            self.stop_waiting()

    def wake(self) -> None:
        self.stop_waiting()
        self.wake_at = self.wait_began = time.time()

    def stop_waiting(self) -> None:
        """No worker owes the case anything."""
        self.wake_at = self.model_wait_since = self.failing_since = None
        self.outside_step = ""

    def note_delivery(self, reply: Reply) -> None:
        reply.state = "sent"
        self.files = [upload for upload in self.files if upload not in reply.files]
        self.holds.pop(Hold.COPY_REFUSED, None)  # whoever sent this reply saw what became of the last
        if reply.refused:
            self.hold(Hold.COPY_REFUSED, whom := "; ".join(f"{to}: {why}" for to, why in reply.refused.items()))
            self.log(Happened.COPY_REFUSED, whom, message_id=reply.message_id)
        if reply.draft is not None:
            self.drafts[reply.draft].outcome = "sent"  # even one that a follow-up voided while it was on its way
        if self.status is Status.UNCONFIRMED:
            self.holds.pop(Hold.SEND_UNCONFIRMED, None)
        if reply.answers == self.mail.key:
            self.holds.pop(Hold.REOPENED, None)
            self.holds.pop(Hold.KEPT_OPEN, None)
            if reply.final:
                self.move(Move.DELIVERED)
            else:
                self._keep_open()
        elif self.status is Status.UNCONFIRMED:
            self.move(Move.SETTLED_LATE)

    def owe_further_reply(self) -> None:
        """Whenever an answered case goes back to a person: the claim refuses a mail that has had its final reply."""
        for reply in self.replies:
            reply.final &= reply.answers != self.mail.key

    def reopen(self) -> None:
        self.owe_further_reply()
        self.move(Move.REOPENED)

    def _keep_open(self) -> None:
        self.owe_further_reply()  # a colleague's may have come while ours was on its way
        self.holds.pop(Hold.SEND_FAILED, None)
        self.hold(Hold.KEPT_OPEN)
        self.move(Move.KEPT_OPEN)
        self.offer_again("set_aside")

    def offer_again(self, outcome: Outcome) -> None:
        """The last draft for its newest mail that did not go out, if it ended in this way. Otherwise none."""
        self.close_draft("voided")
        unsent = [d for d in self.drafts if d.answers == self.mail.key and d.outcome not in ("sent", "voided")]
        self.draft, self.faults = "", {}
        if unsent and (draft := unsent[-1]).outcome == outcome and all(draft.text != r.text for r in self.replies):
            # Without its grounds: a second look at one draft is no new evidence for sending such drafts unseen.
            self.drafts.append(draft.model_copy(update={"outcome": "open", "instead": "", "grounds": None}))
            self.draft, self.faults = draft.text, draft.faults

    # For other programs, to which these were released. Our own code names a `Move`.

    def start_over(self) -> None:
        self._follow(Row("by hand", ANY, Status.QUEUED, Effect.RESTARTS))

    def park_afresh(self, draft: str) -> None:
        self._follow(Row("by hand", ANY, Status.PARKED, Effect.RESTARTS))
        self.offer(draft, "unknown")

    def rest(self, status: Status) -> None:
        self._follow(Row("by hand", ANY, status))
        self.stop_waiting()
