"""The lessons as the multilingual encoder sees them, so that what English mail has taught helps other mail too.

Their vectors are made when first needed. They are kept beside the lessons in Redis, and are removed with them.
"""

from collections.abc import Collection
from functools import partial

from backends.encoders.inference import MULTILINGUAL, Vectors
from backends.knowledge.backlog import Job
from backends.knowledge.embeddings import embedded, unpacked
from backends.knowledge.query import parse_query
from cases.storage.lessons import Gist, Lesson, Lessons


class MultilingualLessons:
    def __init__(self, lessons: Lessons | None) -> None:
        self._lessons = lessons
        self._unstored: dict[str, Lesson] = {}
        self._vectors: dict[str, bytes] = {}
        self._table: tuple[list[Gist], Vectors | None] = [], None

    def add(self, lesson: Lesson) -> None:
        """One that is not in Redis."""
        self._unstored[lesson.id] = lesson

    def notice(self, changed: Collection[str]) -> None:
        for id_ in changed:
            self._table = [], None
            if id_ not in self._unstored:  # a backtest takes its lessons away and back as it moves in time
                self._vectors.pop(id_, None)

    def unembedded(self, ids: Collection[str]) -> list[Job]:
        if self._lessons:
            self._vectors.update(self._lessons.multilingual_vectors([id_ for id_ in ids if id_ not in self._vectors]))
        return [partial(self._embed, id_) for id_ in ids if id_ not in self._vectors]

    def table(self, gists: dict[str, Gist]) -> tuple[list[Gist], Vectors | None]:
        """Those that have a vector, and their vectors."""
        if len(self._table[0]) != len(gists) and (ids := [id_ for id_ in gists if self._vectors.get(id_)]):
            self._table = [gists[id_] for id_ in ids], unpacked([self._vectors[id_] for id_ in ids])
        return self._table

    def _embed(self, id_: str) -> None:
        stored = None if id_ in self._unstored else self._lessons
        lesson = next(stored.each([id_]), None) if stored else self._unstored.get(id_)
        vector = embedded(parse_query(f"{lesson.subject}\n{lesson.body}").whole, MULTILINGUAL) if lesson else b""
        if stored and lesson:
            stored.keep_multilingual_vector(id_, vector)
        self._vectors[id_] = vector
