"""The command that searches the help articles and saved answers, as the case page does."""

from typing import Annotated

import typer

from desk import terminal
from desk.commands import Json, Mailbox
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app = typer.Typer()


@app.command()
def articles(
    words: Annotated[list[str], typer.Argument(metavar="WORDS")], as_json: Json = False, mailbox: Mailbox = None
) -> None:
    """Search the help articles and saved answers."""
    from desk.articles import find_articles
    from desk.site_copy import copy_site_once
    from worker.setup.services import open_docs

    with open_store(load_settings()) as (store, settings):
        (own := settings.chosen(mailbox)).check_paths()
        copy_site_once(own)
        found = find_articles(open_docs(own, store.redis), " ".join(words))
    for source in found:
        if as_json:
            terminal.print_json(source.model_dump())
        else:
            terminal.print_section(f"{source.title} ({source.article})", source.text)
    if not as_json:
        terminal.say("\n`triage redraft ID --article NAME` drafts from one." if found else "Nothing was found.")
