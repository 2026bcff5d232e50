"""Proposes a saved answer wherever several customers got much the same reply.

Proposals are worked out when a person asks, and never stored. So they cost the daemon nothing, and a lesson that is
removed leaves no trace in them.
"""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from redis import Redis

from backends.knowledge import KnowledgeBase
from backends.knowledge.words import repeats
from basics.courtesies import without_greeting
from cases.errors import NeedsPerson
from cases.storage import keys
from cases.storage.answers import SavedAnswers
from cases.storage.lessons import Lesson, Lessons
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


class Proposals:
    """Keep one while a process lives: it works them out again only when the lessons have changed."""

    def __init__(self, redis: Redis, docs: KnowledgeBase, signature: str) -> None:
        self._redis, self._docs, self._signature = redis, docs, signature
        self._lock, self._position = threading.Lock(), object()
        self._groups: list[list[str]] = []
        self._worded: dict[str, Proposal | None] = {}

    def waiting(self) -> list[Proposal]:
        """Those with the most customers."""
        store = SavedAnswers(self._redis)
        known = store.settled() + [words_in(answer.text) for answer in store.listed(retired_too=True)]

        def is_new(proposal: Proposal) -> bool:
            own = proposal.words, words_in(PLACEHOLDER.sub("", proposal.text))
            if any(likeness(ours, words) >= ALIKE or repeats(words, ours) for words in known for ours in own):
                return False
            known.append(proposal.words)
            return True

        with self._lock:
            if (position := self._redis.mget(keys.LESSONS_STORE, keys.LESSON_COUNTER)) != self._position:
                self._groups, self._worded, self._position = self._grouped(), {}, position
            return list(islice(filter(is_new, filter(None, map(self._proposal, self._groups))), _AT_ONCE))

    def _grouped(self) -> list[list[str]]:
        """The ids of each customer's newest lesson, newest first."""
        lessons, rows, texts = Lessons(self._redis), [], []
        for lesson in lessons.each(lessons.ids()):
            # An approved draft is what we can say already.
            if lesson.origin != "approved" and len(words := words_in(self._reply(lesson))) >= _FEWEST_WORDS:
                rows.append((lesson.id, lesson.sender or lesson.gist.voter, bool(lesson.articles)))
                texts.append(np.fromiter(words, np.uint32))
        groups = []
        for places in groups_of(texts):
            newest = {rows[place][1]: place for place in places}
            if len(newest) >= FEWEST_CUSTOMERS and 2 * sum(rows[place][2] for place in places) < len(places):
                groups.append([rows[place][0] for place in sorted(newest.values(), reverse=True)])
        return sorted(groups, key=len, reverse=True)

    def _reply(self, lesson: Lesson) -> str:
        return unframed(lesson.answer, self._signature)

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


def _names(lesson: Lesson) -> list[str]:
    """The customer's, as far as their address and our greeting show it."""
    reply = lesson.answer.strip()
    return [lesson.sender.partition("@")[0], reply[: len(reply) - len(without_greeting(reply))]]


def title_for(text: str) -> str:
    """From our own words, so that it holds none of a customer's."""
    words = " ".join(PLACEHOLDER.sub("", text).split())
    return words if len(words) <= 70 else words[:70].rsplit(" ", 1)[0] + "…"
