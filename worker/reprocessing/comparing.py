"""What differs between a case and its rerun."""

from cases.decisions import decisions_made
from cases.holds import Hold, Trait, having
from cases.model import Case, Status
from cases.storage.batches import Difference
from worker.reprocessing.history import has_our_draft, reached_its_end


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
    ignored = set(
        having(Trait.FROM_OUTSIDE | (Trait.FROM_LABELS if case.corrected else Trait(0)), case.holds | rerun.holds)
    )
    if case.status is not Status.FAILED:
        ignored.add(Hold.ERROR)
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
