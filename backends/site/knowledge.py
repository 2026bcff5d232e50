"""The knowledge base over a site's copy, which differs from any other only while there is no copy yet."""

from pathlib import Path

from backends.knowledge import KnowledgeBase
from backends.knowledge.index import Progress
from backends.knowledge.indexer import Indexing
from backends.knowledge.ranking import Voters
from backends.site.mirror import Mirror
from cases.errors import Transient
from cases.holds import Hold
from cases.storage.answers import SavedAnswers


class SiteKnowledge(KnowledgeBase):
    def __init__(self, mirror: Mirror, index_folder: Path, voters: Voters, answers: SavedAnswers | None) -> None:
        super().__init__(mirror.folder, index_folder, voters, answers, mirror.url)
        self._mirror, self._in_the_daemon = mirror, False

    def index_apart(self) -> None:
        self._in_the_daemon = True
        super().index_apart()

    def notice_edits(self) -> bool:
        self._require_copy()
        return super().notice_edits()

    def refresh(self, progress: Progress | None = None) -> None:
        self._require_copy()
        super().refresh(progress)

    def _require_copy(self) -> None:
        if self._mirror.exists:
            return
        if not (problem := self._mirror.problem()) and self._in_the_daemon:
            raise Indexing  # the daemon is making it, and mail waits as it does for the first index
        not_yet = f"{self._mirror.url} has not been copied to this machine yet. `triage pull` does that."
        raise Transient(Hold.DOCS_UNAVAILABLE, problem or not_yet)
