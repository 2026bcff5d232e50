"""The routes that change a case. Each names the revision that its caller read, and answers with the case."""

from base64 import b64decode
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any, TypeVar

from pydantic import AwareDatetime, BeforeValidator, Field

from cases.decisions import require_revision
from cases.errors import Refused, SettingsError
from cases.model import Case, Intent, Urgency
from cases.records import Change
from cases.storage.documents import copy_of
from cases.storage.store import CaseStore
from desk import teaching, views
from desk.actions import MAX_INTERNAL_NOTE, Reviewer, Sending
from desk.api.answers import CaseDetails
from desk.api.inputs import LARGEST_BODY, Input, Text, whole
from desk.api.operations import Call, Operations
from desk.attaching import LIMIT, MAX_FILES, File

routes = Operations()

Name = Annotated[Text, Field(max_length=200)]
Remark = Annotated[Text, Field(max_length=1000)]


class Decision(Input):
    revision: Annotated[int, Field(ge=1, le=2**31, description="The case's, as last read."), BeforeValidator(whole)]

    def require(self, case: Case) -> None:
        require_revision(case, self.revision)


class Attachment(Input):
    name: Remark = Field(min_length=1)
    content: str = Field(description="Its bytes, in base64.", json_schema_extra={"contentEncoding": "base64"})

    def decoded(self) -> File:
        try:
            return File(self.name, b64decode("".join(self.content.split()), validate=True))
        except ValueError:
            raise SettingsError(f"The content of {self.name[:40]!r} is not base64, so nothing was sent.") from None


class Approval(Decision):
    to_all: bool = Field(False, description="Also to those in To and Cc.")
    keep_open: bool = Field(False, description="The case is parked again once the reply is out.")
    undoable: bool = Field(False, description="It waits for undo_seconds before it goes.")
    files: list[Attachment] = Field([], max_length=MAX_FILES, description=f"Up to {LIMIT}.")
    detach: list[Remark] = Field([], max_length=MAX_FILES, description="The names of the case's `files` to leave out.")

    def sending(self, *, again: bool = False) -> Sending:
        files = tuple(file.decoded() for file in self.files)
        return Sending(self.keep_open, again, self.undoable, files, tuple(self.detach))


class Answer(Approval):
    text: Text = Field(min_length=1, max_length=LARGEST_BODY, description="Exactly what is sent.")
    again: bool = Field(False, description="Needed on a closed case, and refused on any other.")


class Redraft(Decision):
    note: Remark = Field("", description="What to change.")
    article: Text = Field("", max_length=1000, description="The article to draft from.")


class WithNote(Decision):
    note: Remark = ""


class CustomerId(Decision):
    customer_id: Name = Field(min_length=1)


class Resolution(Decision):
    sent: bool = Field(description="True if the reply did go out. False sends it again.")


class Snooze(Decision):
    until: AwareDatetime | None = Field(None, description="Without it, until the customer writes.")


class Assignment(Decision):
    to: Name | None = Field(description="A reviewer's name, or null for nobody.")
    was: Name | None = Field(None, description="If given, it is refused unless this is the assignee; null for nobody.")

    def require(self, case: Case) -> None:
        """Assigning raises no revision, since it outdates no draft."""
        super().require(case)
        if "was" in self.model_fields_set and (self.was or "") != case.assignee:
            raise Refused(f"Case {case.id} is assigned to {case.assignee or 'nobody'}. Read it again.")


class NewNote(Decision):
    text: Text = Field(min_length=1, max_length=MAX_INTERNAL_NOTE)


class Correction(Decision):
    intent: Intent
    urgency: Urgency | None = None


class NeedlessHold(Decision):
    hold: Name = Field("", description="Without it, all that can be unlearned.")


class _AsRead(CaseStore):
    """Checks the revision inside each change's own transaction, also for an action that takes none."""

    def __init__(self, store: CaseStore, decision: Decision) -> None:
        super().__init__(store.redis)
        self._decision = decision

    def update(self, case_id: str, change: Change, *, even_if_late: bool = False) -> Case:
        def checked(case: Case) -> None:
            before = copy_of(case)
            change(case)
            if case != before:  # or it is our own write, seen again after a broken connection
                self._decision.require(before)

        return super().update(case_id, checked, even_if_late=even_if_late)


