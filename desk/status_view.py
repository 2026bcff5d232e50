"""The status, for people and as JSON."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from desk import terminal
from worker.health.status import Check, Figures, Report, ago

_STYLES = {"down": "red", "unknown": "yellow"}


def as_json(report: Report, problems: list[Check]) -> dict[str, Any]:
    row: dict[str, Any] = {
        "healthy": not problems,
        "problems": [check.name for check in problems],
        "checks": {
            check.name: {"state": check.state, "detail": check.detail} | _whose(check) for check in report.checks
        },
    }
    if not (figures := report.figures):
        return row
    oldest = figures.oldest_open
    return row | {
        "last_good_poll": _iso(figures.last_good_poll) if figures.last_good_poll else None,
        "queues": figures.queues,
        "cases": figures.cases,
        "oldest_open": asdict(oldest) | {"since": _iso(oldest.since)} if oldest else None,
        "paused": figures.paused.model_dump(mode="json") if figures.paused else None,
        "resumed": figures.resumed.model_dump(mode="json") if figures.resumed else None,
        "batches": [batch.as_json() for batch in figures.batches],
    }


def print_status(report: Report, problems: list[Check]) -> None:
    names = [f"{check.kind}@{check.mailbox}" if check.mailbox else check.name for check in report.checks]
    for check, name in zip(report.checks, names, strict=True):
        if check.state != "off":
            state = "DOWN" if check.state == "down" else check.state
            terminal.say(f"{state:9}{name:{max(map(len, names)) + 2}}{check.detail}", _STYLES.get(check.state, ""))
    if report.figures:
        _print_figures(report.figures)
    if problems:
        terminal.say(f"\nUnhealthy: {', '.join(check.name for check in problems)}.", "bold red")
    else:
        terminal.say("\nHealthy.", "bold green")


def _print_figures(figures: Figures) -> None:
    oldest, names = figures.oldest_open, {"person": "waiting for a person"}
    sending = f"on, resumed {figures.resumed.line()}" if figures.resumed else "not paused"
    facts = {
        "Last good poll": ago(figures.last_good_poll) if figures.last_good_poll else "never",
        "Queues": ", ".join(f"{names.get(name, name)} {depth}" for name, depth in figures.queues.items()),
        "Oldest open case": f"{oldest.id}, {oldest.status}, received {ago(oldest.since)}" if oldest else "none",
        "Sending": f"PAUSED {figures.paused.line()}" if figures.paused else sending,
    }
    terminal.say("\n" + "\n".join(f"{name + ':':18}{value}" for name, value in facts.items()))
    if figures.batches:
        terminal.say("\n".join(["\nReprocessing:", *(f"  {batch.line()}" for batch in figures.batches)]))


def _whose(check: Check) -> dict[str, str]:
    return {"mailbox": check.mailbox} if check.mailbox else {}


def _iso(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="seconds")
