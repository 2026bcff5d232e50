"""`triage backtest`: what would have happened to past mail."""

import os
import sys
from contextlib import ExitStack
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cases.errors import TriageError
from desk import terminal
from desk.commands import Json, Mailbox, day_option
from worker.setup.settings_file import load_settings

if TYPE_CHECKING:
    from desk.backtest_report import Report
    from worker.insight.backtest.run import Backtest

app = typer.Typer()


@app.command()
def backtest(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", exists=True, help="mbox, Maildir or .eml. Default: the IMAP account."),
    ] = None,
    sent: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", exists=True, help="An export of the team's own mail.")
    ] = None,
    since: Annotated[datetime | None, day_option("Only from this day on.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="Only the newest N questions.")] = 200,
    output: Annotated[Path, typer.Option(metavar="FILE", help="The HTML report.")] = Path("backtest.html"),
    as_json: Json = False,
    mailbox: Mailbox = None,
) -> None:
    """Report what would have happened to past mail, beside the team's real answers. Nothing is sent or stored."""
    from desk.backtest_report import Report, check_output
    from desk.offline import offline_services
    from worker.insight.backtest.archives import open_archive
    from worker.insight.backtest.run import Backtest

    settings, day = load_settings().chosen(mailbox), since.date() if since else None
    report = Report(model=settings.model)
    with ExitStack() as stack:
        # All of it, since the mail before --since is learned from.
        archive = stack.enter_context(open_archive(settings, paths or [], sent or [], None, report.note))
        check_output(output)
        if not settings.articles_folder:
            report.note("TRIAGE_DOCS is not set, so no question can be answered from an article.")
        services = stack.enter_context(offline_services(settings))
        finished = _run(stack.enter_context(Backtest(services, archive, report.note)), report, day, limit, as_json)
        report.write(output)
    (terminal.warn if as_json else terminal.say)(f"{report.summary()}\nThe report is {output.resolve()}")
    if not finished:
        sys.stdout.flush()
        os._exit(130)  # all is closed, and a normal exit would wait for the draft that is under way


def _run(test: "Backtest", report: "Report", since: date | None, limit: int, as_json: bool) -> bool:
    """False if Ctrl-C ended it early."""
    from concurrent.futures import ThreadPoolExecutor

    from rich.progress import MofNCompleteColumn

    from basics.progress import progress_bar

    with progress_bar(MofNCompleteColumn()) as bar:
        for _ in bar.track(test.scan(), description="Reading"):
            pass
        if not (questions := test.choose(since, limit)):
            period = f" from {since} on" if since else ""
            raise TriageError(f"No customer's mail{period} was found, so there is no report.")
        test.learn(bar.track(test.to_learn(questions), description="Learning"))
        terminal.warn(f"Questions to judge: {len(questions):,}. Ctrl-C stops early, and still writes the report.")
        # In a thread, because the model's client puts Ctrl-C off until it has its answer.
        judging = ThreadPoolExecutor(1)
        try:
            for question in bar.track(questions, description="Judging"):
                report.outcomes.append(outcome := judging.submit(test.judge, question).result())
                if as_json:
                    terminal.print_json(outcome.model_dump(mode="json"))
        except KeyboardInterrupt:
            report.note(f"It was stopped after {len(report.outcomes):,} of {len(questions):,}, newest first.")
            return False
        judging.shutdown()
    return True
