"""`triage report`: a period, summed up."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from cases.errors import SettingsError
from desk import terminal
from desk.commands import Json, Mailbox, day_option
from desk.connections import mailbox_named, open_store
from desk.views import share
from worker.setup.settings_file import load_settings

app = typer.Typer()


@app.command()
def report(
    since: Annotated[datetime | None, day_option("The first day.")] = None,
    until: Annotated[datetime | None, day_option("The last day.")] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write it for a spreadsheet; - for output.")] = None,
    as_json: Json = False,
    mailbox: Mailbox = None,
    ids: Annotated[bool, typer.Option("--ids", help="Add the ids of each row's cases.")] = False,
) -> None:
    """Sum up a period: by default the last 30 days."""
    from desk.comparing import docs_on_demand, print_comparisons
    from desk.report_export import as_csv, as_rows
    from desk.reports import period_of, report_on

    if csv and as_json:
        raise SettingsError("Give --csv or --json, not both.")
    with open_store(load_settings()) as (store, settings):
        only = mailbox_named(mailbox, settings, store.redis) if mailbox else ""
        period = period_of(settings, since and since.date(), until and until.date(), only)
        docs = docs_on_demand(settings.nearest_to(only), store.redis)
        sections = report_on(store, settings, period, docs, only)
    if as_json:
        for row in as_rows(sections, with_cases=ids):
            terminal.print_json(row)
    elif csv == Path("-"):
        sys.stdout.buffer.write(as_csv(sections, with_cases=ids))
    elif csv:
        try:
            csv.write_bytes(as_csv(sections, with_cases=ids))
        except OSError as error:
            raise SettingsError(f"Cannot write {csv}: {error.strerror}. Name another file with --csv.") from None
        terminal.say(f"Wrote {csv}.")
    else:
        terminal.say(f"Mail{only and ' to '}{only} from {period.since} to {period.until}", "bold")
        for section in sections:
            lines = (
                f"{share(figure.count, figure.total):>4}  {f'{figure.count} of {figure.total}':14}"
                + ": ".join(filter(None, [figure.group, figure.label, figure.note]))
                + (f"\n{'':20}{' '.join(figure.cases)}" if ids and figure.cases else "")
                for figure in section.figures
                if figure.total
            )
            terminal.say(f"\n{section.title}", "bold cyan")
            terminal.say("\n".join(filter(None, ["\n".join(lines) or "None in this period.", section.note])))
            print_comparisons(section.comparisons)
