"""What learning from past answers gains on real mail, and what it costs.

    python bench/learning.py DATA [--rows N]

DATA holds real-mail/. Its history is learned as `triage learn` does it, without the column `articles`. With --rows,
the newest N rows are learned; beyond the history's length they are varied copies, and only the costs are measured.
"""

import argparse
import json
import random
import resource
import statistics
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from real_model import read_jsonl

from backends.knowledge.citing import LINK
from cases.storage.lessons import Lessons
from desk import past_answers
from desk.connections import open_store
from judgement.said import what_was_said
from worker.insight.scores import Share
from worker.setup.services import open_docs
from worker.setup.settings_file import validated

LATER, PRECISION = 400, 0.8


def copies(history, count):
    """Each from another customer, and with a tenth of its words left out."""
    chance = random.Random(0)
    for number in range(count):
        row = history[number % len(history)]
        body = " ".join(word for word in row["body"].split(" ") if chance.random() > 0.1)
        yield row | {"body": body, "sender": f"{number}@customer.example"}


def learn(redis, settings, rows, file):
    with file.open("w") as lines:
        for row in rows:
            print(json.dumps({name: value for name, value in row.items() if name != "articles"}), file=lines)
    started, cpu = time.monotonic(), time.process_time()
    exchanges = past_answers.read_taught(file).exchanges
    print(past_answers.as_text(past_answers.learn_answers(redis, settings, exchanges, len(exchanges))))
    print(f"Learning took {time.monotonic() - started:.0f} s ({time.process_time() - cpu:.0f} s of CPU).")
    print(f"Peak memory: {peak_megabytes():.0f} MB, and {redis.info()['used_memory'] / 1e6:.0f} MB in Redis.")


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def searched(docs, row):
    said, started = what_was_said(row["subject"], row["body"]), time.monotonic()
    found = docs.search(f"{said.subject}\n{said.text}")
    right = [source.article in row["articles"] for source in found.sources]
    return {
        "seconds": time.monotonic() - started,
        "answerable": bool(row["articles"]),
        "first": any(right[:1]),
        "three": any(right[:3]),
        "sure": found.strong,
        "confidence": found.confidence,
    }


def print_quality(title, results):
    answerable, sure = [r for r in results if r["answerable"]], [r for r in results if r["sure"]]
    print(f"\n{title}")
    print(f"  Right article first: {Share.of([r['first'] for r in answerable])}")
    print(f"  Right article among three: {Share.of([r['three'] for r in answerable])}")
    print(
        f"  Answered rightly at the shipped threshold: {Share.of([r['sure'] and r['first'] for r in answerable])},",
        f"at a precision of {Share.of([r['first'] for r in sure])}",
    )
    right, threshold = best_threshold(results)
    print(
        f"  Answered rightly at {PRECISION:.0%} precision: {Share(right, len(answerable))},",
        f"at the threshold {threshold:.3f}, which is picked afterwards and so flatters",
    )


def best_threshold(results):
    """The most right answers that any threshold gives at the precision, and that threshold."""
    ranked = sorted(results, key=lambda result: -result["confidence"])
    # By confidence, since no threshold can part results that tie.
    cuts = {
        result["confidence"]: (right, sent)
        for sent, (result, right) in enumerate(zip(ranked, accumulate(int(r["first"]) for r in ranked), strict=True), 1)
    }
    return max(((right, cut) for cut, (right, sent) in cuts.items() if right / sent >= PRECISION), default=(0, 1))


def print_later(redis, settings, rows):
    linked = [row for row in rows if row["articles"]]
    later = linked[-min(LATER, len(linked) // 2) :]
    docs, lessons, day = open_docs(settings), Lessons(redis), later[0]["date"]
    older = [lesson for lesson in lessons.each(lessons.ids()) if lesson.at.date().isoformat() < day]
    for lesson in older:
        docs.voters.add(lesson)
    with docs.unchanging():
        title = f"The last {len(later)} linked rows, after the {len(older):,} answers from before {day}"
        print_quality(title, [searched(docs, row) for row in later])
        guesses = [(docs.basis_of(LINK.sub("", row["answer"])).articles, row["articles"]) for row in later]
    right = [guess[0] in articles for guess, articles in guesses if guess]
    print(f"  With its links taken out, the answer's wording finds the article: {Share(sum(right), len(later))}")
    print(f"  Where the wording names an article, it is the linked one: {Share.of(right)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="a folder with real-mail/")
    parser.add_argument("--rows", type=int, help="how many rows to learn")
    arguments = parser.parse_args()
    data = arguments.data / "real-mail"
    history = sorted(read_jsonl(data / "history.jsonl"), key=lambda row: row["date"])
    questions, count = read_jsonl(data / "questions.jsonl"), arguments.rows or len(history)
    is_real = count <= len(history)
    with tempfile.TemporaryDirectory() as home:
        settings = validated({"home": home, "docs": data / "kb"})
        with open_store(settings) as (store, _):
            docs = open_docs(settings, store.redis)
            docs.refresh()
            if is_real:
                print_quality("Reviewed questions, from the articles alone", [searched(docs, row) for row in questions])
                print()
            rows = history[-count:] if is_real else copies(history, count)
            learn(store.redis, settings, rows, Path(home) / "past.jsonl")
            results = [searched(docs, row) for row in questions]
            first, *others = (1000 * result["seconds"] for result in results)
            print(
                f"A search takes {statistics.median(others):.0f} ms in the median, and {max(others):.0f} ms at most.",
                f"The first, which loads the lessons, takes {first:.0f} ms. Peak memory: {peak_megabytes():.0f} MB.",
            )
            if is_real:
                print_quality("Reviewed questions, after learning", results)
                print_later(store.redis, settings, rows)


if __name__ == "__main__":
    main()
