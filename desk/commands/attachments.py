"""The command that saves a customer's attachment."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from cases.errors import Refused, SettingsError
from desk.commands import Json, print_result
from desk.commands.one_case import CaseId, at_the_desk

app = typer.Typer()


@app.command()
def attachment(
    case_id: CaseId,
    number: Annotated[int, typer.Argument(metavar="N", help="As `show` numbers them, from 1.")],
    output: Annotated[
        Path | None, typer.Option(help="A file, a folder, or - for standard output. Default: its own name, here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Save one of a case's attachments."""
    from desk.originals import Originals  # slow to load

    with at_the_desk() as reviewer:
        file = Originals(reviewer.store, reviewer.settings).attachment(reviewer.store.find(case_id), number)
    if str(output) == "-":
        if sys.stdout.isatty():
            raise SettingsError("A stranger's file is not written to a terminal. Pipe it, or name a file.")
        sys.stdout.buffer.write(file.data)
        return
    path = output if output and not output.is_dir() else (output or Path()) / file.name
    try:
        # A name that the sender chose must not replace a file.
        with open(path, "wb" if path == output else "xb", opener=lambda at, how: os.open(at, how, 0o600)) as saved:
            saved.write(file.data)
    except OSError as error:
        raise Refused(f"Cannot write {path}: {error.strerror}. Name another file with --output.") from None
    row = {"name": file.name, "size": len(file.data), "path": str(path)}
    print_result(as_json, row, f"Saved {file.name} ({len(file.data):,} bytes) as {path}.")
