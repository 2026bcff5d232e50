"""What the commands that take many cases share."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated

import typer

from cases.errors import Refused
from cases.model import Case
from cases.storage.store import CaseStore
from desk import terminal, views
from desk.commands import print_result
from desk.many import Chosen, Results

CaseIds = Annotated[
    list[str],
    typer.Argument(metavar="ID...", help="Cases' ids, or any unique start of each. ID:REVISION refuses a changed one."),
]


def chosen_from(store: CaseStore, typed: list[str]) -> list[Chosen]:
    """A mistyped id is refused before anything is done."""
    return [replace(seen, id=store.find(seen.id).id) for seen in map(Chosen.read, typed)]


def print_results(results: Results, as_json: bool, words: Callable[[Case], str]) -> None:
    for case in results.done:
        print_result(as_json, views.summary(case), words(case))
    if len(results.lost) == 1 and not results.done:
        raise results.lost[0][1]
    for _, refusal in results.lost:
        terminal.warn(str(refusal))
    if results.lost:
        ids = ", ".join(case.id for case, _ in results.lost if case)
        raise Refused(f"Nothing was done to {len(results.lost)} of {len(results.lost) + len(results.done)}: {ids}.")
