"""Commands that teach the classifier."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from cases.model import Intent, Urgency
from desk import views
from desk.commands import Json, print_result
from desk.commands.reviewing import CaseId, at_the_desk
from desk.connections import open_store
from worker.setup.settings_file import load_settings

app = typer.Typer()


@app.command()
def learn(
    file: Annotated[Path, typer.Argument(help="JSON Lines or CSV: subject, body, intent and, if known, urgency.")],
    as_json: Json = False,
) -> None:
    """Teach the classifier from labelled mail."""
    from desk import teaching

    examples = teaching.read_examples(file)
    with open_store(load_settings()) as (store, _):
        learned = teaching.learn(store.redis, examples)
    distinct = {example.key: example.intent for example in examples}
    intents = dict(sorted(Counter(distinct.values()).items()))
    counts = ", ".join(f"{count} {intent}" for intent, count in intents.items())
    text = f"Rows read: {len(examples)} ({counts}). New or changed examples: {learned}."
    print_result(as_json, {"rows": len(examples), "learned": learned, "intents": intents}, text)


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
