"""Mail through Dovecot, Redis, the real daemon and an SMTP server, with reviewers deciding, under faults.

It passes when every mail has exactly one outcome, no reply arrives twice, no held mail goes out undecided, and work
resumes in time after each fault. Work has resumed when a question delivered after the fault has been answered
automatically, and every case that was in flight has moved. Nor may any case ever stand still for longer than that.
The seed fixes the mail and the faults, not the races.

python -m bench.drill [--mails 1000] [--faults 100] [--seed N] [--saver plain|official] [--flat-out] [--without-claim]
"""

import argparse
import shutil
import signal
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.drill.faults import KINDS
from bench.drill.run import Drill
from bench.drill.setbacks import SETBACKS
from bench.drill.site import GaveUp, Site


def read_options():
    parser = argparse.ArgumentParser("bench.drill", None, __doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--mails", type=int, default=1000, help="besides the questions that probe each fault")
    parser.add_argument("--faults", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--saver", choices=["plain", "official"], default="plain")
    parser.add_argument("--without-claim", action="store_true", help="take the send claim out; the drill must fail")
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND", help=" ".join(KINDS))
    parser.add_argument("--then", nargs="*", choices=SETBACKS, help="setbacks after the verdict; all, unless --only")
    parser.add_argument("--flat-out", action="store_true", help="mail as fast as it is worked off; faults till it ends")
    parser.add_argument("--pace", type=float, default=3.5, help="seconds from one fault to the next")
    parser.add_argument("--limit", type=float, default=60, help="seconds within which work must resume")
    parser.add_argument("--pool", type=int, default=2, help="children of each of the two fast workers")
    parser.add_argument("--folder", type=Path, help="an empty folder in which to keep the log and the data")
    options = parser.parse_args()
    if options.then is None:
        options.then = list(SETBACKS) if options.only == list(KINDS) else []
    if options.faults < len(options.only):
        parser.error(f"--faults must be at least {len(options.only)}, one of each kind. --only picks fewer kinds.")
    if min(options.mails, options.pool, options.pace, options.limit) <= 0:
        parser.error("--mails, --pool, --pace and --limit must be above 0.")
    if options.folder and any(options.folder.glob("*")):
        parser.error(f"{options.folder} is not empty. Name a new folder.")
    return options


def tally(items):
    return ", ".join(f"{count} {item}" for item, count in Counter(items).most_common()) or "none"


def report(drill, site, options):
    print(f"{'fault':22}{'count':>6}{'longest recovery':>18}")
    for kind in options.only:
        struck = [fault for fault in drill.faults if fault.kind == kind and fault.struck_at]
        times = [fault.recovery for fault in struck]
        print(f"{kind:22}{len(struck):6}{f'{max(times):.1f} s' if times and all(times) else 'never':>18}")
    attempts = [attempt for tried in drill.reviewers.attempts.values() for attempt in tried]
    arrivals = [arrival for mails in site.smtp.arrivals.values() for arrival in mails]
    failures = [event.detail.rstrip(".") for case in drill.cases for event in case.events if event.kind == "failed"]
    print(f"Mails: {tally(letter.kind for letter in site.letters.values())}", end="")
    print(f"; {len(drill.deliveries) - options.mails} delivered twice")
    print(f"Outcomes: {tally(case.status for case in drill.cases)}")
    print(f"Replies: {tally('automatic' if arrival.automatic else 'decided' for arrival in arrivals)}")
    print(f"Reviewers: {tally(a.action if a.result == 'taken' else a.result for a in attempts)}")
    print(f"Failed on the way: {tally(failures)}")
    if times := [fault.recovery for fault in drill.faults if fault.recovery]:
        print(f"Recovery: median {statistics.median(times):.1f} s, longest {max(times):.1f} s")
    print(f"Longest that any case stood still: {drill.longest_standstill:.1f} s")
    for kind, seconds in drill.setbacks.items():
        print(f"Then {kind}: at rest again after {seconds:.0f} s")


def main():
    options, started = read_options(), time.monotonic()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that no process is left behind
    folder = (options.folder or Path(tempfile.mkdtemp(prefix="drill-"))).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with Site(folder, options) as site:
            drill = Drill(site, options)
            drill.run()
        report(drill, site, options)
        problems = drill.problems
    except GaveUp as error:
        problems = [str(error)]
    for problem in problems:
        print(f"PROBLEM {problem}")
    seconds = time.monotonic() - started
    print(f"{'FAILED' if problems else 'PASSED'} in {seconds:.0f} s: {options.saver} saver, seed {options.seed}.")
    if problems or options.folder:
        print(f"The daemon's log and Redis's data are in {folder}.")
    else:
        shutil.rmtree(folder, ignore_errors=True)
    return int(bool(problems))


if __name__ == "__main__":
    sys.exit(main())
