"""What became of a reviewer's last decision, and whether its reply can still be taken back."""

import time
from dataclasses import dataclass
from typing import Literal

from flask import Blueprint, Response, render_template, request

from cases.events import Happened
from cases.holds import Hold
from cases.model import LONGEST_UNDO, SYSTEM, UNTIL_RESUMED, Case, Status
from desk.listing import is_stuck
from desk.web.current import desk, login, what_you_did
from desk.web.troubles import troubles

pages = Blueprint("outcome", __name__)

Tone = Literal["good", "calm", "warn", "bad"]

_LAST_REPLY = "triage_replied"  # a cookie with a case's id, so that Undo follows the reviewer from page to page
_REPLYING = (Happened.APPROVE, Happened.REPLY, Happened.RESEND)
_STAYING = (Happened.NOTED, Happened.ASSIGNED, Happened.SNOOZED, Happened.WOKEN, Happened.REOPEN, Happened.REJECT)


@dataclass(frozen=True)
class Outcome:
    case: Case
    did: str
    result: str
    tone: Tone


@pages.app_template_global()
def last_outcome() -> Outcome | None:
    if case := desk().store.peek(request.args["after"]) if "after" in request.args else None:
        return _outcome(case)
    case_id = request.cookies.get(_LAST_REPLY)
    if case_id and case_id != (request.view_args or {}).get("case_id") and (case := desk().store.peek(case_id)):
        return outcome if (outcome := _outcome(case)) and outcome.tone != "good" else None
    return None


@pages.app_template_global()
def can_undo(case: Case) -> bool:
    return case.status is Status.SENDING and case.decision is not None and not case.has_claim


@pages.app_template_global()
def why_it_waits(case: Case) -> str:
    """Of a reply that is on its way. Empty while all goes as it should."""
    if case.status is not Status.SENDING:
        return ""
    if case.wake_at == UNTIL_RESUMED or troubles().pause:
        return "Sending is paused. It goes out when sending is resumed."
    if case.failing_since is not None:
        return "The mail server has not taken it. It is tried again, and returns to the queue if that keeps failing."
    if is_stuck(case) or troubles().stop_sending(case.mailbox):
        return "Sending is down, so it has to wait."
    return ""


@pages.get("/cases/<case_id>/outcome")
def show(case_id: str) -> str:
    return render_template("outcome.html", outcome=_outcome(desk().store.find(case_id)))


def remember_reply(response: Response, case: Case) -> None:
    response.set_cookie(_LAST_REPLY, case.id, max_age=2 * LONGEST_UNDO, httponly=True, samesite="Lax")


def _outcome(case: Case) -> Outcome | None:
    mine = [place for place, event in enumerate(case.events) if event.by == login().name]
    if not mine:
        return None
    kind, since = case.events[mine[-1]].kind, case.events[mine[-1] + 1 :]
    if kind in _REPLYING:
        undone_by = next((event.by for event in since if event.kind == Happened.UNDO), SYSTEM)
        result, tone = _of_reply(case, any(event.kind == Happened.SENT for event in since), undone_by)
    elif kind == Happened.UNDO:
        result, tone = "Nothing was sent.", "good"
    else:
        result, tone = "" if kind in _STAYING else f"It is now {case.status}.", "good"
    return Outcome(case, what_you_did(case), result, tone)


def _of_reply(case: Case, went_out: bool, undone_by: str) -> tuple[str, Tone]:
    if case.status is Status.UNCONFIRMED:
        return "The mail server never said whether it took the reply.", "bad"
    if went_out and case.replies and case.replies[-1].state == "bounced":
        return "The reply bounced.", "bad"
    if went_out:
        return "The reply has gone out" + (
            ", and the case stays open." if Hold.KEPT_OPEN in case.holds else "."
        ), "good"
    if why := why_it_waits(case):
        return f"The reply has not gone out. {why}", "warn"
    if case.status is Status.SENDING or case.has_claim:
        left = case.decision.not_before - time.time() if case.decision else 0
        return f"It goes out in {max(left, 1):.0f} s." if left > 0 else "It is being sent.", "calm"
    why = f"{undone_by} took it back" if undone_by != SYSTEM else f"the case is now {case.status}"
    return f"The reply did not go out: {why}.", "bad"
