"""The subcommands of `triage`. Each imports what is slow to load only when it runs, so `list` starts quickly."""

from typing import Annotated, Any

import typer

from desk import terminal

Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Mailbox = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of several mailboxes, this one: its name or address.")
]


def day_option(help: str) -> Any:
    return typer.Option(formats=["%Y-%m-%d"], metavar="YYYY-MM-DD", help=help)


def print_result(as_json: bool, row: dict[str, Any], text: str) -> None:
    if as_json:
        terminal.print_json(row)
    else:
        terminal.say(text)
