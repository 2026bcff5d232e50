"""Ranks articles where the question or the article is not in English."""

import sqlite3
from collections.abc import Iterable
from functools import partial

import numpy as np

from backends.encoders import inference as encoders
from backends.encoders.inference import MULTILINGUAL, Vectors
from backends.knowledge import ranking
from backends.knowledge.backlog import Job
from backends.knowledge.embeddings import MULTILINGUAL_TOKENS, Embeddings, embedded, unpacked
from backends.knowledge.index import Shelf, stored_article
from backends.knowledge.query import Query
from backends.knowledge.words import terms_of

_VOTE_WEIGHT = 2 * ranking.VOTE_WEIGHT  # this encoder is good at like questions, and poor at a question's article
# An article in another language shares few words with the question. Those tell more, and it starts level without them.
_BORROWED_WORDS, _HEAD_START = 2, 0.08


def candidates(
    shelf: Shelf, database: sqlite3.Connection, query: Query, voters: ranking.Voters | None
) -> list[ranking.Match]:
    """Best first. The shelf has the multilingual encoder's vectors."""
    asked = encoders.embed([query.whole], MULTILINGUAL, MULTILINGUAL_TOKENS)[0]
    similarities = ranking.products(shelf.vectors, asked)
    cosines, bm25 = np.zeros((2, len(shelf.names)), np.float32)
    # Stemmed as each article is. Names, error codes and borrowed words are the same in any language.
    for language in set(shelf.languages):
        terms, own = terms_of(f"{query.subject} {query.whole}", language), np.array(shelf.languages) == language
        cosines[own], bm25[own] = shelf.words.cosines(terms)[own], shelf.words.bm25(terms)[own]
    scores = ranking.by_meaning(shelf, asked, similarities)
    words = ranking.COSINE_WEIGHT * cosines + ranking.BM25_WEIGHT * bm25 / (bm25.max() or 1)
    scores += np.where(np.array(shelf.languages) == query.language, words, _BORROWED_WORDS * words + _HEAD_START)
    votes = voters.votes(asked, terms_of(query.whole), shelf.catalogue, MULTILINGUAL) if voters else {}
    weight = ranking.VOTE_WEIGHT if query.language == "en" else _VOTE_WEIGHT  # or English articles could not compete
    return ranking.best_of(shelf, database, query.ask, similarities, scores, votes, vote_weight=weight)


class PassageVectors:
    """The multilingual vectors of those articles on a shelf that a search has needed."""

    def __init__(self) -> None:
        self._keys: dict[int, list[int]] = {}  # of each place's passages
        self._vectors: dict[int, bytes] = {}

    def shelf_changed(self) -> None:
        used = {key for keys in self._keys.values() for key in keys}
        self._keys, self._vectors = {}, {key: vector for key, vector in self._vectors.copy().items() if key in used}

    def unembedded(self, shelf: Shelf, database: sqlite3.Connection, places: Iterable[int]) -> list[Job]:
        of_articles, of_answers = set[str](), set[str]()
        for place in places:
            if place in self._keys and all(key in self._vectors for key in self._keys[place]):
                continue
            saved = shelf.saved.get(place)
            article = saved.article if saved else stored_article(database, shelf.ids[place])
            texts = [passage.searched("" if saved else article.title) for passage in article.passages]
            self._keys[place] = list(map(hash, texts))
            (of_answers if saved else of_articles).update(text for text in texts if hash(text) not in self._vectors)
        cached = Embeddings(MULTILINGUAL).cached(of_articles) if of_articles else {}
        self._vectors.update({hash(text): vector for text, vector in cached.items()})
        jobs = [partial(self._embed_passage, text) for text in of_articles - cached.keys()]
        return [*jobs, *(partial(self._embed_saved, text) for text in of_answers)]

    def of(self, place: int) -> Vectors:
        return unpacked([self._vectors[key] for key in self._keys[place]])

    def _embed_passage(self, text: str) -> None:
        embeddings = Embeddings(MULTILINGUAL)
        self._vectors[hash(text)] = embeddings.of([text])[0]
        embeddings.save()

    def _embed_saved(self, text: str) -> None:
        """Not through the cache on disk: it may be a customer's question, and `forget` cannot reach that."""
        self._vectors[hash(text)] = embedded(text, MULTILINGUAL)
