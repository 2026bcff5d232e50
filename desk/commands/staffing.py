"""Commands for the review page, its reviewers, the alerts and the report."""

import sys
import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from cases.errors import SettingsError
from desk import terminal
from desk.commands import Json, day_option
from desk.connections import open_store
from desk.views import share
from worker.setup.settings_file import load_settings

app, reviewers, alerts = typer.Typer(), typer.Typer(), typer.Typer(help="Try the alerts.", no_args_is_help=True)
app.add_typer(reviewers, name="reviewers")
app.add_typer(alerts, name="alerts")


@app.command()
def web(
    port: Annotated[int | None, typer.Option(min=0, max=65_535, help="By default TRIAGE_WEB_PORT, or 8025.")] = None,
    host: Annotated[str | None, typer.Option(help="By default TRIAGE_WEB_HOST, or loopback.")] = None,
) -> None:
    """Serve the review page."""
    from basics.loopback import is_loopback
    from cases.storage.reviewers import Reviewers
    from desk.daemon.supervising import stop_on_signals
    from desk.web.app import serving
    from worker.setup.logs import configure_logging

    configure_logging("web", settings := load_settings())
    stop_on_signals()
    with suppress(KeyboardInterrupt), open_store(settings) as (store, settings):
        host = host or settings.web_host
        with serving(store, settings, host, settings.web_port if port is None else port) as address:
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


@alerts.command()
def test() -> None:
    """Send a test alert to each of TRIAGE_ALERT_URLS."""
    from worker.health.alerts.watch import channels_of
    from worker.health.alerts.wording import about_service

    settings = load_settings()
    settings.require("alert_urls")
    alert, failed = about_service("A test", "Alerts will arrive here.", "info", settings), False
    for number, channel in enumerate(channels_of(settings), 1):
        sent = channel.send(alert)
        failed |= not sent
        terminal.say(f"{number}. {channel.name}: {'sent' if sent else 'FAILED. Check its URL and the network.'}")
    raise typer.Exit(int(failed))


@app.command()
def report(
    since: Annotated[datetime | None, day_option("The first day.")] = None,
    until: Annotated[datetime | None, day_option("The last day.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it for a spreadsheet; - for output.")] = None,
    as_json: Json = False,
) -> None:
    """Sum up a period: by default the last 30 days."""
    from desk.report_export import as_csv, as_rows
    from worker.insight.report import Period, build_report
    from worker.setup.bugs import open_bugs

    if csv and as_json:
        raise SettingsError("Give --csv or --json, not both.")
    period = Period.of(since and since.date(), until and until.date())
    with open_store(load_settings()) as (store, settings):
        sections = build_report(store, open_bugs(settings, store.redis), period)
    if as_json:
        for row in as_rows(sections):
            terminal.print_json(row)
    elif csv == Path("-"):
        sys.stdout.buffer.write(as_csv(sections))
    elif csv:
        try:
            csv.write_bytes(as_csv(sections))
        except OSError as error:
            raise SettingsError(f"Cannot write {csv}: {error.strerror}. Name another file with --csv.") from None
        terminal.say(f"Wrote {csv}.")
    else:
        terminal.say(f"Mail from {period.since} to {period.until}", "bold")
        for section in sections:
            lines = (
                f"{share(figure.count, figure.total):>4}  {f'{figure.count} of {figure.total}':14}"
                + ": ".join(filter(None, [figure.group, figure.label, figure.note]))
                for figure in section.figures
                if figure.total
            )
            terminal.say(f"\n{section.title}", "bold cyan")
            terminal.say("\n".join(filter(None, ["\n".join(lines) or "None in this period.", section.note])))
