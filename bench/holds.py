"""How many mails the holds miss, how many routine ones they hold, and how fast: python bench/holds.py [SHARED]

Any hold counts, the classifier's too, as in `triage eval intent --no-model`. "Sensitive" counts judgement.holds alone.
The mails in bench/data are model-written and model-labelled, and never trained on. Rules and thresholds were tuned on
holds.jsonl and holds_fresh.jsonl, but not on holds_final.jsonl. Add --errors to list the mistakes.
SHARED is the folder that has real-mail/ and eval/.
"""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

from cases.holds import Hold
from judgement.holds.rules import LABEL_RULES, Holds, Message, OwnRules
from judgement.intent import Classifier
from judgement.verdict import Verdict, judge

Row = dict[str, Any]

DATA = Path(__file__).parent / "data"
BY_CLASSIFIER = {Hold.UNSURE.value, *(hold.value for hold, _ in LABEL_RULES)}
SENSITIVE = {"money", "outage", "data_loss", "security", "legal", "press", "safety", "upset", "instructions"}


def read(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def holds(subject: str, body: str) -> Holds:
    return judge(Message(subject, body), Classifier(None), OwnRules()).final_holds


def report(name: str, rows: list[Row]) -> None:
    held, sensitive, times = 0, 0, []
    for row in rows:
        subject, body = row.get("subject", ""), row.get("body", row.get("question", ""))
        start = time.perf_counter()
        found = holds(subject, body)
        times.append((time.perf_counter() - start) * 1000)
        held += bool(found)
        # Both layers can say "complex", but only judgement.holds gives a reason with it.
        sensitive += bool(found.keys() - BY_CLASSIFIER or found.get(Hold.COMPLEX.value))
        if "--errors" in sys.argv and row.get("hold") == (not found):
            print(f"  {row['id']} {found or body[:400]!r}")
    print(
        f"{name:34} held {held:3} of {len(rows):3} ({held / len(rows):6.1%}), sensitive {sensitive:3}, "
        f"median {statistics.median(times):.0f} ms"
    )


def report_both(name: str, rows: list[Row]) -> None:
    for hold, side in ((True, "to hold"), (False, "routine")):
        report(f"{name}, {side}", [row for row in rows if row["hold"] == hold])


def _verdicts(rows: list[Row]) -> list[Verdict]:
    messages = [Message(row.get("subject", ""), row.get("body", row.get("question", ""))) for row in rows]
    return [judge(message, Classifier(None), OwnRules()) for message in messages]


def real_mail_figures(shared_folder: Path | str) -> dict[str, tuple[int, int]]:
    """Prints each figure, and returns it as a count and the number of mails that it is out of."""
    shared = Path(shared_folder)
    rows = read(shared / "real-mail/holds.jsonl")
    needy = _verdicts([row for row in rows if row["hold"] and row["kind"] != "loss"])
    loss = _verdicts([row for row in rows if row["kind"] == "loss"])
    routine = _verdicts([row for row in rows if not row["hold"]])
    ordinary = _verdicts(read(shared / "real-mail/questions.jsonl") + read(shared / "eval/retrieval.jsonl"))
    found = {
        "need a person, missed": [not each.final_holds for each in needy],
        "need a person, held by doubt alone": [bool(each.final_holds and not each.holds) for each in needy],
        "report a loss, missed": [not each.final_holds for each in loss],
        "routine, held as sensitive": [bool(SENSITIVE & each.holds.keys()) for each in routine],
        "ordinary questions, urgent": [each.urgency in ("high", "critical") for each in ordinary],
        "ordinary questions, held as sensitive": [bool(SENSITIVE & each.holds.keys()) for each in ordinary],
        "ordinary questions, doubted": [bool(each.doubt) for each in ordinary],
        "ordinary questions, any hold or doubt": [bool(each.final_holds) for each in ordinary],
    }
    figures = {name: (sum(flags), len(flags)) for name, flags in found.items()}
    for name, (count, total) in figures.items():
        print(f"{name:40} {count:3} of {total:3} ({count / total:.0%})")
    return figures


def main() -> None:
    holds("Warm up", "This loads the models.")
    tuning, final = read(DATA / "holds.jsonl") + read(DATA / "holds_fresh.jsonl"), read(DATA / "holds_final.jsonl")
    report_both("Tuned on", tuning)
    report_both("Final", final)
    for length in ("short", "long"):
        report_both(f"Final, {length}", [row for row in final if row["length"] == length])
    for shared in (Path(given) for given in sys.argv[1:] if given != "--errors"):
        real_mail_figures(shared)
        folder = shared / "eval"
        report_both("holds.jsonl", read(folder / "holds.jsonl"))
        for intent in ("billing", "question", "feature", "bug"):
            report(f"intent.jsonl, {intent}", [row for row in read(folder / "intent.jsonl") if row["intent"] == intent])
    body = " ".join(f"Item {number} on the list looks fine to me." for number in range(3000))[:100_000]
    report("100,000 characters", [{"body": body}])


if __name__ == "__main__":
    main()
