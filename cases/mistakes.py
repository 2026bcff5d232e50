"""A reviewer says that a reply which went out was wrong."""

from cases.errors import Refused
from cases.events import Happened
from cases.model import SYSTEM, Case, Event


def sent_draft(case: Case) -> int | None:
    """The place of the last draft of ours that reached the customer, or may have. One that went unseen comes first."""
    ours = [r for r in case.replies if r.draft is not None and case.drafts[r.draft].by == SYSTEM]
    return ([reply for reply in ours if reply.by == SYSTEM] or ours)[-1].draft if ours else None


def called_wrong(case: Case) -> Event | None:
    place = sent_draft(case)
    return next((event for event in case.events if event.kind == Happened.WRONG and event.draft == place), None)


def call_wrong(case: Case, by: str, note: str) -> None:
    if (place := sent_draft(case)) is None:
        raise Refused(
            f"No draft of ours has gone out in case {case.id}, which is {case.status}. "
            "If its draft is wrong, edit or reject it: that counts too."
        )
    if earlier := called_wrong(case):
        problem = f"{earlier.by} called this reply wrong already"
        raise Refused(f"{problem}, at {earlier.at:%Y-%m-%d %H:%M:%S} UTC.").on_a_page(f"{problem}.")
    case.log(Happened.WRONG, note, by, draft=place)
