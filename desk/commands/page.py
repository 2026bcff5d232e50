"""Commands that serve the review page, and say who may log in to it."""

import re
import sys
import time
from contextlib import suppress
from typing import Annotated

import typer

from basics.loopback import is_loopback
from cases.storage.page_address import announce_page
from desk import terminal
from desk.commands import Json
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app, reviewers = typer.Typer(), typer.Typer()
app.add_typer(reviewers, name="reviewers")


@app.command()
def web(
    port: Annotated[int | None, typer.Option(min=0, max=65_535, help="By default TRIAGE_WEB_PORT, or 8025.")] = None,
    host: Annotated[str | None, typer.Option(help="By default TRIAGE_WEB_HOST, or loopback.")] = None,
) -> None:
    """Serve the review page."""
    from cases.storage.reviewers import Reviewers
    from desk.daemon.supervising import stop_on_signals
    from desk.web.app import serving
    from worker.setup.logs import configure_logging

    configure_logging("web", settings := load_settings())
    stop_on_signals()
    with suppress(KeyboardInterrupt), open_store(settings) as (store, settings):
        host = host or settings.web_host
        with serving(store, settings, host, settings.web_port if port is None else port) as address:
            # Nobody can follow a link to "every address of this machine".
            announce_page(store.redis, settings.web_url or re.sub(r"//(0\.0\.0\.0|\[::]):", "//127.0.0.1:", address))
            terminal.warn(f"The review page is at {address}")
            if not Reviewers(store.redis).names():
                terminal.warn("Nobody can log in yet. Add someone with `triage reviewers add NAME`.")
            if not is_loopback(host) and not settings.web_url.startswith("https:"):
                terminal.warn("Warning: other machines may reach it without encryption. See docs/desk.md.")
            while True:
                time.sleep(3600)


@reviewers.callback(invoke_without_command=True)
def list_reviewers(context: typer.Context, as_json: Json = False) -> None:
    """List who may log in to the review page."""
    if context.invoked_subcommand:
        return
    from cases.storage.reviewers import Reviewers

    with open_store(load_settings()) as (store, _):
        names = Reviewers(store.redis).names()
    if as_json:
        for name in names:
            terminal.print_json({"name": name})
    else:
        terminal.say("\n".join(names) or "There is no reviewer. `triage reviewers add NAME` adds one.")


@reviewers.command()
def add(name: str, replace: Annotated[bool, typer.Option("--replace", help="Set a new password.")] = False) -> None:
    """Let someone log in. The password is asked for, or read from standard input."""
    from cases.storage.reviewers import Reviewers

    settings = load_settings()
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    with open_store(settings) as (store, _):
        name = Reviewers(store.redis).add(name, password, replace=replace)
    terminal.say(f"{name} can now log in to the page that `triage web` serves.")


@reviewers.command()
def remove(name: str) -> None:
    """Stop someone from logging in, and end their sessions."""
    from cases.storage.reviewers import Reviewers

    with open_store(load_settings()) as (store, _):
        Reviewers(store.redis).remove(name)
    terminal.say(f"{name} can no longer log in.")
