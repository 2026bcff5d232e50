"""Our drafts beside what a colleague sent from a mail client instead, as happens to all of them in shadow mode."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from redis import Redis

from backends.knowledge import KnowledgeBase
from cases.errors import TriageError
from cases.model import SYSTEM, Case
from cases.storage.lessons import Lessons
from judgement.learned.teaching import lesson_id
from worker.insight.likeness import IN_WORDS, Likeness, drafted_from, likeness

OpenDocs = Callable[[], KnowledgeBase]  # called only for an answer that the workers have not yet learned from


@dataclass(frozen=True)
class Comparison:
    case_id: str
    mail_key: str
    subject: str
    draft: str
    instead: str
    ours: list[str]
    theirs: list[str] | None = None  # None while it is not known

    @property
    def likeness(self) -> Likeness | None:
        return None if self.theirs is None else likeness(self.ours, self.theirs)

    @property
    def verdict(self) -> str:
        return IN_WORDS[self.likeness] if self.likeness else "the articles could not be read"


def comparisons_in(case: Case) -> Iterator[Comparison]:
    for draft in case.drafts:
        if draft.outcome == "answered_otherwise" and draft.by == SYSTEM:
            ours = drafted_from(draft.sources, len(case.requests))
            yield Comparison(case.id, draft.answers, case.mail.subject, draft.text, draft.instead, ours)


def with_their_articles(pairs: Sequence[Comparison], redis: Redis, docs: OpenDocs | None) -> list[Comparison]:
    ids = [lesson_id(pair.case_id, pair.mail_key) for pair in pairs]
    learned = {lesson.id: lesson for lesson in Lessons(redis).each(ids)}

    def theirs(pair: Comparison, id_: str) -> list[str] | None:
        if (lesson := learned.get(id_)) and lesson.answer and pair.instead.startswith(lesson.answer):
            return lesson.articles
        try:
            return docs().basis_of(pair.instead).articles if docs else None
        except TriageError:
            return None

    return [replace(pair, theirs=theirs(pair, id_)) for pair, id_ in zip(pairs, ids, strict=True)]
