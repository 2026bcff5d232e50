"""Commands that teach: from past answers, labelled mail or a correction."""

from collections import Counter
from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from cases.errors import SettingsError
from cases.model import Intent, Urgency
from desk import views
from desk.commands import Json, Mailbox, day_option, print_result
from desk.commands.one_case import CaseId, at_the_desk
from desk.connections import open_store
from desk.terminal import warn
from worker.setup.settings import Settings
from worker.setup.settings_file import load_settings

app = typer.Typer()


@app.command()
def learn(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="[FILE | PATH...]",
            help="JSON Lines or CSV: subject, body, and either answer and date, or intent and, if known, urgency. "
            "With --mail: mbox, Maildir or .eml, and by default the IMAP account.",
        ),
    ] = None,
    mail: Annotated[bool, typer.Option("--mail", help="Learn from past mail and the team's answers to it.")] = False,
    sent: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", exists=True, help="An export of the team's own mail.")
    ] = None,
    since: Annotated[datetime | None, day_option("Only mail from this day on.")] = None,
    as_json: Json = False,
    mailbox: Mailbox = None,
) -> None:
    """Learn from the team's past answers, or teach the classifier from labelled mail."""
    settings = load_settings().chosen(mailbox)
    if mail:
        _learn_mail(settings, paths or [], sent or [], since.date() if since else None, as_json)
    elif sent or since:
        raise SettingsError("--sent and --since go with --mail. Add it, or leave them out.")
    elif not paths or len(paths) > 1:
        raise SettingsError("Name one FILE of JSON Lines or CSV, or add --mail to learn from mail.")
    else:
        _learn_file(settings, paths[0], as_json)


def _learn_file(settings: Settings, file: Path, as_json: bool) -> None:
    from desk import past_answers, teaching

    taught, lines = past_answers.read_taught(file), []
    distinct = {example.key: example.intent for example in taught.examples}
    intents = dict(sorted(Counter(distinct.values()).items()))
    result: dict[str, Any] = {"rows": taught.rows, "learned": 0, "intents": intents}
    with open_store(settings) as (store, _):
        if taught.examples:
            result["learned"] = learned = teaching.learn(store.redis, taught.examples)
            counts = ", ".join(f"{count} {intent}" for intent, count in intents.items())
            lines.append(f"Rows read: {len(taught.examples)} ({counts}). New or changed examples: {learned}.")
        if taught.exchanges:
            tally = past_answers.learn_answers(store.redis, settings, taught.exchanges, len(taught.exchanges))
            result |= {"learned": result["learned"] + tally.learned.total(), "answers": past_answers.as_json(tally)}
            lines.append(past_answers.as_text(tally))
    print_result(as_json, result, "\n".join(lines))


def _learn_mail(settings: Settings, paths: list[Path], sent: list[Path], since: date | None, as_json: bool) -> None:
    from desk import past_answers
    from worker.insight.backtest.archives import open_archive

    if missing := [path for path in paths if not path.exists()]:
        raise SettingsError(f"{missing[0]} does not exist. Name an mbox, a Maildir or .eml files.")
    with open_archive(settings, paths, sent, since, warn) as archive, open_store(settings) as (store, _):
        tally = past_answers.learn_from_mail(store.redis, settings, archive, since)
    answers = past_answers.as_json(tally)
    result = {"rows": tally.read, "learned": tally.learned.total(), "intents": {}, "answers": answers}
    print_result(as_json, result, past_answers.as_text(tally))


@app.command()
def correct(
    case_id: CaseId,
    intent: Annotated[Intent, typer.Option(case_sensitive=False, help="What the mail really is.")],
    urgency: Annotated[Urgency | None, typer.Option(case_sensitive=False, help="How urgent it really is.")] = None,
    as_json: Json = False,
) -> None:
    """Set a case's intent, and teach the classifier from it."""
    from desk import teaching

    with at_the_desk() as reviewer:
        case = teaching.correct(reviewer.store, reviewer.store.find(case_id), reviewer.name, intent, urgency)
    text = f"Case {case.id} is now {intent}, and the classifier has learned from it."
    print_result(as_json, views.summary(case), text)
