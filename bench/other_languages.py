"""How well mail in other languages finds English articles, before and after learning the team's history.

    python bench/other_languages.py DATA

DATA holds real-mail/. Only the answers that link an article are learned, as `triage learn` does it, and only those
to mail in English. The history's other linked rows are then further questions, with labels that nobody has reviewed.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from learning import learn, peak_megabytes, searched
from real_model import read_jsonl

from backends.knowledge.citing import LINK
from backends.knowledge.confidence import LIKELY
from backends.language import language_of
from desk.connections import open_store
from worker.insight.scores import Share
from worker.setup.services import open_docs
from worker.setup.settings_file import validated


def measure(title, docs, sets):
    started = time.process_time()
    searched(docs, next(iter(sets.values()))[0])
    print(f"\n{title}. The first search, which makes the vectors, takes {time.process_time() - started:.0f} s of CPU.")
    for name, rows in sets.items():
        results = [searched(docs, row) for row in rows]
        answerable = [result for result in results if result["answerable"]]
        print(f"  {name}")
        print(f"    Right article first: {Share.of([r['first'] for r in answerable])}")
        print(f"    Right article among three: {Share.of([r['three'] for r in answerable])}")
        print(
            f"    Right, of those worth a draft: {Share.of([r['first'] for r in results if r['confidence'] >= LIKELY])}"
        )
        print(f"    Right, of the sure: {Share.of([r['first'] for r in results if r['sure']])}")
        print(
            f"    Mean confidence {statistics.mean(r['confidence'] for r in results):.2f},",
            f"where {statistics.mean(r['first'] for r in results):.2f} are right.",
            f"Median time {1000 * statistics.median(r['seconds'] for r in results):.0f} ms.",
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with real-mail/")
    data = parser.parse_args().data / "real-mail"
    english, others = [], []
    for row in read_jsonl(data / "history.jsonl"):
        if language_of([(row["subject"], row["body"])]) in ("en", None):
            english += [row] if LINK.search(row["answer"]) else []
        elif row["articles"]:
            others.append(row)
    reviewed = read_jsonl(data / "other-languages.jsonl")
    sets = {"Reviewed, set aside": reviewed[1::2], "Reviewed, tuned on": reviewed[::2], "Unreviewed, tuned on": others}
    with tempfile.TemporaryDirectory() as home:
        settings = validated({"home": home, "docs": data / "kb"})
        with open_store(settings) as (store, _):
            docs = open_docs(settings, store.redis)
            docs.refresh()
            measure("From the articles alone", docs, sets)
            print()
            learn(store.redis, settings, english, Path(home) / "past.jsonl")
            measure("After learning", docs, sets)
            print(f"\nPeak memory: {peak_megabytes():.0f} MB.")


if __name__ == "__main__":
    main()
