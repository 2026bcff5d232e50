"""Commands with which colleagues share the queue."""

from pathlib import Path
from typing import Annotated

import typer

from cases.errors import SettingsError
from desk import terminal, views
from desk.commands import Json, print_result
from desk.commands.many import CaseIds, chosen_from, print_results
from desk.commands.one_case import CaseId, Revision, at_the_desk
from desk.confirmations import assigned, noted, snoozed, without_login
from desk.editor import read_text
from desk.many import assign_many, require_read
from desk.moments import read_moment

app = typer.Typer()


@app.command()
def assign(
    case_ids: CaseIds,
    to: Annotated[str | None, typer.Option(metavar="NAME", help="Default: you.")] = None,
    nobody: Annotated[bool, typer.Option("--nobody", help="Make them unassigned.")] = False,
    as_json: Json = False,
) -> None:
    """Give cases to a reviewer."""
    if nobody and to is not None:
        raise SettingsError("Give --to or --nobody, not both.")
    with at_the_desk() as reviewer:
        name = "" if nobody else reviewer.name if to is None else to
        results = assign_many(reviewer, chosen_from(reviewer.store, case_ids), name)
        if results.done and (warning := without_login(reviewer, results.done[0].assignee)):
            terminal.warn(warning)
    print_results(results, as_json, assigned)


@app.command()
def note(
    case_id: CaseId,
    text: Annotated[str | None, typer.Argument(help="For your colleagues.")] = None,
    file: Annotated[Path | None, typer.Option(help="Read it from this file, or from - for standard input.")] = None,
    as_json: Json = False,
) -> None:
    """Add an internal note, which is never sent."""
    if (text is None) == (file is None):
        raise SettingsError("Give the note either as TEXT or with --file.")
    words = read_text(file) if file else text or ""
    with at_the_desk() as reviewer:
        case = reviewer.note(reviewer.store.find(case_id), words)
    print_result(as_json, views.summary(case), noted(case))


@app.command()
def snooze(
    case_id: CaseId,
    until: Annotated[
        str | None, typer.Option(metavar="WHEN", help="Such as 2h, 3d, tomorrow or 2027-01-31 14:00.")
    ] = None,
    end: Annotated[bool, typer.Option("--end", help="Bring it back now.")] = False,
    revision: Revision = None,
    as_json: Json = False,
) -> None:
    """Take a case off the queue until a time, or until the customer writes."""
    if end and until:
        raise SettingsError("Give --until or --end, not both.")
    with at_the_desk() as reviewer:
        seen = reviewer.store.find(case_id)
        moment = None if until is None else read_moment(until, reviewer.zone_of(seen))
        if not end and revision is None:
            require_read(reviewer, seen)
        case = reviewer.end_snooze(seen) if end else reviewer.snooze(seen, moment, revision)
    text = f"Case {case.id} is back in the queue." if end else snoozed(case, moment)
    print_result(as_json, views.summary(case), text)
