"""Puts the saved answers on the shelf beside the articles.

That happens in memory only. The index file is shared with processes that use another Redis, or none.
"""

import numpy as np

from backends.encoders.inference import Vectors
from backends.knowledge.blocks import Block
from backends.knowledge.citing import LINK, Catalogue, link_names
from backends.knowledge.editions import with_translations
from backends.knowledge.embeddings import embedded, unpacked
from backends.knowledge.index import Article, Saved, Shelf
from backends.knowledge.passages import Passage, cut
from backends.knowledge.stemming import written_in
from backends.knowledge.words import WordIndex, terms_of
from cases.storage.answers import SavedAnswer, SavedAnswers


class SavedShelf:
    def __init__(self, store: SavedAnswers | None) -> None:
        self._store, self._version = store, b""
        self._answers: list[SavedAnswer] = []
        self._vectors: dict[str, bytes] = {}
        self._joined: tuple[Shelf | None, Shelf] | None = None

    def current(self) -> list[SavedAnswer]:
        """Costs one HGET while nothing changes."""
        if self._store and (version := self._store.version()) != self._version:
            self._answers, self._version, self._joined = self._store.listed(), version, None
        return self._answers

    def beside(self, articles: Shelf | None) -> Shelf | None:
        if not (answers := self.current()):
            return articles
        if self._joined is None or self._joined[0] is not articles:
            self._joined = articles, self._join(articles, answers)
        return self._joined[1]

    def _join(self, articles: Shelf | None, answers: list[SavedAnswer]) -> Shelf:
        entries = list(map(as_article, answers))
        texts = [[passage.searched("") for passage in entry.passages] for entry in entries]
        vectors = self._embedded(texts)
        languages = [entry.language for entry in entries]
        terms = [terms_of("\n".join(own), language) for own, language in zip(texts, languages, strict=True)]
        sums = np.array([own.sum(axis=0) for own in vectors])
        centres, counts = sums / np.linalg.norm(sums, axis=1, keepdims=True), list(map(len, vectors))
        names = [answer.name for answer in answers]
        citations, saved = [[name] for name in names], {}
        linkable = with_translations(articles).catalogue if articles else Catalogue([])
        for place, (answer, entry, own) in enumerate(
            zip(answers, entries, vectors, strict=True), len(articles.names) if articles else 0
        ):
            links = [linkable.place(link_names(url)) for url in LINK.findall(answer.text)]
            linked, asked = frozenset(link for link in links if link is not None), 1 + len(answer.questions)
            words = frozenset(terms_of(LINK.sub("", answer.text)).tolist())
            saved[place] = Saved(entry, answer.text, asked, own[asked:], linked, words)
        if articles:
            names, citations = articles.names + names, [*articles.catalogue.citations, *citations]
            vectors, terms = [articles.vectors, *vectors], articles.terms + terms
            centres, counts = np.vstack([articles.centres, centres]), [*np.diff(articles.starts), *counts]
        ids, starts = articles.ids if articles else [], np.cumsum([0, *counts])
        ranked = (np.vstack(vectors), starts, centres, WordIndex(terms), terms)
        languages, originals = (articles.languages + languages, articles.originals) if articles else (languages, {})
        return Shelf(ids, names, Catalogue(citations), *ranked, saved, languages=languages, originals=originals)

    def _embedded(self, texts: list[list[str]]) -> list[Vectors]:
        """Not through the cache on disk: they hold customers' questions, and `forget` cannot reach that."""
        wanted = {text for own in texts for text in own}
        new = wanted - self._vectors.keys()
        known = self._vectors | {text: embedded(text) for text in new}
        self._vectors = {text: known[text] for text in wanted}
        return [unpacked([known[text] for text in own]) for own in texts]


def as_article(answer: SavedAnswer) -> Article:
    asked = [Passage("", question) for question in (answer.title, *answer.questions)]
    language = written_in(answer.text)
    return Article(answer.name, answer.title, passages=asked + cut([Block(answer.text)]), language=language)