Body = TypeVar("Body", bound=Decision)


def _route(act: Callable[[Reviewer, Case, Body], Case]) -> None:
    @routes.add("POST", f"/cases/<case_id>/{act.__name__}", CaseDetails)
    @wraps(act)
    def view(call: Call, case_id: str, body: Body) -> dict[str, Any]:
        body.require(seen := call.case(case_id))
        return views.details(act(Reviewer(_AsRead(call.store, body), call.settings, call.token.actor), seen, body))


@_route
def approve(reviewer: Reviewer, seen: Case, body: Approval) -> Case:
    """Send the draft as it stands."""
    return reviewer.approve(seen, to_all=body.to_all, how=body.sending())


@_route
def reply(reviewer: Reviewer, seen: Case, body: Answer) -> Case:
    """Send a text of your own."""
    return reviewer.reply(seen, body.text, to_all=body.to_all, how=body.sending(again=body.again))


@_route
def undo(reviewer: Reviewer, seen: Case, body: Decision) -> Case:
    """Take back a reply that the mail server has not been given."""
    return reviewer.undo(seen)


@_route
def redraft(reviewer: Reviewer, seen: Case, body: Redraft) -> Case:
    """Ask for a new draft, with a note or from an article."""
    return reviewer.redraft(seen, body.note, article=body.article)


@_route
def reject(reviewer: Reviewer, seen: Case, body: WithNote) -> Case:
    """Close the case without a reply."""
    return reviewer.reject(seen, body.note)


@_route
def provide(reviewer: Reviewer, seen: Case, body: CustomerId) -> Case:
    """Say which customer the sender is."""
    return reviewer.provide(seen, body.customer_id)


@_route
def file(reviewer: Reviewer, seen: Case, body: Decision) -> Case:
    """File the mail as a bug."""
    return reviewer.file(seen)


@_route
def resolve(reviewer: Reviewer, seen: Case, body: Resolution) -> Case:
    """Settle an unconfirmed reply."""
    return reviewer.resolve(seen, was_sent=body.sent)


@_route
def retry(reviewer: Reviewer, seen: Case, body: Decision) -> Case:
    """Process an ignored or failed case after all."""
    return reviewer.retry(seen)


@_route
def reopen(reviewer: Reviewer, seen: Case, body: Decision) -> Case:
    """Park a closed case."""
    return reviewer.reopen(seen)


@_route
def snooze(reviewer: Reviewer, seen: Case, body: Snooze) -> Case:
    """Take the case off the queue until a time, or until the customer writes."""
    return reviewer.snooze(seen, body.until)


@_route
def unsnooze(reviewer: Reviewer, seen: Case, body: Decision) -> Case:
    """Bring a snoozed case back now."""
    return reviewer.end_snooze(seen)


@_route
def assign(reviewer: Reviewer, seen: Case, body: Assignment) -> Case:
    """Give the case to a reviewer, or to nobody."""
    return reviewer.assign(seen, body.to or "")


@_route
def note(reviewer: Reviewer, seen: Case, body: NewNote) -> Case:
    """Add an internal note, which is never sent."""
    return reviewer.note(seen, body.text)


@_route
def correct(reviewer: Reviewer, seen: Case, body: Correction) -> Case:
    """Set the intent, and teach the classifier from it."""
    return teaching.correct(reviewer.store, seen, reviewer.name, body.intent, body.urgency)


@_route
def wrong(reviewer: Reviewer, seen: Case, body: WithNote) -> Case:
    """Say that a draft of ours which went out was wrong."""
    reviewer.wrong(seen, body.note)
    return reviewer.store.get(seen.id)


@_route
def needless(reviewer: Reviewer, seen: Case, body: NeedlessHold) -> Case:
    """Say that a hold was needless, so that similar mail is held less. The case still waits."""
    from desk.unlearning import call_needless  # slow to load

    call_needless(reviewer.store, reviewer.settings, seen, reviewer.name, body.hold)
    return reviewer.store.get(seen.id)
