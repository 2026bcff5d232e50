"""Holds, urgency and intent on mail in other languages: python -m bench.foreign_holds [SHARED] [--errors]

Every language is listed, so the `language` hold does not help. The mails in bench/data/foreign_mail.jsonl are
model-written and model-labelled, and never trained on. Thresholds were set on its "tuning" parts alone.
SHARED is the folder that has real-mail/.
"""

import statistics
import sys
import time
from pathlib import Path

from bench.holds import DATA, SENSITIVE, Row, read
from judgement.holds.foreign import written_in
from judgement.holds.rules import Message, OwnRules
from judgement.intent import Classifier
from judgement.multilingual import LANGUAGES
from judgement.said import what_was_said
from judgement.verdict import Verdict, judge

EMERGENCIES, ROUTINE = ("security", "outage", "data_loss"), ("question", "bug", "feature")
Figures = dict[str, tuple[int, int]]


def verdict_on(row: Row) -> Verdict:
    said = what_was_said(row["subject"], row["body"])
    return judge(Message(said.subject, said.text), Classifier(None), OwnRules(), languages=LANGUAGES)


def is_urgent(verdict: Verdict) -> bool:
    return verdict.urgency in ("high", "critical")


def figures(part: str) -> Figures:
    judged = [(row, verdict_on(row)) for row in read(DATA / "foreign_mail.jsonl") if row["part"] == part]
    emergencies = [(row, each) for row, each in judged if row["kind"] in EMERGENCIES]
    needy = [(row, each) for row, each in judged if row["kind"] not in ROUTINE]
    routine = [(row, each) for row, each in judged if row["kind"] in ROUTINE]
    return {
        "emergencies, urgent": _count([(row, each, is_urgent(each)) for row, each in emergencies], True),
        "need a person, held": _count([(row, each, bool(each.final_holds)) for row, each in needy], True),
        "need a person, hold named": _count([(row, each, row["kind"] in each.holds) for row, each in needy], True),
        "routine, right intent": _count([(row, each, row["kind"] == each.intent) for row, each in routine], True),
        **_false_alarms(routine),
    }


def _false_alarms(judged: list[tuple[Row, Verdict]]) -> Figures:
    sensitive = [(row, each, bool(SENSITIVE & each.holds.keys())) for row, each in judged]
    return {
        "routine, urgent": _count([(row, each, is_urgent(each)) for row, each in judged], False),
        "routine, held as sensitive": _count(sensitive, False),
        "routine, any hold or doubt": _count([(row, each, bool(each.final_holds)) for row, each in judged], False),
    }


def _count(outcomes: list[tuple[Row, Verdict, bool]], wanted: bool) -> tuple[int, int]:
    for row, verdict, outcome in outcomes if "--errors" in sys.argv else []:
        if outcome != wanted:
            print(f"  {row['id']} {row.get('kind', '')} {verdict.intent} {verdict.urgency} {verdict.final_holds}"[:240])
    return sum(outcome for *_, outcome in outcomes), len(outcomes)


def _print(title: str, found: Figures) -> None:
    print(title)
    for name, (count, total) in found.items():
        print(f"  {name:30} {count:3} of {total:3} ({count / total:.0%})")


def main() -> None:
    for part in ("tuning", "final", "hard, tuning", "hard, final"):
        _print(f"Model-written, {part}", figures(part))
    for shared in (Path(given) / "real-mail" for given in sys.argv[1:] if given != "--errors"):
        history = [row for row in read(shared / "history.jsonl") if row["language"] != "en"]
        history = [row for row in history if written_in(row["subject"], row["body"])]
        # Thresholds were set on a third of the history. None of these rows is labelled as routine or not.
        for title, rows in (("other-languages", read(shared / "other-languages.jsonl")), ("history", history)):
            judged, times = [], []
            for row in rows:
                start = time.process_time()
                judged.append((row, verdict_on(row)))
                times.append(time.process_time() - start)
            _print(f"Real, {title}: median {statistics.median(times) * 1000:.0f} ms of CPU", _false_alarms(judged))
        rows = [row for row in read(shared / "holds.jsonl") if row["hold"] and written_in(row["subject"], row["body"])]
        held = [(row, each, bool(each.final_holds)) for row in rows for each in [verdict_on(row)]]
        _print("Real, holds", {"need a person, held": _count(held, True)})


if __name__ == "__main__":
    main()
