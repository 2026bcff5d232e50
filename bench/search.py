"""Search quality by source and by method, and latency on a large folder.

    python bench/search.py quality DATA    DATA holds kb/ and retrieval.jsonl (id, question, articles)
    python bench/search.py latency DATA [--articles 5000]

A row's source is its id up to the first hyphen. `quality` also asks each question in harder settings:

    withheld   the question's own articles are hidden, which makes it unanswerable
    tiny       the folder is 1 to 8 other articles of the same source, with and without the right ones
    as mail    the question is wrapped in a greeting, small talk and a signature (model-written)

`latency` fills a folder with copies of the articles. Their embeddings come from the cache, which is keyed by content,
so the index builds in seconds. Files, rows, vectors and keyword postings are full size, but the vocabulary is not.
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import time
from functools import cache
from itertools import cycle
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

from backends.encoders import inference as encoders
from backends.knowledge import KnowledgeBase, abstention, ranking
from backends.knowledge.folder import scan
from backends.knowledge.index import Index
from backends.knowledge.query import parse_query

MAILS = [
    "Quick question\nHi there,\n\n{}\n\nThanks,\nDana Whitlock\nWhitlock Pottery | 14 Mill Lane | Open Tue-Sat",
    "Help\nDear support team,\n\nI hope you are well. My sister and I have run a small bakery since 2019, and she "
    "used to look after all this before she moved to Lisbon. It has been a busy month with the holidays. {} "
    "Any help is appreciated.\n\nKind regards,\nTom",
    "\nHello! {}\n\nI only took this job over last week and my manager is away until Monday.\n\nSent from my iPhone",
]


def source(row):
    return row["id"].partition("-")[0]


def share(flags):
    flags = list(flags)
    return f"{sum(flags)}/{len(flags)} {sum(flags) / len(flags):.2f}".ljust(14) if flags else "-".ljust(14)


class Searcher:
    """The product's ranking, on an index from which articles can be withheld."""

    def __init__(self, folder, scratch):
        self.folder, self.index = folder, Index(folder, scratch)
        self.stamps = scan(folder).stamps
        with self.index.open() as database:
            self.index.update(database, self.stamps, None)

    def matches(self, question, only=None):
        with self.index.open() as database:
            stamps = self.stamps if only is None else {name: self.stamps[name] for name in only}
            self.index.update(database, stamps, None)
            return ranking.rerank(ranking.candidates(self.index, database, parse_query(question)))


def outcome(row, setting, matches, answerable, articles):
    names = [match.article.path for match in matches]
    rank = next((place for place, name in enumerate(names, 1) if name in row["articles"]), 99)
    evidence = abstention.evidence(matches, articles)
    return {"source": source(row), "setting": setting, "answerable": answerable, "rank": rank, "evidence": evidence}


def hits(name, results, sources):
    cells = [
        share(r["rank"] <= k for r in results if r["answerable"] and wanted in (r["source"], "all"))
        for wanted in [*sources, "all"]
        for k in (1, 3)
    ]
    print(f"{name:24}", *cells)


def ask_everything(rows, full, tiny):
    results, chance, size = [], random.Random(0), len(full.stamps)
    for row, mail in zip(rows, cycle(MAILS)):
        question, right = row["question"], row["articles"]
        results.append(outcome(row, "as given", full.matches(question), bool(right), size))
        results.append(outcome(row, "as mail", full.matches(mail.format(question)), bool(right), size))
        same_source = {name for other in rows if source(other) == source(row) for name in other["articles"]}
        few = chance.sample(sorted(same_source - set(right)), chance.randint(1, 8))
        results.append(outcome(row, "tiny", tiny.matches(question, few), False, len(few)))
        if right:
            results.append(outcome(row, "tiny", tiny.matches(question, few + right), True, len(few + right)))
            results.append(outcome(row, "withheld", full.matches(question, full.stamps.keys() - right), False, size))
    return results


def verdicts(name, results, weight, threshold):
    def passes(result):
        return result["evidence"].answerable(weight, threshold)

    yes = [r for r in results if r["answerable"]]
    print(
        f"{name:24}",
        share(passes(r) for r in yes),
        share(passes(r) and r["rank"] == 1 for r in yes),
        share(not passes(r) for r in results if not r["answerable"]),
        share(r["rank"] == 1 for r in results if r["evidence"].strong()),
    )


def fit(results):
    """Logistic regression gives the weight; the threshold stops 82% of the unanswerable questions."""
    x = np.array([(r["evidence"].lead, r["evidence"].similarity) for r in results])
    z, y = np.c_[(x - x.mean(0)) / x.std(0), np.ones(len(x))], np.array([r["rank"] == 1 for r in results])
    w = np.zeros(3)
    for _ in range(15):
        p = 1 / (1 + np.exp(-z @ w))
        w += np.linalg.solve(z.T * (p * (1 - p)) @ z + 2 * np.eye(3), z.T @ (y - p) - 2 * w)
    lead, similarity = w[:2] / x.std(0)
    scores = x @ [1, similarity / lead]
    return similarity / lead, np.quantile(scores[[not r["answerable"] for r in results]], 0.82)


def quality(kb, rows, scratch):
    sources = sorted({source(row) for row in rows})
    full, tiny = Searcher(kb, scratch / "full"), Searcher(kb, scratch / "tiny")
    print(" " * 24, *(f"{name} hit@{k}".ljust(14) for name in [*sources, "all"] for k in (1, 3)))
    for name, weight in (("keywords", 1000), ("dense", 0), ("dense and keywords", ranking.KEYWORD_WEIGHT)):
        with patch.multiple(ranking, KEYWORD_WEIGHT=weight, relevance=lambda *_: 0):
            hits(name, [outcome(r, "", full.matches(r["question"]), bool(r["articles"]), 0) for r in rows], sources)
    with patch.object(ranking, "relevance", cache(ranking.relevance)):
        results = ask_everything(rows, full, tiny)

    def of(names, *settings):
        return [r for r in results if r["source"] in names and r["setting"] in settings]

    for setting in ("as given", "as mail", "tiny"):
        hits(f"reranked, {setting}", of(sources, setting), sources)
    print(
        "\nThe shipped rule".ljust(25), *(name.ljust(14) for name in ("kept", "kept and right", "abstained")), end=" "
    )
    print("right when strong")
    for setting in ("as given", "withheld", "as mail", "tiny"):
        for name in sources:
            verdicts(f"{name}, {setting}", of([name], setting), abstention.SIMILARITY_WEIGHT, abstention.ANSWERABLE)
    for name in sources if len(sources) > 1 else []:
        weight, threshold = fit(of(set(sources) - {name}, "as given", "withheld"))
        print(f"\nFitted without {name}: weight {weight:.2f}, threshold {threshold:.3f}")
        for setting in ("as given", "withheld"):
            verdicts(f"{name}, {setting}", of([name], setting), weight, threshold)
    return results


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
    print(f"{os.cpu_count()} cores, load {psutil.getloadavg()[0]:.1f}, {encoders.EMBEDDER}, {encoders.RERANKER}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["quality", "latency"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--articles", type=int, default=5000)
    options = parser.parse_args()
    rows = [json.loads(line) for line in (options.data / "retrieval.jsonl").read_text().splitlines()]
    with tempfile.TemporaryDirectory() as scratch:
        if options.what == "quality":
            quality(options.data / "kb", rows, Path(scratch))
        else:
            latency(options.data / "kb", rows, Path(scratch), options.articles)


if __name__ == "__main__":
    main()
