"""`triage review`: the queue, one case at a time, one key a decision."""

import os
import select
import sys
import termios
import tty

import typer

from cases.errors import Refused, TriageError
from cases.model import Case, Status
from cases.storage.snoozed import wake_snoozed
from cases.storage.viewers import viewers, who_is_here
from desk.actions import Reviewer, Sending
from desk.confirmations import assigned, noted, sending_down, snoozed, without_login
from desk.confirmations import outcome as outcome
from desk.editor import reply_in_editor
from desk.many import Chosen
from desk.moments import read_moment
from desk.terminal import console, print_case, say, warn

_KEYS = frozenset("aeodcfrzmgtsq123")
_BESIDE_THE_DECISION = ("m", "t")  # the case is shown again, still to be decided
_FOR_ANY_CASE = "make it [m]ine  [g]ive it to someone  internal no[t]e  [s]kip  [q]uit"


def review_queue(reviewer: Reviewer) -> bool:
    """False if the reviewer quit before the end."""
    seen: set[tuple[str, int]] = set()
    in_hand: list[str] = []  # it stays, even if a more urgent one has come: the next key is meant for it
    while True:
        wake_snoozed(reviewer.store)
        ids = reviewer.store.needing_person_ids()
        waiting = reviewer.store.each([*(id_ for id_ in in_hand if id_ in ids), *ids], at_once=1)
        if not (case := next((case for case in waiting if (case.id, case.revision) not in seen), None)):
            break
        console().rule(f"{len(set(ids) - {id_ for id_, _ in seen} | {case.id})} to go")
        print_case(case, audit=False, zone=reviewer.zone_of(case))
        if others := viewers(reviewer.store.redis, case.id, but=reviewer.name):
            say(f"\n{who_is_here(others)}", "yellow")
        if sys.stdin.isatty():
            _discard_early_keys()
        say(f"\n{_menu(case)}", "bold")
        if (key := _read_key()) == "q":
            return False
        in_hand = [case.id]
        try:
            if key != "s":
                case, words = _carry_out(reviewer, case, key)
                say(words, "green")
            if key not in _BESIDE_THE_DECISION:
                seen.add((case.id, case.revision))
                in_hand = []
        except TriageError as error:
            warn(str(error))
    say(f"End of the queue. Still waiting: {len(ids)}." if ids else "Nothing waits for a person.")
    return True


def _menu(case: Case) -> str:
    if case.has_refused_copy:
        return f"[a]cknowledge  {_FOR_ANY_CASE}"
    if case.status is Status.UNCONFIRMED:
        return f"Settle it with `triage resolve {case.id} --sent` or `--resend`.\n{_FOR_ANY_CASE}"
    numbers = "".join(f"[{number}]" for number in range(1, len(case.suggestions) + 1))
    return (
        ("[a]pprove  " if case.draft else "")
        + "[e]dit and send  edit, send and keep [o]pen  [r]eject  snoo[z]e\n"
        + (f"{numbers} draft from that suggestion  " if numbers else "")
        + f"[d]raft again  [c]ustomer id  [f]ile as a bug\n{_FOR_ANY_CASE}"
    )


def _carry_out(reviewer: Reviewer, case: Case, key: str) -> tuple[Case, str]:
    if key == "t":
        return reviewer.note(case, _ask("The note, which is never sent:")), noted(case)
    if key == "z":
        typed = _ask("Until when, such as 2h or tomorrow? Enter alone waits for the customer.")
        until = read_moment(typed, reviewer.zone_of(case)) if typed else None
        return reviewer.snooze(case, until), snoozed(case, until)
    if key in ("m", "g"):
        name = reviewer.name if key == "m" else _ask("To whom? Enter alone is nobody.")
        case = reviewer.assign(case, name, Chosen(case.id, assignee=case.assignee).require)
        if warning := without_login(reviewer, case.assignee):
            warn(warning)
        return case, assigned(case)
    if warning := sending_down(reviewer, case := _decide(reviewer, case, key)):
        warn(warning)
    return case, outcome(case)


def _decide(reviewer: Reviewer, case: Case, key: str) -> Case:
    match key:
        case "a":
            return reviewer.resolve(case, was_sent=True) if case.has_refused_copy else reviewer.approve(case)
        case "e" | "o":
            return reply_in_editor(reviewer, case, how=Sending(keep_open=key == "o"))
        case "d":
            return reviewer.redraft(case, _ask("What should change?"))
        case "f":
            return reviewer.file(case)
        case "c":
            return reviewer.provide(case, _ask("What is the customer's id?"))
        case "r":
            return reviewer.reject(case)
    if int(key) > len(case.suggestions):
        raise Refused(f"Case {case.id} has no suggestion {key}. `triage articles WORDS` searches for another.")
    return reviewer.redraft(case, "", article=case.suggestions[int(key) - 1].article)


def _ask(question: str) -> str:
    print(f"{question} ", end="", flush=True)
    if not (line := sys.stdin.readline()):  # Ctrl-D, which is not the empty answer
        raise Refused("Nothing was done.")
    return line.strip()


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
        if key.lower() in _KEYS:
            return key.lower()
