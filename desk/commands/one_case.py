"""What the commands that work on a case share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from cases.storage import health
from cases.storage.snoozed import wake_snoozed
from desk import terminal
from desk.actions import Reviewer
from desk.connections import open_store
from worker.setup.settings_file import load_settings

CaseId = Annotated[str, typer.Argument(metavar="ID", help="A case's id, or any unique start of it.")]
Revision = Annotated[int | None, typer.Option(help="Refuse unless the case is still at this revision.")]


@contextmanager
def at_the_desk() -> Iterator[Reviewer]:
    with open_store(load_settings()) as (store, settings):
        for warning in health.warnings(store.redis, settings.mailbox_names):
            terminal.warn(f"Warning: {warning}")
        wake_snoozed(store)
        yield Reviewer(store, settings)
