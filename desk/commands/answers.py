"""`triage answers`: saved answers."""

import typer

app = typer.Typer()
