"""`triage eval`: the product's own judgement on a user's rows, scored where the rows have labels."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, get_args

from backends.rows import Row, read_rows
from basics.progress import progress_bar
from basics.text import clean
from cases.errors import NeedsPerson, SettingsError
from cases.holds import Hold
from cases.model import Intent, Urgency
from desk.offline import offline_services
from desk.terminal import print_json, print_table, say
from judgement import verdict as judging
from judgement.draft_check import check_draft
from judgement.holds.rules import Message
from judgement.said import what_was_said
from worker.insight.scores import Confusion, Share
from worker.setup.services import Services
from worker.setup.settings import Settings

Result = dict[str, Any]


def evaluate_intents(path: Path, services: Services, *, use_model: bool, as_json: bool) -> None:
    rows = read_rows(path, "body")
    intents = [row.label("intent", get_args(Intent)) for row in rows]
    urgencies = [row.label("urgency", get_args(Urgency)) for row in rows]
    must_hold = [row.flag("hold") for row in rows]
    results = _report(rows, lambda row: _judged(row, services, use_model), as_json)
    if as_json:
        return
    _print_scores("Intent", intents, [result["intent"] for result in results])
    _print_scores("Urgency", urgencies, [result["urgency"] for result in results])
    _print_yes_or_no("Holds", "held", "routine", must_hold, [result["holds"] for result in results])
    if not any(intents + urgencies) and must_hold.count(None) == len(rows):
        _print_unlabelled(results, "intent, urgency or hold")
    say(f"\nHeld: {Share.of([bool(result['holds']) for result in results])}")
    say(f"Unsure: {Share.of([Hold.UNSURE in result['holds'] for result in results])}")


def _judged(row: Row, services: Services, use_model: bool) -> Result:
    said = what_was_said(clean(row.text("subject")), clean(row.text("body")), services.policy.own_rules.phrases)
    message = Message(said.subject, said.text, (row.text("sender").lower(),))
    verdict = judging.judge(message, services.classifier, services.policy.own_rules, None, services.policy.languages)
    failure = []
    if use_model and not verdict.sure and not verdict.holds:
        try:
            verdict = judging.with_opinion(
                verdict, judging.second_opinion(message, services.classifier, services.model)
            )
        except NeedsPerson as error:
            failure = [error.hold.value]
    holds = [*verdict.final_holds, *failure]
    return {
        "intent": verdict.intent,
        "urgency": verdict.urgency,
        "holds": holds,
        "confidence": round(verdict.confidence, 3),
    }


def evaluate_search(path: Path, settings: Settings, *, as_json: bool) -> None:
    if settings.articles_folder is None:
        raise SettingsError("TRIAGE_DOCS is not set. Name the folder of help articles, or set TRIAGE_DOCS_URL.")
    rows = read_rows(path, "question")
    labels = [row.texts("articles", separator=r"[,;\n|]") for row in rows]

    def searched(row: Row) -> Result:
        subject, _, body = clean(row.text("question")).partition("\n")
        said = what_was_said(subject, body)
        found = services.docs.search(f"{said.subject}\n{said.text}")
        articles = [source.article for source in found.sources]
        return {"articles": articles, "answerable": found.answerable, "confidence": round(found.confidence, 3)}

    with offline_services(settings) as services:
        results = _report(rows, searched, as_json)
    if as_json:
        return
    if labels.count(None) == len(rows):
        _print_unlabelled(results, "articles")
        return
    for depth in (1, 3):
        hits = [
            not set(label).isdisjoint(r["articles"][:depth]) for label, r in zip(labels, results, strict=True) if label
        ]
        say(f"hit@{depth}: {Share.of(hits)}")
    truth = [None if label is None else bool(label) for label in labels]
    _print_yes_or_no("Abstention", "answerable", "unanswerable", truth, [result["answerable"] for result in results])


def evaluate_drafts(path: Path, *, as_json: bool) -> None:
    rows = read_rows(path, "draft", "sources")
    labels = [row.flag("sendable") for row in rows]
    results = _report(rows, _checked, as_json)
    if as_json:
        return
    if labels.count(None) == len(rows):
        _print_unlabelled(results, "sendable")
    _print_yes_or_no("Drafts", "sound", "faulty", labels, [not result["faults"] for result in results])


def _checked(row: Row) -> Result:
    sources, ticket = row.texts("sources") or [], row.text("ticket") or None
    faults = check_draft(clean(row.text("draft")), mail=clean(row.text("mail")), sources=sources, ticket=ticket)
    return {"faults": list(faults), "fault_details": faults}


def _report(rows: list[Row], judge: Callable[[Row], Result], as_json: bool) -> list[Result]:
    with progress_bar() as bar:
        numbered = enumerate(bar.track(rows, description="Rows"), 1)
        results = [{"id": row.values.get("id", number), **judge(row)} for number, row in numbered]
    for result in results if as_json else []:
        print_json(result)
    return results


def _print_yes_or_no(title: str, yes: str, no: str, labels: Iterable[bool | None], given: Iterable[object]) -> None:
    names = {True: yes, False: no, None: None}
    _print_scores(title, (names[label] for label in labels), (names[bool(answer)] for answer in given))


def _print_scores(title: str, labels: Iterable[str | None], given: Iterable[str | None]) -> None:
    pairs = [(label, answer) for label, answer in zip(labels, given, strict=True) if label and answer]
    if not pairs:
        return
    table = Confusion(pairs)
    say(f"\n{title}: right {table.accuracy}, macro-F1 {table.macro_f1:.3f}", "bold")
    rows = []
    for name in table.labels:
        counts = [table.counts[name, other] for other in table.given]
        rows.append([name, *counts, table.recall(name), table.precision(name), f"{table.f1(name):.2f}"])
    print_table(["Label", *(f"as {name}" for name in table.given), "Recall", "Precision", "F1"], rows)


def _print_unlabelled(results: list[Result], label_names: str) -> None:
    names = [name for name in results[0] if name != "fault_details"]
    print_table(
        names, ([", ".join(v) if isinstance(v := result[name], list) else v for name in names] for result in results)
    )
    say(f"\nNo row has a label ({label_names}), so nothing is scored.")
