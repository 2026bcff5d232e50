"""Ranks articles by meaning and by words. A cross-encoder adds nothing on long, rambling mail, so none is used."""

import sqlite3
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from backends.encoders import inference as encoders
from backends.encoders.inference import Vectors
from backends.knowledge.backlog import Job
from backends.knowledge.citing import Catalogue
from backends.knowledge.embeddings import MODEL
from backends.knowledge.index import Article, Saved, Shelf, stored_article
from backends.knowledge.passages import Passage
from backends.knowledge.query import Query
from backends.knowledge.words import Terms, terms_of

CANDIDATES = 10
# All are on the scale of cosine similarity.
PASSAGES_WEIGHT, WHOLE_ARTICLE_WEIGHT, COSINE_WEIGHT, BM25_WEIGHT = 0.7, 0.3, 0.45, 0.05
_SOFTNESS = 0.05  # of the maximum over passages: an article about the subject beats one that mentions it
_RAMBLES_FROM = 0.05
_SAME_QUESTION = 0.8
VOTE_WEIGHT = 1.2


class Vote(NamedTuple):
    """What the team's own answers say of an article: about 1 if it answered every question like this one."""

    total: float = 0
    of_one: float = 0  # the most of it that rests on a single customer


_NO_VOTE = Vote()


class Voters(Protocol):
    def votes(self, vector: Vectors, terms: Terms, catalogue: Catalogue, model: str = MODEL) -> dict[int, Vote]: ...

    def unembedded(self) -> list[Job]:
        """What must be done before they can vote with the multilingual encoder."""


@dataclass(frozen=True)
class Match:
    article: Article
    question: str  # the query, short enough for a cross-encoder
    similarities: Vectors  # of each passage to the query
    vector: Vectors  # of the best passage
    score: float
    name: str = ""
    place: int = 0  # on the shelf
    vote: Vote = _NO_VOTE
    saved: Saved | None = None
    allies: frozenset[int] = frozenset()  # the places of those that give the same answer
    language: str = "en"  # the article's
    asked_in: str = "en"
    vote_weight: float = VOTE_WEIGHT

    @property
    def passage(self) -> Passage:
        return self.article.passages[self.similarities.argmax()]

    @property
    def in_english(self) -> bool:
        """Both it and the question, so that the English encoders and word rules apply."""
        return self.language == self.asked_in == "en"

    @property
    def only_on_the_subject(self) -> bool:
        """Of a saved answer. It is short and answers one thing, yet scores high for anything on its subject."""
        return self.saved is not None and float(self.similarities.max()) < _SAME_QUESTION


def candidates(
    shelf: Shelf, database: sqlite3.Connection, query: Query, voters: Voters | None = None, only: str = ""
) -> list[Match]:
    """Best first. `only` names the one article to look in."""
    whole, ask = encoders.embed([query.whole, query.ask], MODEL)
    to_whole, to_ask = (products(shelf.vectors, vector) for vector in (whole, ask))
    # The rest of a mail is mostly detail that helps. Where it only blurs what is asked, it is left out.
    rambles = to_ask.max() > to_whole.max() + _RAMBLES_FROM
    asked = ask if rambles else (2 * whole + ask) / np.linalg.norm(2 * whole + ask)
    similarities = products(shelf.vectors, asked)
    terms = terms_of(f"{query.subject} {query.ask if rambles else query.whole}", query.language)
    bm25 = shelf.words.bm25(terms)
    scores = (
        by_meaning(shelf, asked, similarities)
        + COSINE_WEIGHT * shelf.words.cosines(terms)
        + BM25_WEIGHT * bm25 / (bm25.max() or 1)
    )
    votes = voters.votes(whole, terms_of(query.whole), shelf.catalogue) if voters else {}
    question = query.ask if rambles or len(query.whole) > 500 else query.whole
    return best_of(shelf, database, question, similarities, scores, votes, only)


def by_meaning(shelf: Shelf, asked: Vectors, similarities: Vectors) -> Vectors:
    closest = _SOFTNESS * np.log(np.add.reduceat(np.exp(similarities / _SOFTNESS), shelf.starts[:-1]))
    return np.asarray(PASSAGES_WEIGHT * closest + WHOLE_ARTICLE_WEIGHT * products(shelf.centres, asked))


def best_of(
    shelf: Shelf,
    database: sqlite3.Connection,
    question: str,
    similarities: Vectors,
    scores: Vectors,
    votes: dict[int, Vote],
    only: str = "",
    vote_weight: float = VOTE_WEIGHT,
) -> list[Match]:
    first = np.argsort(-scores, kind="stable")[:2]
    scores[list(votes)] += [vote_weight * vote.total for vote in votes.values()]
    order = [p for p, name in enumerate(shelf.names) if name == only] if only else np.argsort(-scores, kind="stable")
    # An article that lessons have ruled out stays in view, because the confidence in the next one depends on it.
    ruled_out = [] if only else [place for place in map(int, first) if place not in order[:CANDIDATES]]
    matches = []
    for place in [*map(int, order[:CANDIDATES]), *ruled_out]:
        rows = slice(*shelf.starts[place : place + 2])
        saved = shelf.saved.get(place)
        article = saved.article if saved else stored_article(database, shelf.ids[place])
        # Two saved answers to one question are rivals, unless they also say the same.
        vector = saved.says[0] if saved else shelf.vectors[rows][similarities[rows].argmax()]
        name, vote = shelf.names[place], votes.get(place, _NO_VOTE)
        score = float(scores[place])
        found = (article, question, similarities[rows], vector, score, name, place, vote, saved)
        matches.append(Match(*found, vote_weight=vote_weight))
    return matches


def products(vectors: Vectors, vector: Vectors) -> Vectors:
    return np.asarray(np.einsum("pd,d->p", vectors, vector))  # BLAS would start spinning threads
