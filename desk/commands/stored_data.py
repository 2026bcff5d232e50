"""Commands that look after the stored data."""

import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from cases.errors import SettingsError
from desk import terminal
from desk.commands import Json, print_result
from desk.connections import Connections, open_store
from worker.setup.settings_file import load_settings

app = typer.Typer()

_OUT_OF_REACH = ("the mailbox and its Sent folder", "issues on GitHub", "backups", "your customer records")


@app.command()
def forget(
    address: Annotated[str, typer.Argument(metavar="ADDRESS", help="The person's email address.")],
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask to confirm.")] = False,
    as_json: Json = False,
) -> None:
    """Erase a person from all that is stored: cases, checkpoints, examples and bug reports."""
    from worker.upkeep import forgetting

    settings, address = load_settings(), address.strip().lower()
    if not re.fullmatch(r"[^\s<>@,;]+@[^\s<>@,;]*\w", address) or not address.isprintable():
        raise SettingsError(f"{address!r} is not an email address. Give one, such as maya@customer.example.")
    if address in (mailbox.address.lower() for mailbox in settings.each_mailbox()):
        raise SettingsError(f"{address} is the support address, which every case names. Give the person's address.")
    if sys.stdin.isatty() and not yes:
        typer.confirm(f"Erase {address} and all their cases, open ones too? It cannot be undone.", abort=True, err=True)
    with open_store(settings) as (store, settings):
        erased = forgetting.forget(store.redis, settings, address)
    if erased.disk_problem:
        terminal.warn(
            f"Redis's files on disk may still hold the erased data: {erased.disk_problem}\n"
            "Ask whoever runs it for BGREWRITEAOF and a new snapshot."
        )
    text = (
        f"Erased: cases {erased.cases}, mentions in other people's cases {erased.mentions}, "
        f"learned examples {erased.examples}, bug reports {erased.bug_reports}.\n"
        f"You must erase them yourself from: {', '.join(_OUT_OF_REACH)}."
    )
    print_result(as_json, {**asdict(erased), "not_erased": _OUT_OF_REACH}, text)


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it.")], as_json: Json = False
) -> None:
    """Write all stored data to one file. The daemon may be running."""
    from worker.upkeep.backup import back_up

    with open_store(load_settings()) as (store, _):
        tally = back_up(store.redis, file)
    text = f"Wrote {file}. Cases: {tally.cases}, of which open: {tally.open_cases}. It holds customers' mail."
    print_result(as_json, {"file": str(file), **asdict(tally)}, text)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False, help="From `triage backup`.")],
    as_json: Json = False,
) -> None:
    """Load a backup into an empty store. Whatever may have been answered since goes to a person."""
    from worker.upkeep import backup

    with Connections(load_settings()) as connections:
        tally = backup.restore(connections.redis(), file)
    text = (
        f"Restored {file}. Cases: {tally.cases}, of which open: {tally.open_cases}.\n"
        "The open ones, and all mail that has come since the backup, are held as `restored`. "
        "Look in the Sent folder before you answer one."
    )
    print_result(as_json, {"file": str(file), **asdict(tally)}, text)
