"""How often reports of one bug are split, and different bugs merged: python bench/bugs.py [INTENT_JSONL]

Reports arrive in seeded orders. The mails in bench/data are model-written and model-labelled. Rules and thresholds were
tuned on bugs.jsonl, but not on bugs_final.jsonl. The "bug" rows of INTENT_JSONL are taken to be all different bugs.
Add --errors to list the mistakes of the first order.
"""

import json
import random
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from backends.bugs.sameness import Wording, same_bug, vector
from backends.encoders.inference import Vectors

Report = tuple[str, Wording]  # the true bug, and the mail
Known = list[tuple[str, Wording, Vectors]]

DATA = Path(__file__).parent / "data"
ORDERS = 5


def read(path: Path) -> list[Report]:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    bugs = [row for row in rows if row.get("intent", "bug") == "bug"]
    return [(row.get("bug") or row["id"], Wording(row["subject"], row["body"])) for row in bugs]


def feed(reports: list[Report], seed: int) -> Counter[str]:
    """All products share one tracker. A ticket is about the bug of the report that opened it."""
    known: Known = []
    openers: dict[str, Report] = {}
    seen: set[str] = set()
    counts: Counter[str] = Counter()
    for bug, wording in random.Random(seed).sample(reports, len(reports)):
        ticket, error = same_bug(wording, known), ""
        if ticket is None:
            ticket = str(len(openers))
            openers[ticket] = bug, wording
            error = "split" if bug in seen else ""
        elif openers[ticket][0] != bug:
            error = "merged"
        if error and seed == 0 and "--errors" in sys.argv:
            print(f"  {error}: {bug} on {openers[ticket][0]}: {wording.title!r} {wording.description[:120]!r}")
        counts.update([error, "repeats" if bug in seen else "first"])
        seen.add(bug)
        known.append((ticket, wording, vector(wording)))
    return counts


def report(name: str, reports: list[Report], orders: int) -> None:
    runs = [feed(reports, seed) for seed in range(orders)]
    print(f"{name}: {len(reports)} reports of {runs[0]['first']} bugs, in {orders} order(s)")
    for error, among, meaning in (
        ("split", runs[0]["repeats"], "repeat reports that opened a second ticket"),
        ("merged", len(reports), "reports merged into a different bug"),
    ):
        if among:
            counts = [run[error] for run in runs]
            mean = statistics.mean(counts)
            print(f"  {meaning}: {mean:.1f} of {among} ({mean / among:.1%}), by order {counts}")


def speed(reports: list[Report]) -> None:
    """Half of the reports are new. The others are known, among random vectors that make up the 5,000."""
    known: Known = [(bug, wording, vector(wording)) for bug, wording in reports[::2]]
    noise = np.random.default_rng(0).normal(size=(5000 - len(known), len(known[0][2]))).astype(np.float32)
    known += [("other", Wording("", ""), row / np.linalg.norm(row)) for row in noise]
    times = []
    for _, wording in reports[1::2]:
        start = time.perf_counter()
        same_bug(wording, known)
        times.append((time.perf_counter() - start) * 1000)
    print(f"With 5,000 known: median {statistics.median(times):.0f} ms, 90% within {np.percentile(times, 90):.0f} ms")


if __name__ == "__main__":
    speed(read(DATA / "bugs.jsonl"))  # first, while no embedding is cached
    for own in sorted(DATA.glob("bugs*.jsonl")):
        report(own.name, read(own), ORDERS)
    for given in sys.argv[1:]:
        if given != "--errors":
            report(Path(given).name, read(Path(given)), 1)
