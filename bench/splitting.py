"""How often is a mail with one request split, and how often is one with several split rightly?

python bench/splitting.py DATA_FOLDER [--show]
"""

import argparse
import json
import statistics
import time
from collections import defaultdict
from pathlib import Path

from judgement.requests import split_requests
from worker.insight.scores import Share


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def public_texts(folder):
    groups = defaultdict(list)
    for row in read_jsonl(folder / "retrieval.jsonl"):
        groups["Wix questions" if row["id"].startswith("wix") else "IBM forum questions"].append(("", row["question"]))
    for row in read_jsonl(folder / "intent.jsonl"):
        groups[f"intent: {row['intent']}"].append((row["subject"], row["body"]))
    return groups


def is_right(row, pieces):
    """`requests` has a phrase from each request. Each must be in its own piece, in order."""
    phrases = row["requests"]
    return len(pieces) == len(phrases) and all(phrase in piece for phrase, piece in zip(phrases, pieces, strict=True))


def measure_written(path, show):
    results, seconds = [], []
    for row in read_jsonl(path):
        started = time.perf_counter()
        results.append((row, split_requests(row["subject"], row["body"])))
        seconds.append(time.perf_counter() - started)
    several = [(row, pieces) for row, pieces in results if row["requests"]]
    print(f"{path.name} (model-written)")
    print("  several requests, exactly right:", Share.of([is_right(row, pieces) for row, pieces in several]))
    print("    not split at all:", Share.of([not pieces for _, pieces in several]))
    print("    too few pieces:", Share.of([0 < len(pieces) < len(row["requests"]) for row, pieces in several]))
    print("    too many pieces:", Share.of([len(pieces) > len(row["requests"]) for row, pieces in several]))
    print("  one request, wrongly split:", Share.of([bool(pieces) for row, pieces in results if not row["requests"]]))
    print(f"  median {statistics.median(seconds) * 1000:.1f} ms a mail")
    for row, pieces in results:
        if show and not is_right(row, pieces):
            print(f"    {len(row['requests']) or 1} wanted:", pieces or repr(row["body"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="print the split public texts and the mistakes")
    arguments = parser.parse_args()
    for name, mails in sorted(public_texts(arguments.data).items()):
        results = [split_requests(subject, text) for subject, text in mails]
        print(f"{name}, split:", Share.of([bool(pieces) for pieces in results]))
        for pieces in filter(None, results if arguments.show else []):
            print("   ", [piece if len(piece) < 200 else f"{piece[:110]} ... {piece[-80:]}" for piece in pieces])
    for path in sorted(Path(__file__).with_name("data").glob("requests*.jsonl")):
        measure_written(path, arguments.show)


if __name__ == "__main__":
    main()
