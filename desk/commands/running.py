"""Commands that set the daemon up and run it."""

from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Literal

import typer

from desk import terminal
from desk.commands import Json, Mailbox, day_option
from desk.connections import Connections
from desk.daemon.supervising import ALL_PARTS, Part, run_daemon
from worker.setup.logs import configure_logging
from worker.setup.settings_file import load_settings, settings_path

app = typer.Typer()

Since = Annotated[datetime | None, day_option("Also take mail that arrived on or after this day.")]


@app.command()
def demo() -> None:
    """Run the daemon on sample mail. Nothing leaves this machine."""
    from desk.daemon.demo import run_demo

    run_demo()


@app.command()
def init(
    address: str | None = None,
    provider: Annotated[
        Literal["google", "microsoft", "other"] | None, typer.Option(help="Fills in the servers and sets OAuth up.")
    ] = None,
    oauth_key_file: Annotated[str | None, typer.Option(help="Google: a service account's JSON key.")] = None,
    oauth_tenant: Annotated[str | None, typer.Option(help="Microsoft: the directory (tenant) ID.")] = None,
    oauth_client_id: Annotated[str | None, typer.Option(help="The OAuth application's ID.")] = None,
    imap_url: str | None = None,
    smtp_url: str | None = None,
    docs: Annotated[str | None, typer.Option(help="The folder of help articles.")] = None,
    docs_url: Annotated[str | None, typer.Option(help="The help site. Without --docs, it is copied.")] = None,
    openai_url: Annotated[
        str | None, typer.Option(help="A server with the OpenAI protocol, in place of Ollama.")
    ] = None,
    model: str | None = None,
    mode: str | None = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an existing file.")] = False,
) -> None:
    """Write triage.toml, asking for what is not given."""
    from desk.setup import write_settings

    given = {"address": address, "imap_url": imap_url, "smtp_url": smtp_url, "docs": docs, "model": model, "mode": mode}
    # Secrets have no options, because a command line is visible to everyone on the machine.
    given |= {"oauth_key_file": oauth_key_file, "oauth_tenant": oauth_tenant, "oauth_client_id": oauth_client_id}
    given |= {"provider": provider, "docs_url": docs_url, "openai_url": openai_url}
    write_settings(settings_path(), given, force=force)
    terminal.say(f"Wrote {settings_path()}. Look it over, then run `triage pull`, `triage doctor` and `triage run`.")


@app.command()
def doctor(
    checks: Annotated[list[str] | None, typer.Argument(help="Only these checks.")] = None,
    as_json: Json = False,
    mailbox: Mailbox = None,
) -> None:
    """Check the settings and each connection."""
    from desk.doctor import examine

    status = 0
    for finding in examine(load_settings(), checks or (), mailbox):
        if as_json:
            row = {"check": finding.check, "ok": finding.ok, "step": finding.step or None, "detail": finding.detail}
            terminal.print_json(row | {"warnings": finding.warnings, "mailbox": finding.mailbox or None})
        else:
            whose = f"{finding.mailbox}: " if finding.mailbox else ""
            line = f"{'ok' if finding.ok else 'FAIL':5}{finding.check:10}{whose}{finding.detail}"
            terminal.say(line, "" if finding.ok else "red")
            for warning in finding.warnings:
                terminal.say(f"{'warn':5}{finding.check:10}{warning}", "yellow")
        status = max(status, 2 if finding.wrong_setting else int(not finding.ok))
    raise typer.Exit(status)


@app.command()
def pull(
    accept_shrinking: Annotated[
        bool, typer.Option("--accept-shrinking", help="Take the help site as it is, even if most of it is gone.")
    ] = False,
) -> None:
    """Fetch the models, copy the help site and index the articles now, rather than at the first mail."""
    from desk.daemon.preparing import prepare_encoders
    from desk.model_server import require_answer

    settings = load_settings()
    prepare_encoders(settings, accept_shrinking=accept_shrinking)
    with Connections(settings) as connections:
        connections.fetch_model()
    require_answer(settings)
    terminal.say(f"Ready: the articles are indexed, and {settings.model_server} has {settings.model}.")


def _serve(parts: Collection[Part], since: datetime | None = None) -> None:
    settings = load_settings()
    configure_logging("daemon", settings)
    run_daemon(settings, parts, since.date() if since else None)


@app.command()
def run(since: Since = None) -> None:
    """Run the poller, both workers and the schedule."""
    _serve(ALL_PARTS, since)


@app.command()
def poll(since: Since = None) -> None:
    """Run only the poller."""
    _serve(["poller"], since)


@app.command()
def work(queue: Annotated[Literal["fast", "model"] | None, typer.Option(help="Only this queue.")] = None) -> None:
    """Run only the workers."""
    _serve([queue] if queue else ["fast", "model"])


@app.command()
def beat() -> None:
    """Run only the schedule, which wakes stalled cases."""
    _serve(["beat"])
