"""Commands that watch and steer a running installation."""

from typing import Annotated

import typer

from basics.text import one_line
from cases.errors import SettingsError
from cases.storage import pause as switch
from cases.storage.health import warnings
from desk import terminal
from desk.commands import Json, Mailbox
from desk.connections import Connections, mailbox_named, open_store
from embedded.errors import EmbeddedError
from worker.queues import Waker
from worker.setup.settings_file import load_settings

app, alerts = typer.Typer(), typer.Typer(help="Try the alerts.", no_args_is_help=True)
app.add_typer(alerts, name="alerts")

_MAX_NOTE_CHARACTERS = 200
_WOKEN_AT_ONCE = 200  # the sweep feeds in the rest, so that new mail gets a turn


@app.command()
def status(
    checks: Annotated[list[str] | None, typer.Argument(help="Only these checks, and Redis, decide.")] = None,
    as_json: Json = False,
    prometheus: Annotated[bool, typer.Option("--prometheus", help="Print Prometheus metrics.")] = False,
    mailbox: Mailbox = None,
) -> None:
    """Show how the services and queues are doing. Exits 1 when unhealthy."""
    from desk import status_view
    from worker.health.status import read_status, redis_down, require_checks

    require_checks(checks or ())
    if as_json and prometheus:
        raise SettingsError("Give --json or --prometheus, not both.")
    settings = load_settings()
    try:
        with Connections(settings) as connections:
            report = read_status(redis := connections.redis(), connections.settings)
            if mailbox and report.figures:
                report = report.about([mailbox_named(mailbox, settings, redis)])
    except EmbeddedError as error:
        report = redis_down(error)
    problems = report.problems(checks or ())
    if prometheus:
        from worker.health.metrics import as_prometheus

        print(as_prometheus(report), end="")
    elif as_json:
        terminal.print_json(status_view.as_json(report, problems))
    else:
        status_view.print_status(report, problems)
    raise typer.Exit(1 if problems else 0)


@app.command()
def pause(note: Annotated[str, typer.Option(help="Why, for your colleagues.")] = "") -> None:
    """Stop all sending, on every machine. Mail is still read, drafted and decided."""
    if len(note := one_line(note)) > _MAX_NOTE_CHARACTERS:
        note = note[: _MAX_NOTE_CHARACTERS - 3] + "..."  # a long note is no reason to go on sending
    with open_store(load_settings()) as (store, settings):
        if switch.pause(store.redis, one_line(settings.reviewer_name), note):
            terminal.say("Sending is paused. Replies wait until `triage resume`.")
        elif earlier := switch.current_pause(store.redis):
            terminal.say(f"Sending was already paused {earlier.line()}.")


@app.command()
def resume() -> None:
    """Start sending again, with the replies that waited."""
    with open_store(load_settings()) as (store, settings):
        was_paused = switch.resume(store.redis, one_line(settings.reviewer_name))
        released, waker = switch.release_replies(store), Waker(settings.redis_url.get_secret_value())
        for case_id in released[:_WOKEN_AT_ONCE]:
            waker.case(case_id)
        for warning in warnings(store.redis, settings.mailbox_names):
            terminal.warn(f"Warning: {warning}")
    terminal.say(
        f"Sending is resumed. Replies that waited: {len(released)}." if was_paused else "Sending is not paused."
    )


@alerts.command()
def test() -> None:
    """Send a test alert to each of TRIAGE_ALERT_URLS."""
    from worker.health.alerts.wording import about_service
    from worker.health.channels import channels_of

    settings = load_settings()
    if not settings.sends_alerts:
        settings.require("alert_urls")
    alert, failed = about_service("A test", "Alerts will arrive here.", "info", settings), False
    for number, channel in enumerate(channels_of(settings), 1):
        sent = channel.send(alert)
        failed |= not sent
        terminal.say(f"{number}. {channel.name}: {'sent' if sent else 'FAILED. Check its URL and the network.'}")
    raise typer.Exit(int(failed))
