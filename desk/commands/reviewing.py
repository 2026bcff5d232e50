"""Commands that show cases and decide them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from cases.errors import SettingsError
from cases.model import Case, Status
from cases.storage import health
from cases.storage.snoozed import wake_snoozed
from cases.storage.viewers import viewers, who_is_here
from desk import terminal, views
from desk.actions import Reviewer, Sending
from desk.attaching import LIMIT, read_file
from desk.commands import Json, Mailbox
from desk.commands.many import CaseIds, chosen_from, print_results
from desk.connections import mailbox_named, open_store
from desk.editor import read_text, reply_in_editor
from desk.listing import UNASSIGNED, Filters, customer_of, every_case, find_cases, other_cases
from desk.many import Chosen, reject_many
from desk.many import require_read as require_read
from desk.review import outcome, review_queue
from worker.setup.settings_file import load_settings

app = typer.Typer()

CaseId = Annotated[str, typer.Argument(metavar="ID", help="A case's id, or any unique start of it.")]
Revision = Annotated[int | None, typer.Option(help="Refuse unless the case is still at this revision.")]
ToAll = Annotated[bool, typer.Option("--all", help="Also to the others in the thread's To and Cc.")]
KeepOpen = Annotated[bool, typer.Option("--keep-open", help="The case stays in the queue, for a further reply.")]
Attach = Annotated[list[Path] | None, typer.Option(metavar="FILE", help=f"Repeat it for more, up to {LIMIT}.")]
Detach = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Leave out a file of an earlier reply that did not go out.")
]


@contextmanager
def at_the_desk() -> Iterator[Reviewer]:
    with open_store(load_settings()) as (store, settings):
        for warning in health.warnings(store.redis, settings.mailbox_names):
            terminal.warn(f"Warning: {warning}")
        wake_snoozed(store)
        yield Reviewer(store, settings)


def _filter(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, show_default=False)


@app.command("list")
def list_cases(
    status: Annotated[str | None, _filter("S", f"One of {', '.join(Status)}, snoozed or stuck.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Every case.")] = False,
    as_json: Json = False,
    mailbox: Mailbox = None,
    search: Annotated[str, _filter("WORDS", 'Words, "a phrase", an address, an id or a ticket, in all cases.')] = "",
    mine: Annotated[bool, typer.Option("--mine", help="Those assigned to you.")] = False,
    unassigned: Annotated[bool, typer.Option("--unassigned", help="Those assigned to nobody.")] = False,
    assignee: Annotated[str, _filter("NAME", "Those assigned to this reviewer.")] = "",
    intent: Annotated[str, _filter("I", "Those with this intent.")] = "",
    urgency: Annotated[str, _filter("U", "Those with this urgency.")] = "",
    hold: Annotated[str, _filter("H", "Those held for this reason.")] = "",
    ticket: Annotated[str, _filter("T", "All cases with this ticket.")] = "",
    customer: Annotated[str, _filter("ADDRESS", "All cases of this customer.")] = "",
    since: Annotated[str, _filter("YYYY-MM-DD", "The first day on which a case's first mail came.")] = "",
    until: Annotated[str, _filter("YYYY-MM-DD", "The last such day.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, max=100_000, help="Show one page of so many.")] = None,
    after: Annotated[str, typer.Option(metavar="PLACE", help="Go on where the last page ended.")] = "",
) -> None:
    """List what needs a person, most urgent first, or search all cases."""
    if status and everything:
        raise SettingsError("Give --status or --all, not both.")
    if mine + unassigned + bool(assignee) > 1:
        raise SettingsError("Give only one of --mine, --unassigned and --assignee.")
    with at_the_desk() as reviewer:
        store, settings = reviewer.store, reviewer.settings
        filters = Filters(
            status="all" if everything else status or "",
            intent=intent,
            urgency=urgency,
            hold=hold,
            q=search.strip(),
            mailbox=mailbox_named(mailbox, settings, store.redis) if mailbox else "",
            assignee=reviewer.name if mine else UNASSIGNED if unassigned else assignee.strip(),
            ticket=ticket.strip(),
            customer=customer.strip(),
            since=since,
            until=until,
        )
        zone = settings.nearest_to(filters.mailbox).zone
        if limit or after:
            page = find_cases(store, filters, after=after, limit=limit or 50, zone=zone)
        else:
            page = every_case(store, filters, zone)
        reviewer.shown.forget(*(case for case in page.cases if case.needs_person))
    if as_json:
        for case in page.cases:
            terminal.print_json(views.summary(case))
    elif page.cases:
        several = bool(settings.mailboxes) or len({case.mailbox for case in page.cases}) > 1
        terminal.print_cases(page.cases, with_mailbox=several)
    else:
        terminal.say("No such cases." if filters.given or after else "Nothing waits for a person.")
    if page.cases and (page.next or page.before):
        more = f" For the next page, add --after {page.next}" if page.next else ""
        terminal.warn(f"{page.before + 1:,} to {page.before + len(page.cases):,} of {page.total:,}.{more}")
    if page.warning:
        terminal.warn(f"Warning: {page.warning}")


@app.command()
def show(
    case_id: CaseId,
    history: Annotated[bool, typer.Option("--history", help="Add the graph's checkpoints.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Add each mail's source, up to 64 KB.")] = False,
    as_json: Json = False,
    original: Annotated[bool, typer.Option("--original", help="Add each mail with all that it quotes.")] = False,
) -> None:
    """Show a case: conversation, holds, sources, draft and audit trail."""
    with at_the_desk() as reviewer:
        case = reviewer.store.find(case_id)
        reviewer.shown.note(case)
        others = other_cases(reviewer.store, case)
        also_here = viewers(reviewer.store.redis, case.id, but=reviewer.name)
        sources = [reviewer.store.raw_mail(mail.key).decode(errors="replace") for mail in case.mails if raw]
        if original:
            from desk.originals import Originals  # slow to load

            originals = list(map(Originals(reviewer.store, reviewer.settings).original, case.mails))
        if history:
            from worker.insight.history import checkpoint_history

            steps = checkpoint_history(reviewer.store.redis, case)
    if as_json:
        terminal.print_json(
            views.details(case)
            | {"other_cases": [other.id for other in others.cases], "viewers": also_here}
            | ({"history": steps} if history else {})
            | ({"raw": sources} if raw else {})
            | ({"originals": list(map(asdict, originals))} if original else {})
        )
        return
    terminal.print_case(case)
    terminal.print_other_cases(others.cases, others.total, customer_of(case))
    if also_here:
        terminal.say(who_is_here(also_here), "yellow")
    for source in sources:
        terminal.print_section("Original", source)
    for number, whole in enumerate(originals if original else [], 1):
        terminal.print_section(f"Mail {number} cannot be shown in full", whole.problem)
        for place, message in enumerate(whole.messages):
            headers = (f"{name}: {value}" for name, value in message.headers.items())
            title = f"Attached to mail {number}" if place else f"Mail {number} as it came"
            terminal.print_section(title, *headers, "", message.text)
    if history:
        terminal.say("\nCheckpoints", "bold cyan")
        rows = [
            (s["run"], s["step"], s["at"][:23], ", ".join(s["next"]) + " (interrupt)" * s["interrupted"] or "(end)")
            for s in steps
        ]
        terminal.print_table(("Run", "Step", "At (UTC)", "Next"), rows)


def act(case_id: str, as_json: bool, action: Callable[[Reviewer, Case], Case], *, closes_unseen: bool = False) -> None:
    """`closes_unseen`: the action closes the case, and names no revision."""
    with at_the_desk() as reviewer:
        case = reviewer.store.find(case_id)
        if closes_unseen:
            require_read(reviewer, case)
        case = action(reviewer, case)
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
