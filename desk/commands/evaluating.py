"""The `triage eval` commands."""

from pathlib import Path
from typing import Annotated

import typer

from desk.commands import Json
from worker.setup.settings_file import load_settings

app = typer.Typer(help="Score the classifier, the search or the draft check on your own rows.", no_args_is_help=True)

Rows = Annotated[Path, typer.Argument(metavar="FILE", help="JSON Lines or CSV.")]


@app.command()
def intent(
    file: Rows,
    model: Annotated[bool, typer.Option(help="Ask the model about unsure mail, as consult_model would.")] = True,
    as_json: Json = False,
) -> None:
    """Rows: id, subject, body. Labels: intent, urgency, hold."""
    from desk.evaluating import evaluate_intents
    from desk.offline import offline_services

    with offline_services(load_settings()) as services:
        evaluate_intents(file, services, use_model=model, as_json=as_json)


@app.command()
def search(file: Rows, as_json: Json = False) -> None:
    """Rows: id, question. Label: articles, empty if the docs cannot answer."""
    from desk.evaluating import evaluate_search

    evaluate_search(file, load_settings(), as_json=as_json)


@app.command()
def drafts(file: Rows, as_json: Json = False) -> None:
    """Rows: id, mail, sources, ticket, draft. Label: sendable."""
    from desk.evaluating import evaluate_drafts

    evaluate_drafts(file, as_json=as_json)
