"""`triage reprocess`: stored cases through the graph again."""

from typing import Annotated

import typer

from cases.errors import SettingsError
from desk.commands import Json, print_result
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app = typer.Typer()


@app.command()
def reprocess(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Cases, by the start of their id.")] = None,
    status: Annotated[list[str] | None, typer.Option(help="Only cases with this status. May be repeated.")] = None,
    intent: Annotated[list[str] | None, typer.Option(help="Only cases with this intent. May be repeated.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="Only cases from this day on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Only cases up to and including this day.")] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Store the results, in parked and failed cases.")] = False,
    batch: Annotated[str | None, typer.Option(metavar="ID", help="Follow a batch, or read its report again.")] = None,
    cancel: Annotated[str | None, typer.Option(metavar="ID", help="Stop a batch. What it has done stays.")] = None,
    as_json: Json = False,
) -> None:
    """Report what would change if cases were processed now. With no selection: the parked and failed ones."""
    from cases.storage.batches import Batches
    from desk import terminal
    from worker.reprocessing.selecting import Selection, start_or_join

    settings = load_settings()
    selection = Selection.checked(ids or [], status or [], intent or [], since, until, settings.zone)
    if sum([batch is not None, cancel is not None, apply or not selection.is_empty]) > 1:
        raise SettingsError("--batch and --cancel name a batch that exists, so each goes with no other option.")
    from desk.reprocessing import follow, print_report

    with open_store(settings) as (store, settings):
        batches = Batches(store.redis)
        if cancel is not None:
            stopped = batches.cancel(cancel)
            print_result(as_json, stopped.as_json(), stopped.line())
            return
        if batch is not None:
            chosen, is_new = batches.get(batch), False
        elif started := start_or_join(store, selection, "apply" if apply else "dry_run", settings.reviewer_name):
            chosen, is_new = started
        else:
            terminal.warn("No case is parked or failed." if selection.is_empty else "No case fits the selection.")
            return
        if chosen.left:
            verb = "Started" if is_new else "Going on with"
            terminal.warn(f"{verb} batch {chosen.id}: {chosen.left} of {chosen.total} cases to do.")
        try:
            ended = follow(store.redis, settings, chosen.id)
        except KeyboardInterrupt:
            terminal.warn(
                f"Batch {chosen.id} is kept, and running workers go on with it. "
                f"`triage reprocess --batch {chosen.id}` follows it, and `--cancel {chosen.id}` stops it."
            )
            raise typer.Exit(130) from None
        print_report(ended, batches.results(ended.id), as_json=as_json)
        if ended.counts.get("failed"):
            raise typer.Exit(1)
