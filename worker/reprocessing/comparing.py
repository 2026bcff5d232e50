"""What differs between a case and its rerun."""

from cases.decisions import decisions_made
from cases.holds import Hold
from cases.model import Case, Status
from cases.storage.batches import Difference
from worker.reprocessing.history import has_our_draft, reached_its_end

# Sending, a conversation or other customers' mail adds these, so a dry run can neither find nor rule out any.
_FROM_OUTSIDE = {
    Hold.WROTE_BACK,
    Hold.BOUNCED,
    Hold.REPLY_CAP,
    Hold.SEND_FAILED,
    Hold.SEND_UNCONFIRMED,
    Hold.INCIDENT,
    Hold.BUG_FIXED,
    Hold.RESTORED,
}
_FROM_LABELS = {Hold.BILLING, Hold.COMPLEX, Hold.URGENT, Hold.UNSURE, Hold.UNKNOWN_CUSTOMER, Hold.NO_DOCS}


def differences(before: Case, after: Case) -> dict[str, Difference]:
    found = {
        "intent": Difference(before=before.intent, after=after.intent),
        "holds": Difference(before=sorted(before.holds), after=sorted(after.holds)),
        "sources": Difference(before=_articles(before), after=_articles(after)),
        "draft": Difference(before=before.draft, after=after.draft),
    }
    changed = {name for name, difference in found.items() if difference.before != difference.after}
    if before.sources != after.sources:  # the same article may say something new
        changed.add("sources")
    return {name: difference for name, difference in found.items() if name in changed}


def foreseen(case: Case, rerun: Case) -> dict[str, Difference]:
    """Only what the installation would now do differently, without what people and later events did to the case."""
    ignored: set[str] = set(_FROM_OUTSIDE)
    if case.status is not Status.FAILED:
        ignored.add(Hold.ERROR)
    if case.corrected:
        ignored |= _FROM_LABELS
    if "redraft" in decisions_made(case, on_newest_mail=True):
        ignored |= {Hold.DRAFT_FAULTS, Hold.UNKNOWN_CUSTOMER}
    holds = dict.fromkeys(rerun.holds.keys() - ignored | case.holds.keys() & ignored, "")
    found = differences(case, rerun.model_copy(update={"holds": holds}))
    if not reached_its_end(case):
        return {name: found[name] for name in found.keys() & {"intent"} if case.intent}
    if not has_our_draft(case) or (case.corrected and not case.needs_person):
        found.pop("draft", None)
    return found


def _articles(case: Case) -> list[str]:
    return [source.article for source in case.sources]
