"""Makes a lesson of a question and what the team did about it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from backends.encoders.inference import embed
from backends.knowledge import KnowledgeBase
from backends.knowledge.embeddings import MODEL, STORED_AS
from backends.knowledge.query import parse_query
from backends.knowledge.words import terms_of
from backends.language import detect_language
from cases.storage.examples import MAX_BODY, MAX_SUBJECT, text_key
from cases.storage.lessons import Gist, Lesson, Origin
from judgement.said import what_was_said

_MAX_ANSWER = 4000


@dataclass(frozen=True)
class Exchange:
    subject: str
    body: str
    answer: str
    at: datetime
    sender: str = ""

    @property
    def id(self) -> str:
        """The same whenever it is learned again."""
        return lesson_id(text_key(self.subject, self.body), text_key("", self.answer), self.sender.lower())


def lesson_id(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode(errors="replace")).hexdigest()[:16]


def lesson_from(
    exchange: Exchange,
    docs: KnowledgeBase,
    origin: Origin = "past",
    *,
    fits: Sequence[str] = (),
    offered: Sequence[str] = (),
) -> Lesson | None:
    """None if the mail says nothing. `fits`: articles that a person vouched for. `offered`: those of our draft."""
    said = what_was_said(exchange.subject, exchange.body)
    query = parse_query(f"{said.subject}\n{said.text}")
    if not query.whole:
        return None
    basis = docs.basis_of(exchange.answer, fits)
    if offered and not basis.articles and detect_language(exchange.answer) not in ("en", None):
        offered = ()  # it may be our article, translated, which its wording cannot show
    unfit = docs.basis_of("", [name for name in offered if name not in basis.articles]).citations
    gist = Gist(
        # One that speaks of no article never votes, and the embedding is most of what a lesson costs.
        vector=embed([query.whole], MODEL)[0].astype(STORED_AS).tobytes() if basis.citations or unfit else b"",
        terms=np.unique(terms_of(query.whole[:MAX_BODY])).tobytes(),
        voter=lesson_id(exchange.sender.lower() or text_key(said.subject, said.text)),
        fits=basis.citations,
        unfit=unfit,
    )
    return Lesson(
        id=exchange.id,
        origin=origin,
        at=exchange.at,
        subject=said.subject[:MAX_SUBJECT],
        body=said.text[:MAX_BODY],
        answer=exchange.answer[:_MAX_ANSWER],
        sender=exchange.sender.lower(),
        articles=basis.articles,
        found_by=basis.found_by,
        gist=gist,
    )
