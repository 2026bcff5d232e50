"""What has been learned: listing it, removing it, and calling a hold needless."""

import typer

app = typer.Typer()
