"""Does rephrasing help? The questions that narrowly miss an article, through the graph with a real model.

python bench/rephrasing.py DATA_FOLDER
"""

import argparse
import time

from real_model import add_arguments, as_mail, read_jsonl, real_services

from judgement.answering.prompts import Draft
from worker.dry_run import dry_run
from worker.insight.scores import Share


class WithoutDrafts:
    """So that the time is the rephrasing's alone."""

    def __init__(self, model):
        self.model = model

    def ask(self, messages, shape, max_tokens):
        return Draft(reply="Not drafted.") if shape is Draft else self.model.ask(messages, shape, max_tokens)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    arguments = parser.parse_args()
    rows = [row for row in read_jsonl(arguments.data / "retrieval.jsonl") if row["id"].startswith("wix")]
    right, wrong, seconds = [], [], 0.0
    with real_services(arguments, rephrase_searches=2) as services:
        services.model.model = WithoutDrafts(services.model.model)
        for row in (row for row in rows if services.docs.search(f"\n{row['question']}").near):
            calls, started = services.model.calls, time.monotonic()
            case = dry_run(services, as_mail("", row["question"]))
            if services.model.calls > calls:
                seconds += time.monotonic() - started
                right.append(any(source.article in row["articles"] for source in case.sources))
                wrong.append(bool(case.sources) and not right[-1])
                print(row["id"], "right" if right[-1] else "wrong" if wrong[-1] else "none", flush=True)
    print(f"Of {len(rows)} questions, {len(right)} were rephrased, at {seconds / max(len(right), 1):.0f} s each.")
    print("Found the right article:", Share.of(right), " A wrong one:", Share.of(wrong))


if __name__ == "__main__":
    main()
