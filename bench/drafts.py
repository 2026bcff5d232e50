"""The draft check's score and time on labelled drafts: python bench/drafts.py [-v] [FILE.jsonl ...]"""

import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path

from backends.encoders.inference import ENTAILER, load
from judgement.draft_check import check_draft


def faults_of(row: dict) -> dict[str, str]:
    return check_draft(row["draft"], mail=row["mail"], sources=row["sources"], ticket=row["ticket"])


def measure(path: Path, verbose: bool) -> None:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    total: Counter[bool] = Counter()
    right: Counter[bool] = Counter()
    times = []
    for row in rows:
        start = time.perf_counter()
        faults = faults_of(row)
        times.append(1000 * (time.perf_counter() - start))
        total[row["sendable"]] += 1
        if row["sendable"] != bool(faults):
            right[row["sendable"]] += 1
        elif verbose:
            print(" ", row["id"], f"stopped: {faults}" if faults else f"passed: {row['draft']!r}")
    print(
        f"{path.name}: stopped {right[False]}/{total[False]} unsound, passed {right[True]}/{total[True]} sound;"
        f" median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


if __name__ == "__main__":
    load(ENTAILER)  # so that the times leave out the one load
    named = [Path(argument) for argument in sys.argv[1:] if argument != "-v"]
    for file in named or sorted((Path(__file__).parent / "data").glob("drafts-*.jsonl")):
        measure(file, "-v" in sys.argv)
