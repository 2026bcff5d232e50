"""What has earned the right to be sent unseen, and withdrawing it."""

from typing import Annotated

import typer

from desk import terminal
from desk.actions import Reviewer
from desk.commands import Json, Mailbox, print_result
from desk.commands.one_case import CaseId
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app = typer.Typer()

_COLUMNS = ("state", "approved", "not_approved", "sent_unseen", "wrote_back", "wrong", "needs")
_CHANGES_PRINTED = 10


@app.command()
def autonomy(as_json: Json = False, mailbox: Mailbox = None) -> None:
    """Show what has earned the right to be sent unseen, and what the rest still needs."""
    from desk.autonomy_view import overview

    with open_store(load_settings()) as (store, settings):
        seen = overview(store.redis, settings := settings.chosen(mailbox))
    if as_json:
        changes = [change | {"at": change["at"].isoformat()} for change in seen.changes]
        for kind, rows in (("bound", [seen.bound]), ("topic", seen.topics), ("change", changes)):
            for row in rows:
                terminal.print_json({"kind": kind} | row)
        return
    if settings.mailboxes:
        terminal.say(f"The mailbox {settings.mailbox_name}. Each earns for itself: --mailbox shows another.", "bold")
    terminal.say("\n".join(seen.lines) + "\n")
    for trial in seen.bound["thresholds"]:
        terminal.say(f"{trial['approved']} of {trial['judged']} approved: {trial['drafts']}")
    if not seen.topics:
        terminal.say("\nNo topic has evidence yet. It comes from decisions on drafts that only the mode holds.")
        return
    terminal.say("")
    headers = ["Topic"] + [column.replace("_", " ").capitalize() for column in _COLUMNS]
    terminal.print_table(headers, ([row[column] for column in ("label", *_COLUMNS)] for row in seen.topics))
    terminal.print_section(
        "Latest changes",
        *(
            f"{terminal.clock(c['at'], settings.zone)} {c['topic'] or 'Some drafts'} {c['what']}. {c['why']}"
            for c in seen.changes[:_CHANGES_PRINTED]
        ),
    )


@app.command()
def wrong(
    case_id: CaseId,
    note: Annotated[str, typer.Option(help="What was wrong with it, for the audit trail.")] = "",
    as_json: Json = False,
) -> None:
    """Say that a reply was wrong. Its topic goes back to review at once."""
    from desk.autonomy_view import after_wrong

    with open_store(load_settings()) as (store, settings):
        topics = Reviewer(store, settings).wrong(case := store.find(case_id), note)
    print_result(as_json, {"id": case.id, "withdrawn": topics}, after_wrong(topics, settings.nearest_to(case.mailbox)))
