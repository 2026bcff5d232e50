"""`triage bugs`: the tickets, closing them, and telling their reporters."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from basics.text import one_line
from cases.errors import NeedsPerson, Refused
from desk import terminal
from desk.commands import Json, print_result
from desk.commands.one_case import at_the_desk
from desk.connections import open_store
from worker.setup.settings_file import load_settings

if TYPE_CHECKING:
    from backends.bugs.ledger import Ledger
    from backends.bugs.records import Bug

app = typer.Typer()


@app.callback(invoke_without_command=True)
def list_bugs(
    context: typer.Context,
    everything: Annotated[bool, typer.Option("--all", help="Closed tickets too.")] = False,
    as_json: Json = False,
) -> None:
    """List bug tickets, most reporters first."""
    if context.invoked_subcommand:
        return
    from worker.setup.bugs import open_bugs

    with open_store(load_settings()) as (store, settings):
        rows = [_row(bug) for bug in open_bugs(settings, store.redis).tickets(closed_too=everything)]
    if as_json:
        for row in rows:
            terminal.print_json(row)
    elif rows:
        shown = (row | {"ticket": row["ticket"] or "-", "incident": "yes" * row["incident"]} for row in rows)
        terminal.print_table(("Ticket", "Reporters", "State", "Incident", "Title", "URL"), map(dict.values, shown))
    else:
        terminal.say("No bugs have been reported." if everything else "No bugs are open.")


@app.command()
def close(
    ticket: Annotated[str, typer.Argument(metavar="TICKET", help="Such as BUG-1 or GH-123.")],
    not_planned: Annotated[bool, typer.Option("--not-planned", help="It is not fixed, so tell nobody.")] = False,
    as_json: Json = False,
) -> None:
    """Close a ticket as fixed, and draft a notice to each reporter."""
    from worker.setup.bugs import open_bugs
    from worker.upkeep.fixed_notices import settle_notices, waiting_notices

    with open_store(load_settings()) as (store, settings):
        if settings.all_in_shadow:
            raise Refused("In shadow mode no ticket is changed. Set TRIAGE_MODE to review or auto to close one.")
        ledger = open_bugs(settings, store.redis)
        try:
            bug = ledger.close(ticket, "not_planned" if not_planned else "fixed")
        finally:  # it may turn out to be fixed on the tracker already
            settle_notices(ledger, store, settings)
        notices = 0 if not_planned else len(waiting_notices(store, bug.ticket))
    if not_planned:
        text = f"{bug.ticket} is closed as not planned. Its reporters get no notice."
    else:
        next_step = f" `triage bugs approve {bug.ticket}` sends them." if notices else ""
        text = f"{bug.ticket} is closed as fixed. Notices waiting: {notices}.{next_step}"
    print_result(as_json, _row(bug) | {"notices": notices}, text)


@app.command()
def approve(
    ticket: Annotated[str | None, typer.Argument(metavar="[TICKET]", help="Only this ticket's notices.")] = None,
    as_json: Json = False,
) -> None:
    """Send the waiting "it is fixed" notices."""
    from worker.setup.bugs import open_bugs
    from worker.upkeep.fixed_notices import settle_notices, waiting_notices, why_not_in_bulk

    approved = skipped = 0
    with at_the_desk() as reviewer:
        reviewer.require_sending()
        store, settings = reviewer.store, load_settings()
        ledger = open_bugs(settings, store.redis)
        only = None if ticket is None else ledger.find(ticket).ticket
        settle_notices(ledger, store, settings)
        cases = waiting_notices(store, only)
        bugs = {name: _as_it_stands(ledger, name) for name in {case.mails[0].fixed_ticket for case in cases}}
        for case in cases:
            bug = bugs[case.mails[0].fixed_ticket]
            if not (reason := why_not_in_bulk(store, case, bug)):
                try:
                    reviewer.approve(case)
                except Refused as error:
                    reason = str(error)
            approved, skipped = approved + (not reason), skipped + bool(reason)
            if as_json:
                terminal.print_json({"id": case.id, "ticket": bug.ticket, "approved": not reason, "reason": reason})
            elif reason:
                terminal.say(f"Skipped case {case.id}. {reason}", "yellow")
    if not as_json:
        terminal.say(f"Notices approved: {approved}. Skipped: {skipped}." if cases else "No notices are waiting.")


def _as_it_stands(ledger: "Ledger", ticket: str) -> "Bug":
    """It may have been reopened since the last sync."""
    bug = ledger.find(ticket)
    try:
        return ledger.refreshed(bug)
    except NeedsPerson as error:
        terminal.warn(f"Warning: {ticket} could not be read again, so its last known state counts. {error}")
        return bug


def _row(bug: "Bug") -> dict[str, Any]:
    return {
        "ticket": bug.ticket,
        "reporters": bug.reporters,
        "state": bug.state if bug.ticket else "unfiled",
        "incident": bug.incident,
        "title": one_line(bug.title)[:200],
        "url": bug.url,
    }
