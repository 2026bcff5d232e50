"""How long a search takes in a large folder: python bench/search.py DATA [--articles 5000]

DATA holds kb/ and retrieval.jsonl. The folder is filled with copies of its articles.
Their embeddings come from the cache, which is keyed by content,
so the index builds in seconds. Files, rows, vectors and keyword postings are full size, but the vocabulary is not.
"""

import argparse
import json
import os
import shutil
import tempfile
import time
from itertools import cycle
from pathlib import Path

import numpy as np
import psutil

from backends.encoders import inference as encoders
from backends.knowledge import KnowledgeBase


def latency(kb, rows, scratch, count):
    (folder := scratch / "docs").mkdir()
    for number, path in zip(range(count), cycle(sorted(kb.iterdir()))):
        shutil.copyfile(path, folder / f"{number}-{path.name}")
    base = KnowledgeBase(folder, scratch / "index")

    def timed(work, *arguments):
        start = time.perf_counter()
        work(*arguments)
        return (time.perf_counter() - start) * 1000

    print(f"index of {count} articles: {timed(base.refresh) / 1000:.0f} s")
    print(f"first search: {timed(base.search, 'Warming up'):.0f} ms")
    used = time.process_time()
    median, slow, worst = np.percentile([timed(base.search, row["question"]) for row in rows], [50, 95, 100])
    print(f"{len(rows)} searches: median {median:.0f} ms, 95th percentile {slow:.0f} ms, worst {worst:.0f} ms")
    print(f"processor time a search, all threads: {(time.process_time() - used) * 1000 / len(rows):.0f} ms")
    print(f"the freshness check: {np.median([timed(base.refresh) for _ in range(9)]):.0f} ms")
    (folder / "new.md").write_text("# Feeding the cat\n\nFill the bowl twice a day.")
    print(f"search after an edit: {timed(base.search, 'How often do I feed the cat?'):.0f} ms")
    size = sum(path.stat().st_size for path in (scratch / "index").iterdir())
    print(f"index {size >> 20} MB, process {psutil.Process().memory_info().rss >> 20} MB")
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}, {encoders.EMBEDDER}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--articles", type=int, default=5000)
    options = parser.parse_args()
    rows = [json.loads(line) for line in (options.data / "retrieval.jsonl").read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        latency(options.data / "kb", rows, Path(scratch), options.articles)


if __name__ == "__main__":
    main()
