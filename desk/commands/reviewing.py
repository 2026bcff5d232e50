"""Commands that decide cases."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

from cases.errors import SettingsError
from cases.model import Case
from desk import terminal, views
from desk.actions import Reviewer, Sending
from desk.attaching import LIMIT, read_file
from desk.commands import Json
from desk.commands.many import CaseIds, chosen_from, print_results
from desk.commands.one_case import CaseId, Revision, at_the_desk
from desk.confirmations import outcome, sending_down
from desk.editor import read_text, reply_in_editor
from desk.many import Chosen, reject_many, require_read
from desk.review import review_queue

app = typer.Typer()

ToAll = Annotated[bool, typer.Option("--all", help="Also to the others in the thread's To and Cc.")]
KeepOpen = Annotated[bool, typer.Option("--keep-open", help="The case stays in the queue, for a further reply.")]
Attach = Annotated[list[Path] | None, typer.Option(metavar="FILE", help=f"Repeat it for more, up to {LIMIT}.")]
Detach = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave out a file of an earlier reply that did not go out.")
]


def act(case_id: str, as_json: bool, action: Callable[[Reviewer, Case], Case], *, closes_unseen: bool = False) -> None:
    """`closes_unseen`: the action closes the case, and names no revision."""
    with at_the_desk() as reviewer:
        case = reviewer.store.find(case_id)
        if closes_unseen:
            require_read(reviewer, case)
        case = action(reviewer, case)
        if warning := sending_down(reviewer, case):
            terminal.warn(warning)
    if as_json:
        terminal.print_json(views.summary(case))
    else:
        terminal.say(outcome(case))


def _sending(attach: list[Path] | None, detach: list[str] | None, *, keep_open: bool, again: bool = False) -> Sending:
    files = tuple(map(read_file, attach or []))
    return Sending(keep_open=keep_open, again=again, files=files, detach=tuple(detach or []))


@app.command()
def approve(
    case_id: CaseId,
    revision: Revision = None,
    to_all: ToAll = False,
    as_json: Json = False,
    keep_open: KeepOpen = False,
    attach: Attach = None,
    detach: Detach = None,
) -> None:
    """Send the draft as it is."""
    how = _sending(attach, detach, keep_open=keep_open)

    def approve_what_was_read(reviewer: Reviewer, case: Case) -> Case:
        read = reviewer.shown.revision(case) if revision is None else revision
        return reviewer.approve(case, read, to_all=to_all, how=how)

    act(case_id, as_json, approve_what_was_read)


@app.command()
def reply(
    case_id: CaseId,
    file: Annotated[Path | None, typer.Option(help="The reply's text; - for standard input.")] = None,
    revision: Revision = None,
    to_all: ToAll = False,
    as_json: Json = False,
    keep_open: KeepOpen = False,
    again: Annotated[bool, typer.Option("--again", help="Write again on a closed case.")] = False,
    attach: Attach = None,
    detach: Detach = None,
) -> None:
    """Send your own text. Without --file, $EDITOR opens on the draft."""
    text, how = read_text(file) if file else None, _sending(attach, detach, keep_open=keep_open, again=again)

    def send(reviewer: Reviewer, case: Case) -> Case:
        if text is None:
            return reply_in_editor(reviewer, case, revision, to_all=to_all, how=how)
        return reviewer.reply(case, text, revision, to_all=to_all, how=how)

    act(case_id, as_json, send, closes_unseen=revision is None)


@app.command()
def redraft(
    case_id: CaseId,
    note: Annotated[str, typer.Option(help="What the new draft should say or do differently.")] = "",
    revision: Revision = None,
    as_json: Json = False,
    article: Annotated[str, typer.Option(help="The article or saved answer to draft from.")] = "",
) -> None:
    """Ask for a new draft, with a note or from another article, which comes back for review."""
    act(case_id, as_json, lambda reviewer, case: reviewer.redraft(case, note, revision, article=article))


@app.command()
def provide(
    case_id: CaseId,
    customer: Annotated[str, typer.Option(help="The sender's id in your customer records.")],
    revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Say which customer wrote. The case comes back for review, with their record and a draft."""
    act(case_id, as_json, lambda reviewer, case: reviewer.provide(case, customer, revision))


@app.command("file")
def file_bug(case_id: CaseId, revision: Revision = None, as_json: Json = False) -> None:
    """Open a ticket for the case. It comes back for review, with the ticket in its draft."""
    act(case_id, as_json, lambda reviewer, case: reviewer.file(case, revision))


@app.command()
def reject(
    case_ids: CaseIds,
    note: Annotated[str, typer.Option(help="Why, for the audit trail.")] = "",
    revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Close cases and send nothing."""
    if revision is not None and (len(case_ids) > 1 or ":" in case_ids[0]):
        raise SettingsError("--revision is for one case. Name each case as ID:REVISION instead.")
    with at_the_desk() as reviewer:
        chosen = chosen_from(reviewer.store, case_ids)
        results = reject_many(reviewer, chosen if revision is None else [Chosen(chosen[0].id, revision)], note)
    print_results(results, as_json, outcome)


@app.command()
def resolve(
    case_id: CaseId,
    sent: Annotated[bool, typer.Option("--sent", help="The reply did go out.")] = False,
    resend: Annotated[bool, typer.Option("--resend", help="It did not: send it again.")] = False,
    as_json: Json = False,
) -> None:
    """Settle an unconfirmed reply, or one with a refused copy."""
    if sent == resend:
        raise SettingsError("Give either --sent or --resend.")
    act(case_id, as_json, lambda reviewer, case: reviewer.resolve(case, was_sent=sent))


@app.command()
def retry(case_id: CaseId, as_json: Json = False) -> None:
    """Process an ignored or failed case after all."""
    act(case_id, as_json, Reviewer.retry)


@app.command()
def reopen(case_id: CaseId, as_json: Json = False) -> None:
    """Put a closed case back in the queue."""
    act(case_id, as_json, Reviewer.reopen)


@app.command()
def undo(case_id: CaseId, as_json: Json = False) -> None:
    """Take back a reviewer's reply that has not gone to the mail server yet."""
    act(case_id, as_json, Reviewer.undo)


@app.command()
def review() -> None:
    """Step through the queue, one key a decision."""
    with at_the_desk() as reviewer:
        review_queue(reviewer)
