"""Reads the case page's form, and does what it asks."""

from hashlib import sha256
from typing import cast, get_args
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from flask import abort, request

from basics.text import clean
from cases.decisions import is_decidable
from cases.errors import Refused
from cases.events import Happened
from cases.model import CLOSED, SYSTEM, Case, Intent, Status
from desk.actions import Reviewer, Sending
from desk.frames import frame_for
from desk.moments import read_moment
from desk.web.attaching import form_files
from desk.web.current import desk, login

SENDING = ("send", "keep_open", "again")
_NAMED_BY_BUTTON = {"article": "redraft", "snooze": "snooze", "assign": "assign"}  # its value says with what


def asked_action() -> str:
    implied = (action for field, action in _NAMED_BY_BUTTON.items() if field in request.form)
    return request.form.get("action") or next(implied, "")


def carry_out(person: Reviewer, case: Case, revision: int, action: str) -> None:
    form, to_all = request.form, "to_all" in request.form
    _require_read(case, revision, action)
    if action in SENDING and form.get("internal", "").strip():
        raise Refused("Nothing was sent, because your internal note is not saved. Save it or clear it first.")
    undoable = "undoable" in request.args
    how = Sending(keep_open=action == "keep_open", again=action == "again", undoable=undoable, **form_files())
    match action:
        case "send" | "keep_open" if typed() == as_a_browser_sends(case.draft):
            person.approve(case, revision, to_all=to_all, how=how)
        case "send" | "keep_open" | "again":
            person.reply(case, typed(), revision, to_all=to_all, how=how)
        case "undo":
            person.undo(case, form.get("decision", ""))
        case "redraft":
            person.redraft(case, form.get("note", ""), revision, article=form.get("article", ""))
        case "file":
            person.file(case, revision)
        case "reject":
            person.reject(case, form.get("why", ""), revision)
        case "provide":
            person.provide(case, form.get("customer", ""), revision)
        case "sent" | "resend":
            person.resolve(case, was_sent=action == "sent")
        case "retry":
            person.retry(case)
        case "reopen":
            person.reopen(case)
        case "snooze":
            until = form.get("snooze") or form.get("until", "")
            if not until:
                raise Refused("Choose a day and a time for the snooze to end.")
            person.snooze(case, None if until == "customer" else read_moment(until, _zone()), revision)
        case "end_snooze":
            person.end_snooze(case)
        case "assign":
            person.assign(case, form.get("assign", form.get("assignee", "")))
        case "note":
            person.note(case, form.get("internal", ""))
        case "correct" if form.get("intent") in get_args(Intent):
            from desk.teaching import correct  # slow to load

            correct(person.store, case, person.name, cast(Intent, form["intent"]))
        case "search":
            pass
        case _:
            abort(400, "The form asks for something that the desk cannot do. Open the case again.")


def _require_read(case: Case, revision: int, action: str) -> None:
    """A new hold, a note, or a colleague's mail to the customer leaves the revision as it is."""
    is_open = case.status in CLOSED if action == "again" else is_decidable(case)
    still_waits = case.status is Status.UNCONFIRMED or (is_open and case.revision == revision)
    if action in (*SENDING, "sent", "resend") and still_waits and has_changed(case):
        raise Refused(f"The case changed since you opened it ({what_changed(case)}). Read it again.")


def _zone() -> ZoneInfo | None:
    """The browser's, which only a script can tell us."""
    try:
        return ZoneInfo(request.form.get("zone", ""))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return desk().settings.zone


def typed() -> str:
    return as_a_browser_sends(request.form.get("text", ""))


def frame(case: Case) -> str:
    """What the box starts with if there is no draft."""
    return "" if case.draft and is_decidable(case) else frame_for(case, desk().settings)


def own_words() -> str:
    """Empty for an untouched draft, which gives way to the case's new one."""
    return "" if fingerprint(typed()) == request.form.get("drafted") else typed()


def as_a_browser_sends(text: str) -> str:
    return clean(text).strip()


def fingerprint(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def stamp_of(case: Case) -> str:
    notes = sum(note.by != login().name for note in case.notes)
    return f"{case.revision} {is_decidable(case)} {len(case.holds)} {len(case.replies)} {notes}"


def has_changed(case: Case) -> bool:
    return stamp_of(case) != request.form.get("stamp")


def what_changed(case: Case) -> str:
    """Our own steps follow a customer's mail or a colleague's decision at once, and must not stand in for it."""
    since = case.events[request.values.get("events", 0, type=int) :]
    if any(event.kind == Happened.FOLLOW_UP for event in since):
        return "the customer has written"
    colleagues = [event for event in since if event.by not in (SYSTEM, login().name)]
    return next((f"{event.by}: {event.kind}" for event in reversed(colleagues or case.events)), "")
