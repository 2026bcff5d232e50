"""Commands that list cases and show one."""

from dataclasses import asdict
from typing import Annotated, Any

import typer

from cases.errors import SettingsError
from cases.model import Status
from cases.storage.viewers import viewers, who_is_here
from desk import terminal, views
from desk.commands import Json, Mailbox
from desk.commands.one_case import CaseId, at_the_desk
from desk.connections import mailbox_named
from desk.listing import UNASSIGNED, Filters, every_case, find_cases, other_cases, same_customer

app = typer.Typer()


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
    terminal.print_case(case, zone=(zone := reviewer.zone_of(case)))
    terminal.print_other_cases(others.cases, others.total, same_customer(case), zone)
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
