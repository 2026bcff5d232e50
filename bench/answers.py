"""Does it still answer? Every Wix question as a mail, through the whole graph with a real model.

python bench/answers.py DATA_FOLDER --replies replies.jsonl
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from real_model import add_arguments, as_mail, read_jsonl, real_services

from judgement.holds.rules import Message, OwnRules, holds_for_text
from worker.dry_run import dry_run
from worker.insight.scores import Share


def run(row, services):
    calls, started = services.model.calls, time.monotonic()
    case = dry_run(services, as_mail("", row["question"]))
    return {
        **row,
        "status": case.status,
        "intent": case.intent,
        "holds": list(case.holds),
        "faults": case.faults,
        "article": case.sources[0].article if case.sources else None,
        "draft": case.draft,
        "calls": services.model.calls - calls,
        "seconds": round(time.monotonic() - started, 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--replies", type=Path, required=True, help="where to write each outcome, to read")
    arguments = parser.parse_args()
    rows = [row for row in read_jsonl(arguments.data / "retrieval.jsonl") if row["id"].startswith("wix")]
    # What a hold rule covers never goes out, whatever the model writes, so it is not run.
    covered = [row for row in rows if holds_for_text(Message("", row["question"]), OwnRules())]
    results = []
    with real_services(arguments) as services, arguments.replies.open("w") as replies:
        for row in (row for row in rows if row not in covered):
            results.append(run(row, services))
            print(json.dumps(results[-1]), file=replies, flush=True)

    answerable = [result for result in results if result["articles"]]
    sent = [result for result in answerable if result["status"] == "sent"]
    print(f"Covered by a hold rule: {Share.of([row in covered for row in rows if row['articles']])} answerable")
    print("Answered from the right article:", Share(sum(r["article"] in r["articles"] for r in sent), len(answerable)))
    print("Answered from another article:", sum(r["article"] not in [*r["articles"], None] for r in sent))
    print("Only acknowledged:", sum(r["article"] is None for r in sent))
    print("Quoted after two failed drafts:", sum("Our help article" in r["draft"] for r in sent))
    print("Held:", dict(Counter(hold for result in answerable for hold in result["holds"])))
    wrongly = [result for result in results if not result["articles"] and result["status"] == "sent"]
    unanswerable = sum(not row["articles"] for row in rows)
    print("Unanswerable, yet answered:", Share(sum(bool(r["article"]) for r in wrongly), unanswerable))
    print("Unanswerable, and acknowledged:", Share(sum(not r["article"] for r in wrongly), unanswerable))


if __name__ == "__main__":
    main()
