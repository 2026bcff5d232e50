"""What has been learned: listing it, removing it, and calling a hold needless."""

from dataclasses import asdict
from typing import Annotated

import typer

from basics.text import one_line
from desk import learned, terminal
from desk.actions import Reviewer
from desk.commands import Json, print_result
from desk.commands.one_case import CaseId
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app = typer.Typer()
examples = typer.Typer()
app.add_typer(examples, name="examples")

_SHOWN = 50
_ID_CHARACTERS = 10


@app.command()
def needless(
    case_id: CaseId,
    hold: Annotated[str, typer.Argument(help="Its name, as in `list`. Without one, all that can be unlearned.")] = "",
    as_json: Json = False,
) -> None:
    """Say that a hold was needless, so that similar mail is held less. The case itself still waits."""
    from desk.unlearning import call_needless

    with open_store(load_settings()) as (store, settings):
        case = store.find(case_id)
        done = call_needless(store, settings, case, Reviewer(store, settings).name, hold)
    lines = [f"Mail like case {case.id} will be held less for: {', '.join(done.holds)}. The case itself is unchanged."]
    lines += [f"The hold {name} stays. {reason}" for name, reason in done.kept.items()]
    print_result(as_json, {"id": case.id, "needless": done.holds, "kept": done.kept}, "\n".join(lines))


@examples.callback(invoke_without_command=True)
def list_examples(
    context: typer.Context,
    kind: Annotated[learned.Kind | None, typer.Option(case_sensitive=False, help="Only this kind.")] = None,
    search: Annotated[str, typer.Option(help="Only those with all of these words.")] = "",
    limit: Annotated[int | None, typer.Option(min=1, help=f"At most so many: {_SHOWN}, or all with --json.")] = None,
    as_json: Json = False,
) -> None:
    """List what has been learned, newest first, or remove some of it."""
    if context.invoked_subcommand:
        return
    shown = limit or _SHOWN
    with open_store(load_settings()) as (store, _):
        found = learned.listed(store.redis, kind, search, limit if as_json else shown + 1)
    if as_json:
        for each in found:
            terminal.print_json(asdict(each) | {"at": each.at and each.at.isoformat()})
    elif not found:
        terminal.say("No example matches." if kind or search else "Nothing has been learned yet.")
    else:
        terminal.print_table(("ID", "Kind", "Origin", "Date", "Teaches", "Mail"), map(_row, found[:shown]))
        if len(found) > shown:
            terminal.say("There are more. Raise --limit, or narrow the list with --kind or --search.")


@examples.command()
def remove(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Each an id, or a unique start of one.")],
    as_json: Json = False,
) -> None:
    """Remove examples of any kind. Workers follow at once."""
    with open_store(load_settings()) as (store, _):
        removed = learned.remove(store.redis, ids)
    for id_, kind in removed.items():
        print_result(as_json, {"id": id_, "kind": kind}, f"Removed {id_[:_ID_CHARACTERS]} ({kind}).")


def _row(each: learned.Learned) -> tuple[str, ...]:
    mail = one_line(": ".join(filter(None, (each.subject, each.body[:200]))))[:60]
    day = f"{each.at:%Y-%m-%d}" if each.at else "-"
    return each.id[:_ID_CHARACTERS], each.kind, each.origin, day, each.teaches or "-", mail
