"""Ranks articles by meaning and by words, then lets the reranker read the best few."""

import sqlite3
from dataclasses import dataclass, replace

import numpy as np

from backends.encoders import inference as encoders
from backends.encoders.inference import Vectors
from backends.knowledge.embeddings import MODEL
from backends.knowledge.index import Article, Index, keyword_scores, stored_article
from backends.knowledge.passages import Passage
from backends.knowledge.query import Query

ARTICLES = 5
# Both are on the scale of cosine similarity.
KEYWORD_WEIGHT = 0.2
RERANKER_WEIGHT = 0.025
_SHORTLIST = 50
_RERANKER_TOKENS = 192
_LEAST_CLOSE, _OUT_OF_REACH = 0.25, 0.2
_UNREAD = -9.0  # about what the reranker gives such articles


@dataclass(frozen=True)
class Match:
    article: Article
    question: str  # the query as the reranker reads it
    similarities: Vectors  # of each passage to the query
    vector: Vectors  # of the best passage
    words: float  # BM25, as a share of the best article's
    reranked: float = 0

    @property
    def passage(self) -> Passage:
        return self.article.passages[self.similarities.argmax()]

    @property
    def meaning(self) -> float:
        return _dense(self.similarities) + RERANKER_WEIGHT * self.reranked

    @property
    def score(self) -> float:
        return self.meaning + KEYWORD_WEIGHT * self.words


def _dense(similarities: Vectors) -> float:
    """An article about the subject beats one that mentions it. The floor spares a page of unrelated questions."""
    best = np.sort(similarities)[-3:]
    return float(best[-1] + max(best.mean(), best[-1] - 0.15)) / 2


def candidates(index: Index, database: sqlite3.Connection, query: Query) -> list[Match]:
    owners, both = index.similarities(database, encoders.embed([query.whole, query.ask], MODEL))
    if not len(owners):
        return []
    # The rest of a mail is either detail that helps or rambling that blurs. Whichever fits the docs better is used.
    rambles = both[:, 1].max() > both[:, 0].max()
    similarities = both[:, int(rambles)]
    words = keyword_scores(database, Query(query.ask, query.ask).keywords if rambles else query.keywords, _SHORTLIST)
    best_words = max(words.values(), default=1)
    nearest = dict.fromkeys(owners[np.argsort(-similarities)[: _SHORTLIST * 40]].tolist())
    rows = {
        number: slice(*np.searchsorted(owners, [number, number + 1]))
        for number in [*list(nearest)[:_SHORTLIST], *words]
    }
    shares = {number: words.get(number, 0) / best_words for number in rows}
    order = sorted(rows, key=lambda number: -_dense(similarities[rows[number]]) - KEYWORD_WEIGHT * shares[number])
    question = query.ask if rambles or len(query.whole) > 500 else query.whole
    matches = []
    for number in order[:ARTICLES]:
        own = similarities[rows[number]]
        vector = index.vectors_of(rows[number])[own.argmax()]
        matches.append(Match(stored_article(database, number), question, own, vector, shares[number]))
    return matches


def relevance(question: str, title: str, passage: Passage) -> float:
    return float(encoders.score_pairs([(question, passage.searched(title))], encoders.RERANKER, _RERANKER_TOKENS)[0, 0])


def rerank(matches: list[Match]) -> list[Match]:
    """The reranker is the dearest step of a mail, so it is spared the articles that have no chance."""
    least = max([_LEAST_CLOSE, *(match.meaning - _OUT_OF_REACH for match in matches)])
    read = [
        replace(m, reranked=relevance(m.question, m.article.title, m.passage) if m.meaning >= least else _UNREAD)
        for m in matches
    ]
    return sorted(read, key=lambda match: -match.score)
