"""Proposes a saved answer wherever several customers got much the same reply.

Proposals are worked out when a person asks, and never stored. So they cost the daemon nothing, and a lesson that is
removed leaves no trace in them.
"""

import hashlib
import threading
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, cast

import numpy as np
from redis import Redis

from backends.knowledge import KnowledgeBase
from backends.knowledge.words import Terms, repeats
from basics.courtesies import without_greeting
from cases.errors import NeedsPerson
from cases.storage import keys
from cases.storage.answers import SavedAnswers
from cases.storage.lessons import Lesson, Lessons, Position
from judgement.answering.framing import without_translated_frame
from judgement.answering.voice import Voice
from judgement.proposals.grouping import ALIKE, groups_of, likeness, words_in
from judgement.proposals.reusing import PLACEHOLDER, as_question, in_common, marked, unframed

FEWEST_CUSTOMERS = 3
_FEWEST_WORDS = 5  # telling ones; less is a courtesy
_COMPARED, _QUESTIONS = 9, 5  # of a group's newest replies
_AT_ONCE = 50


@dataclass(frozen=True)
class Proposal:
    id: str  # follows from the text, so an approval names the words that were read
    title: str
    text: str
    askers: dict[str, str]  # by question
    customers: int
    words: frozenset[int]

    @property
    def questions(self) -> list[str]:
        return list(self.askers)

    @property
    def placeholders(self) -> list[str]:
        return [found[0] for found in PLACEHOLDER.finditer(self.text)]

    @property
    def row(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("id", "title", "text", "questions", "customers", "placeholders")}


class _Reply(NamedTuple):
    lesson: str
    customer: str
    has_article: bool
    words: Terms


class Proposals:
    """Keep one while a process lives: it works them out again only when the lessons have changed."""

    def __init__(
        self, redis: Redis, docs: KnowledgeBase, voice: Voice, mailboxes: Collection[str] | None = None
    ) -> None:
        self._mailboxes = mailboxes
        self._redis, self._docs, self._voice = redis, docs, voice
        self._lock, self._position = threading.Lock(), Position()
        self._replies: dict[str, _Reply | None] = {}
        self._groups: list[list[str]] = []
        self._worded: dict[str, Proposal | None] = {}

    def waiting(self) -> list[Proposal]:
        """Those with the most customers."""
        store = SavedAnswers(self._redis, self._mailboxes)
        known = store.settled() + [words_in(answer.text) for answer in store.listed(retired_too=True)]

        def is_new(proposal: Proposal) -> bool:
            own = proposal.words, words_in(PLACEHOLDER.sub("", proposal.text))
            if any(likeness(ours, words) >= ALIKE or repeats(words, ours) for words in known for ours in own):
                return False
            known.append(proposal.words)
            return True

        with self._lock:
            self._catch_up()
            return list(islice(filter(is_new, filter(None, map(self._proposal, self._groups))), _AT_ONCE))

    def _catch_up(self) -> None:
        store, count = cast(list[bytes | None], self._redis.mget(keys.LESSONS_STORE, keys.LESSON_COUNTER))
        if (now := Position(store or b"", int(count or 0))) == self._position:
            return
        lessons, follows = Lessons(self._redis), now.store == self._position.store and now > self._position
        for id_ in lessons.changes(self._position)[1] if follows else list(self._replies):
            self._replies.pop(id_, None)
        ids = lessons.ids()
        for lesson in lessons.each([id_ for id_ in ids if id_ not in self._replies]):
            is_theirs = self._mailboxes is None or lesson.gist.mailbox in self._mailboxes
            self._replies[lesson.id] = self._to_compare(lesson) if is_theirs else None
        self._groups, self._worded, self._position = _grouped(list(filter(None, map(self._replies.get, ids)))), {}, now

    def _to_compare(self, lesson: Lesson) -> _Reply | None:
        # An approved draft is what we can say already, and a wrong one is not to be said again.
        if lesson.origin in ("approved", "wrong") or len(words := words_in(self._reply(lesson))) < _FEWEST_WORDS:
            return None
        customer = lesson.sender or lesson.gist.voter
        return _Reply(lesson.id, customer, bool(lesson.articles), np.fromiter(words, np.uint32))

    def _reply(self, lesson: Lesson) -> str:
        return unframed(without_translated_frame(lesson.answer, self._voice), self._voice.signature)

    def _proposal(self, group: list[str]) -> Proposal | None:
        if group[0] not in self._worded:
            self._worded[group[0]] = self._word(list(Lessons(self._redis).each(group[:_COMPARED])), len(group))
        return self._worded[group[0]]

    def _word(self, lessons: list[Lesson], customers: int) -> Proposal | None:
        if len(lessons) < FEWEST_CUSTOMERS:
            return None
        words = {lesson.id: words_in(self._reply(lesson)) for lesson in lessons}
        lessons.sort(key=lambda lesson: -sum(likeness(words[lesson.id], other) for other in words.values()))
        text = in_common([marked(self._reply(lesson)) for lesson in lessons])
        if len(words_in(plain := PLACEHOLDER.sub("", text))) < _FEWEST_WORDS:
            return None
        with suppress(NeedsPerson):  # a reviewer's machine may not have the articles
            if self._docs.basis_of(plain).articles:  # one that is newer than the lessons
                return None
        asked = {as_question(one.subject, one.body, _names(one)): one.gist.voter for one in lessons[:_QUESTIONS]}
        askers = {question: voter for question, voter in asked.items() if question}
        id_ = hashlib.sha256(text.encode()).hexdigest()[:8]
        return Proposal(id_, title_for(text), text, askers, customers, words[lessons[0].id])


def _grouped(replies: list[_Reply]) -> list[list[str]]:
    """The ids of each customer's newest lesson, newest first."""
    groups = []
    for places in groups_of([reply.words for reply in replies]):
        newest = {replies[place].customer: place for place in places}
        if len(newest) >= FEWEST_CUSTOMERS and 2 * sum(replies[place].has_article for place in places) < len(places):
            groups.append([replies[place].lesson for place in sorted(newest.values(), reverse=True)])
    return sorted(groups, key=len, reverse=True)


def _names(lesson: Lesson) -> list[str]:
    """The customer's, as far as their address and our greeting show it."""
    reply = lesson.answer.strip()
    return [lesson.sender.partition("@")[0], reply[: len(reply) - len(without_greeting(reply))]]


def title_for(text: str) -> str:
    """From our own words, so that it holds none of a customer's."""
    words = " ".join(PLACEHOLDER.sub("", text).split())
    return words if len(words) <= 70 else words[:70].rsplit(" ", 1)[0] + "…"
