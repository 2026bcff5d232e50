"""What has earned the right to be sent unseen, and withdrawing it."""

import typer

app = typer.Typer()
