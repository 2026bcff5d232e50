"""Every figure on real mail, in one run: search, holds, what goes out, and speed.

    python bench/real_mail.py DATA [--only search holds replies speed] [--replies FILE] [--model M] [--openai-url URL]

DATA holds real-mail/ and eval/. Every question counts, also one that a hold stops. The thresholds were set on the
even rows of each help centre and on older history, so the odd rows are reported apart as untuned.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections import Counter
from pathlib import Path

from holds import real_mail_figures
from real_model import add_arguments, as_mail, read_jsonl, real_services, server_memory
from speed import speed_figures

from backends.knowledge import KnowledgeBase
from judgement.said import what_was_said
from worker.dry_run import dry_run
from worker.insight.scores import Share

PARTS = ("search", "holds", "replies", "speed")
CENTRES = ("Thunderbird", "Wix", "TechQA")


def help_centres(data):
    """Each one's folder of articles, and its questions."""
    tidy = read_jsonl(data / "eval/retrieval.jsonl")
    wix = [row | {"subject": "", "body": row["question"]} for row in tidy if row["id"].startswith("wix")]
    forum = [(row, row["question"].partition("\n")) for row in tidy if row["id"].startswith("techqa")]
    return {
        "Thunderbird": (data / "real-mail/kb", read_jsonl(data / "real-mail/questions.jsonl")),
        "Wix": (data / "eval/kb", wix),
        "TechQA": (data / "eval/kb", [row | {"subject": parts[0], "body": parts[2]} for row, parts in forum]),
    }


def print_figures(title, results, figures):
    groups = {name: [r for r in results if r["centre"] == name] for name in dict.fromkeys(r["centre"] for r in results)}
    groups |= {"All": results, "Untuned half": [result for result in results if result["place"] % 2]}
    print(f"\n{title:44}", *(f"{name:18}" for name in groups))
    for name, (counted, holds) in figures.items():
        print(f"{name:44}", *(f"{Share.of([bool(holds(r)) for r in g if counted(r)])!s:18}" for g in groups.values()))


def answerable(result):
    return bool(result["articles"])


def among(count):
    return lambda result: set(result["suggestions"][:count]) & set(result["articles"])


def searched(docs, row):
    said = what_was_said(row["subject"], row["body"])
    found = docs.search(f"{said.subject}\n{said.text}")
    suggestions = [source.article for source in found.sources]
    return row | {"suggestions": suggestions, "likely": found.answerable, "sure": found.strong}


def search(data, home):
    results = []
    for centre, (folder, rows) in help_centres(data).items():
        docs = KnowledgeBase(folder, home)
        results += [searched(docs, row) | {"centre": centre, "place": place} for place, row in enumerate(rows)]
    figures = {
        "Right article first": (answerable, among(1)),
        "Right article among three": (answerable, among(3)),
        "Answerable, and worth a draft": (answerable, lambda r: r["likely"]),
        "Unanswerable, and refused": (lambda r: not answerable(r), lambda r: not r["likely"]),
        "Answerable, and sure": (answerable, lambda r: r["sure"]),
        "Sure, and right": (lambda r: r["sure"], among(1)),
    }
    print_figures("Search, from the articles alone", results, figures)


def handled(services, row):
    calls, started = services.model.calls, time.monotonic()
    case = dry_run(services, as_mail(row["subject"], row["body"]))
    seconds = time.monotonic() - started
    return row | {
        "sent": case.status == "sent",
        "right": bool(case.sources) and all(source.article in row["articles"] for source in case.sources),
        "suggestions": [source.article for source in case.suggestions],
        "sources": [source.article for source in case.sources],
        **case.model_dump(include={"intent", "urgency", "holds", "confidence", "draft", "ticket"}),
        "calls": services.model.calls - calls,
        "opened": any(draft.model for draft in case.drafts),  # named only if words of its own were kept
        "seconds": round(seconds, 1),
    }


def print_choice(results, services, server_pid):
    """What a user chooses a model by. The first mail is left out of the median, because it waits for the loading."""
    if not (asked := [result for result in results if result["calls"]]):
        print("\nNo mail asked the model.")
        return
    memory = server_memory(services.settings, server_pid)
    later = [result["seconds"] for result in asked[1:]]
    figures = {
        "Mails that asked the model": f"{len(asked)} of {len(results)}",
        "Median seconds of such a mail": f"{statistics.median(later):.1f}" if later else "too few",
        "Its first sentence passed the check": Share.of([result["opened"] for result in asked]),
        "Seconds of the first call": f"{services.model.seconds[0]:.1f}",
        "Resident memory of its server, at the end": f"{memory / 1e9:.1f} GB" if memory else "give --server-pid",
    }
    print(f"\n{services.settings.model}, on {services.settings.model_server}")
    for name, figure in figures.items():
        print(f"{name:44} {figure}")


def replies(data, home, services, arguments):
    results = []
    for centre in arguments.centres:
        folder, rows = help_centres(data)[centre]
        rows = rows[: arguments.first]
        services.docs = KnowledgeBase(folder, home)
        services.docs.refresh()  # untimed: a running daemon has its index ready
        results += [handled(services, row) | {"centre": centre, "place": place} for place, row in enumerate(rows)]
    if arguments.replies:
        arguments.replies.write_text("".join(json.dumps(result) + "\n" for result in results))
    figures = {
        "Automatic replies from the right article": (lambda r: r["sent"], lambda r: r["right"]),
        "Answerable, and answered rightly": (answerable, lambda r: r["sent"] and r["right"]),
        "Answerable, and only acknowledged": (answerable, lambda r: r["sent"] and not r["sources"]),
        "Unanswerable, yet sent a reply": (lambda r: not answerable(r), lambda r: r["sent"]),
        "Answerable and held: right article shown": (lambda r: answerable(r) and not r["sent"], among(3)),
        "Answerable and held: drafted from it": (lambda r: answerable(r) and not r["sent"], lambda r: r["right"]),
        "Called urgent": (lambda r: True, lambda r: r["urgency"] in ("high", "critical")),
    }
    print_figures("Through the whole graph", results, figures)
    print("Holds:", dict(Counter(hold for result in results for hold in result["holds"]).most_common()))
    print_choice(results, services, arguments.server_pid)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--replies", type=Path, help="where to write each outcome, to read")
    parser.add_argument("--centres", nargs="+", choices=CENTRES, default=CENTRES, help="for the replies")
    parser.add_argument("--first", type=int, help="only so many questions of each, for the replies")
    parser.add_argument("--server-pid", type=int, help="the process behind --openai-url, whose memory is reported")
    parser.add_argument("--timed", type=int, default=12, help="how many mails the plain approach is timed on")
    arguments = parser.parse_args()
    data, only = arguments.data, set(arguments.only)
    with tempfile.TemporaryDirectory() as home:
        if "search" in only:
            search(data, Path(home))
        if "holds" in only:
            real_mail_figures(data)
        if only & {"replies", "speed"}:
            with real_services(arguments, docs=data / "eval/kb") as services:
                if "replies" in only:
                    replies(data, Path(home), services, arguments)
                if "speed" in only:
                    print("\nSpeed:", json.dumps(speed_figures(services, data, arguments.timed), indent=2))


if __name__ == "__main__":
    main()
