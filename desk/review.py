"""`triage review`: the queue, one case at a time, one key a decision."""

import os
import select
import sys
import termios
import tty

import typer

from cases.errors import TriageError
from cases.model import Case, Status
from desk.actions import Reviewer
from desk.editor import reply_in_editor
from desk.terminal import console, print_case, say, warn

_KEYS = "[a]pprove  [e]dit and send  [d]raft again  [c]ustomer id  [f]ile as a bug  [r]eject  [s]kip  [q]uit"


def outcome(case: Case) -> str:
    """What follows from the decision that was just made."""
    recipients = [case.mail.reply_to, *(case.copies if case.decision and case.decision.to_all else [])]
    files = f", with {', '.join(upload.name for upload in case.files)}" if case.files else ""
    words = {
        Status.SENDING: f"A worker will send the reply to {', '.join(recipients)}{files}.",
        Status.DRAFTING: "It will return to the queue with a new draft.",
        Status.QUEUED: "It will be processed again.",
        Status.PARKED: "It waits in the queue.",
    }
    return f"Case {case.id}: {case.events[-1].by} {case.events[-1].kind}. {words.get(case.status, 'Nothing is sent.')}"


def review_queue(reviewer: Reviewer) -> bool:
    """False if the reviewer quit before the end."""
    seen: set[tuple[str, int]] = set()
    while True:
        ids = reviewer.store.needing_person_ids()
        unseen = (case for case in reviewer.store.each(ids, at_once=1) if (case.id, case.revision) not in seen)
        if not (case := next(unseen, None)):
            break
        console().rule(f"{len(set(ids) - {id_ for id_, _ in seen} | {case.id})} to go")
        print_case(case, audit=False)
        if sys.stdin.isatty():
            _discard_early_keys()
        say("\n" + ("[a]cknowledge  [s]kip  [q]uit" if case.has_refused_copy else _KEYS), "bold")
        if (key := _read_key()) == "q":
            return False
        try:
            if key != "s":
                case = _decide(reviewer, case, key)
                say(outcome(case), "green")
            seen.add((case.id, case.revision))
        except TriageError as error:
            warn(str(error))
    say(f"End of the queue. Still waiting: {len(ids)}." if ids else "Nothing waits for a person.")
    return True


def _decide(reviewer: Reviewer, case: Case, key: str) -> Case:
    if key == "a" and case.has_refused_copy:
        return reviewer.resolve(case, was_sent=True)
    if key == "a":
        return reviewer.approve(case)
    if key == "e":
        return reply_in_editor(reviewer, case)
    if key == "d":
        print("What should change? ", end="", flush=True)
        return reviewer.redraft(case, sys.stdin.readline())
    if key == "f":
        return reviewer.file(case)
    if key == "c":
        print("What is the customer's id? ", end="", flush=True)
        return reviewer.provide(case, sys.stdin.readline())
    return reviewer.reject(case)


def _discard_early_keys() -> None:
    """A key that is held down, or pressed twice, must not decide a case that nobody has read."""
    before = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        while select.select([sys.stdin], [], [], 0.6)[0] and os.read(sys.stdin.fileno(), 1024):
            pass
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, before)


def _read_key() -> str:
    while True:
        try:
            key = (typer.getchar() if sys.stdin.isatty() else sys.stdin.readline().strip("\r") or "q").strip()
        except EOFError:
            return "q"
        # Whole keys only: the up arrow arrives as ESC [ A, which must not approve anything.
        if key.lower() in ("a", "e", "d", "c", "f", "r", "s", "q"):
            return key.lower()
