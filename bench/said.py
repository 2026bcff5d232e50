"""Are trimmings set apart, and nothing else? Is mail that asks nothing known, and no other?

python bench/said.py [REAL.jsonl ...] [--show]

The model-written rows came in three parts, and the mistakes on each have since been used for tuning.
The real files hold questions, as `subject` and `body` or as `question`. Of a long one, every nth row is read.
"""

import argparse
import json
import statistics
import textwrap
import time
from collections import defaultdict
from pathlib import Path

from judgement.said import is_plain_thanks, what_was_said, why_no_request
from worker.insight.scores import Share

WRITTEN = Path(__file__).with_name("data") / "said.jsonl"
QUESTION = "Hi,\n\nHow do I export my bookings to a spreadsheet?"
ANSWER = "To export your bookings, open Reports, choose a date range and click Export CSV."
FOOTER = "This email is confidential. {} If you have received it in error, please notify the sender."
REAL_ROWS = 400


def read_jsonl(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def wrapped(text):
    return "\n".join(
        textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False) for line in text.split("\n")
    )


def is_right(row):
    kind, text = row["kind"], row["text"]
    if kind in ("banner", "footer"):
        mails = [f"{QUESTION}\n\n{text}", f"{QUESTION}\n\n{wrapped(text)}"]
        mails += [f"{text}\n\n{QUESTION}", f"{wrapped(text)}\n{QUESTION}"] * (kind == "banner")
        return all(what_was_said("Export", mail).text == QUESTION for mail in mails)
    if kind == "hidden":
        endings = [f"-- \n{text}", f"Regards,\nAnn Lee\n{text}\nLee Ltd", FOOTER.format(text)]
        return all(text in what_was_said("Export", f"{QUESTION}\n\n{ending}").text for ending in endings)
    said = what_was_said(row["subject"], text)
    if kind == "plain thanks":
        return is_plain_thanks(said, ANSWER)
    if kind in ("thanks and more", "request"):
        return not why_no_request(said) and not (kind == "thanks and more" and is_plain_thanks(said, ANSWER))
    return bool(why_no_request(said))


def measure_written(parts, show):
    results = defaultdict(list)
    for row in read_jsonl(WRITTEN):
        if row["part"] in parts:
            results[row["part"], row["kind"]].append(right := is_right(row))
            if show and not right:
                print("    wrong:", row["kind"], repr(row["text"]))
    for (part, kind), rights in sorted(results.items()):
        print(f"model-written, {part}, {kind}, right:", Share.of(rights))


def measure_real(path, show):
    rows = read_jsonl(path)
    unasked, cut, seconds = [], [], []
    for row in rows[:: max(len(rows) // REAL_ROWS, 1)]:
        started = time.process_time()
        said = what_was_said(row.get("subject", ""), row.get("body") or row.get("question", ""))
        unasked.append(bool(why := why_no_request(said)))
        seconds.append(time.process_time() - started)
        cut.append(bool(said.apart))
        if show and why:
            print("    asks nothing:", why, repr(said.subject), repr(said.text[:300]))
        if show and said.apart:
            print("    set apart:", said.apart)
    print(f"{path.name}: taken to ask nothing: {Share.of(unasked)}; with something set apart: {Share.of(cut)}")
    print(f"  median {statistics.median(seconds) * 1000:.0f} ms of processor time a mail")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path, nargs="*")
    parser.add_argument("--parts", nargs="*", default=["dev", "aside", "fresh"], help="of the model-written rows")
    parser.add_argument("--show", action="store_true", help="print the mistakes, and all that is set apart")
    arguments = parser.parse_args()
    measure_written(arguments.parts, arguments.show)
    for path in arguments.real:
        measure_real(path, arguments.show)


if __name__ == "__main__":
    main()
