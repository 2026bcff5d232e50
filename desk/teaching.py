"""Teaching the classifier: from a file of labelled mail, or by correcting a case."""

from collections.abc import Sequence
from pathlib import Path
from typing import cast, get_args

from redis import Redis

from backends.rows import Row, read_rows
from basics.text import clean, one_line
from cases.events import Happened
from cases.model import Case, Intent, Urgency, now
from cases.storage.examples import Example, Examples
from cases.storage.store import CaseStore
from judgement.intent import Classifier
from judgement.said import what_was_said


def read_examples(path: Path) -> list[Example]:
    """Raises at the first bad row, so that a file is learned whole or not at all."""
    return [example_in(row) for row in read_rows(path, "body", "intent")]


def example_in(row: Row) -> Example:
    intent = row.label("intent", get_args(Intent))
    if intent is None:
        raise row.wrong("intent", f"one of {', '.join(get_args(Intent))}")
    subject, body = one_line(row.text("subject")), clean(row.text("body")).strip()
    if not (subject or body):
        raise row.wrong("body", "the mail's text, since it has no subject")
    urgency = cast(Urgency | None, row.label("urgency", get_args(Urgency)))
    return Example(subject, body, cast(Intent, intent), urgency)


def learn(redis: Redis, examples: Sequence[Example]) -> int:
    """Returns how many were new or changed. Trains now, so that no mail has to wait for it."""
    changed = Examples(redis).add(examples)
    Classifier(redis).prepare()
    return changed


def correct(store: CaseStore, seen: Case, by: str, intent: Intent, urgency: Urgency | None = None) -> Case:
    """Relabel a case and learn from the mail that the reviewer saw. Its holds and its draft stay.

    Nobody waits for training here: a correction counts without it, and a worker trains the model later.
    """

    def relabel(case: Case) -> None:
        detail = f"intent {case.intent or 'none'} to {intent}"
        if urgency:
            detail += f", urgency {case.urgency or 'none'} to {urgency}"
        case.log(Happened.CORRECTED, detail, by, intent=intent, urgency=urgency)
        case.intent, case.urgency, case.corrected = intent, urgency or case.urgency, True

    case = store.update(seen.id, relabel)
    mail = seen.mail
    said = what_was_said(mail.subject, mail.text)
    if said.subject.strip() or said.text.strip():
        example = Example(said.subject, said.text, intent, urgency, mail.customer or mail.sender)
        Examples(store.redis).add([example], now())
    return case
