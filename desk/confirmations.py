"""What a reviewer at a terminal is told about the change that they have just made."""

from datetime import datetime

from cases.model import Case, Status
from cases.storage.health import read_pulse
from cases.storage.keys import of_mailbox
from cases.storage.reviewers import Reviewers
from desk.actions import Reviewer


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


def sending_down(reviewer: Reviewer, case: Case) -> str:
    """A warning, or "". The case has left the queue, so nothing else would tell them that its reply has to wait."""
    redis = reviewer.store.redis
    pulses = (read_pulse(redis, of_mailbox(part, case.mailbox)) for part in ("smtp", "send"))
    if case.status is not Status.SENDING or not any(pulse.problem for pulse in pulses):
        return ""
    from worker.health.status import read_status  # slow to load

    down = read_status(redis, reviewer.settings).about([case.mailbox]).problems(["smtp"])
    waits = "Warning: Sending is down, so the reply waits in `triage list --status stuck`."
    return f"{waits} {down[0].detail}" if down else ""


def assigned(case: Case) -> str:
    return f"Case {case.id} is assigned to {case.assignee or 'nobody'}."


def without_login(reviewer: Reviewer, assignee: str) -> str:
    """A warning, or "". It may be a mistyped name, or a colleague who only uses the command."""
    logins = Reviewers(reviewer.store.redis).names()
    if not logins or assignee in ("", reviewer.name, *logins):
        return ""
    return f"Warning: {assignee} has no login to the page. These have: {', '.join(logins)}."


def noted(case: Case) -> str:
    return f"The note is on case {case.id}."


def snoozed(case: Case, until: datetime | None) -> str:
    when = f"{until:%Y-%m-%d %H:%M %Z}, or until " if until else ""
    return f"Case {case.id} is snoozed until {when}the customer writes."
