"""One decision on many cases. Each stands or falls by itself, so a case that has moved on holds up no other."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cases.decisions import require_revision
from cases.errors import Refused, SettingsError
from cases.model import Case
from desk.actions import Reviewer

MOST_AT_ONCE = 500


@dataclass(frozen=True)
class Chosen:
    """A case as the reviewer saw it. What is None they did not see."""

    id: str
    revision: int | None = None
    assignee: str | None = None

    @classmethod
    def read(cls, text: str) -> "Chosen":
        """From ID, ID:REVISION or ID:REVISION:ASSIGNEE."""
        id_, *seen = text.split(":", 2)
        if seen and not (seen[0].isascii() and seen[0].isdigit() and len(seen[0]) < 10):
            raise SettingsError(f"Name a case as ID or as ID:REVISION, not as {text[:40]!r}.")
        return cls(id_, int(seen[0]) if seen else None, seen[1] if seen[1:] else None)

    def require(self, case: Case) -> None:
        if self.revision is not None:
            require_revision(case, self.revision)
        if self.assignee not in (None, case.assignee):  # assigning raises no revision
            raise Refused(f"Case {case.id} has been assigned to {case.assignee or 'nobody'} meanwhile.")


@dataclass
class Results:
    done: list[Case] = field(default_factory=list)
    lost: list[tuple[Case | None, Refused]] = field(default_factory=list)  # None for one that has been removed


def reject_many(reviewer: Reviewer, chosen: list[Chosen], note: str) -> Results:
    def reject(case: Case, seen: Chosen) -> Case:
        if seen.revision is None:
            require_read(reviewer, case)
        return reviewer.reject(case, note, seen.revision)

    return _each(reviewer, chosen, reject)


def assign_many(reviewer: Reviewer, chosen: list[Chosen], to: str) -> Results:
    return _each(reviewer, chosen, lambda case, seen: reviewer.assign(case, to, seen.require))


def require_read(reviewer: Reviewer, case: Case) -> None:
    """For a decision that names no revision."""
    if reviewer.shown.has_unread_mail(case):
        problem = f"The customer has written since you read case {case.id}, which is now at revision {case.revision}."
        raise Refused(f"{problem} Read it again with `triage show {case.id}`.").on_a_page(problem)


def _each(reviewer: Reviewer, chosen: list[Chosen], decide: Callable[[Case, Chosen], Case]) -> Results:
    if not 0 < len(chosen) <= MOST_AT_ONCE:
        raise SettingsError(f"Choose at least one case, and at most {MOST_AT_ONCE}.")
    results = Results()
    for seen in {seen.id: seen for seen in chosen}.values():
        if not (case := reviewer.store.peek(seen.id)):
            results.lost.append((None, Refused(f"There is no longer a case {seen.id[:40]}.")))
            continue
        try:
            results.done.append(decide(case, seen))
        except Refused as refusal:
            results.lost.append((case, refusal))
    return results
