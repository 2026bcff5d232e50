"""The copy of one site on this machine. What is slow to load is imported only when the site is visited."""

import shutil
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from backends.site.errors import NoAnswer, Shrunk, SiteProblem
from backends.site.records import READING, Page, Pages, State, digest
from basics.elapsed import ago

if TYPE_CHECKING:
    from backends.site.crawl import Crawl, Progress

Record = TypeVar("Record", bound=BaseModel)

_AFTER_A_FAILURE, _WITH_NO_COPY = 600, 60  # seconds until the next try
_SAMPLE = 20


class Mirror:
    def __init__(self, url: str, folder: Path, tls: Callable[[], ssl.SSLContext]) -> None:
        """The records lie beside `folder`, which appears only once it holds a whole copy."""
        self.url, self.folder, self._tls = url, folder, tls
        self._state, self._pages = folder.with_name("state.json"), folder.with_name("pages.json")

    @property
    def exists(self) -> bool:
        return self.folder.is_dir()

    def state(self) -> State:
        return _load(self._state, State)

    def problem(self) -> str:
        """Why the last try failed, if it did."""
        return self._explained(state.problem) if (state := self.state()).problem else ""

    def summary(self) -> str:
        state = self.state()
        articles = "1 article" if state.articles == 1 else f"{state.articles} articles"
        return f"{articles} from {self.url}, checked {ago(state.copied_at)}. {state.left_out}".strip()

    def is_due(self, every: float) -> bool:
        state = self.state()
        if not self.exists:
            every = min(every, _WITH_NO_COPY) if state.problem else 0
        elif state.problem and not state.has_shrunk:
            every = min(every, _AFTER_A_FAILURE)
        return abs(time.time() - state.tried_at) >= max(every, state.wait)

    def refresh(
        self, progress: "Progress | None" = None, *, every: float | None = None, accept_shrinking: bool = False
    ) -> None:
        """With `every`, only if it is due. A failure leaves the copy as it was, and `problem` says why."""
        from filelock import FileLock

        try:
            self.folder.parent.mkdir(parents=True, exist_ok=True)
            # One process does the work. The others wait here, and then find it done.
            with FileLock(self.folder.with_name("lock")):
                if every is None or self.is_due(every):
                    self._save(self._state, self._tried(progress, accept_shrinking).model_dump_json().encode())
        except OSError as error:
            raise SiteProblem(self._explained(f"Cannot write in {self.folder.parent}: {error.strerror}.")) from None

    def try_site(self) -> None:
        """Looks for one article, and keeps nothing."""
        from backends.site.judging import require_articles

        try:
            with self._crawl({}) as crawl:
                found = next((page for page in islice(crawl.walk(), _SAMPLE) if page.words), None)
                if found or len(crawl.pages) < _SAMPLE or not any(page.links for page in crawl.pages.values()):
                    require_articles(crawl, [found] if found else [])
        except SiteProblem as error:
            raise SiteProblem(self._explained(str(error))) from None

    def _explained(self, why: str) -> str:
        copied_at = self.state().copied_at
        kept = f" The last good copy, made {ago(copied_at)}, stays in use." if self.exists and copied_at else ""
        return f"{self.url} cannot be copied. {why}{kept}"

    @contextmanager
    def _crawl(self, known: Mapping[str, Page]) -> Iterator["Crawl"]:
        from backends.site.address import Address
        from backends.site.crawl import Crawl
        from backends.site.fetching import Fetcher

        with closing(Fetcher(address := Address(self.url), self._tls())) as fetcher:
            try:
                yield Crawl(fetcher, address, known)
            except NoAnswer as error:
                raise SiteProblem(f"{error} Check that the site is up, and TRIAGE_DOCS_URL.") from None

    def _tried(self, progress: "Progress | None", accept_shrinking: bool) -> State:
        try:
            articles, left_out = self._copy(progress, accept_shrinking)
        except SiteProblem as error:
            failure = {"problem": str(error), "wait": error.wait, "has_shrunk": isinstance(error, Shrunk)}
            return self.state().model_copy(update=failure | {"tried_at": time.time()})
        return State(tried_at=time.time(), copied_at=time.time(), articles=articles, left_out=left_out)

    def _copy(self, progress: "Progress | None", accept_shrinking: bool) -> tuple[int, str]:
        from backends.site import judging
        from backends.site.address import Address

        stored, address = _load(self._pages, Pages), Address(self.url)
        old = {url: page for url, page in stored.by_url.items() if page.file}
        known = {url: page for url, page in stored.by_url.items() if not page.words or self._holds(page)}
        if stored.reading != READING:
            known = {url: page.model_copy(update={"conditions": {}}) for url, page in known.items()}
        with self._crawl({url: page.model_copy() for url, page in known.items()}) as crawl:
            for _ in crawl.walk(progress):
                pass
        articles = {url: crawl.pages[url] for url in judging.choose_articles(crawl.pages, address, old)}
        judging.require_articles(crawl, articles.values())
        if self.exists and not accept_shrinking:
            judging.require_no_shrinking(old.values(), articles.values())
        for url, page in crawl.pages.items():
            page.file = old[url].file if url in old and url in articles else ""
        taken = {page.file.lower() for page in articles.values()}
        for url, page in articles.items():
            page.file = page.file or address.file_name(url, taken)
            taken.add(page.file.lower())
        self._put({page.file: None if self._holds(page) else crawl.files[url] for url, page in articles.items()})
        self._save(self._pages, Pages(by_url=crawl.pages).model_dump_json().encode())
        return len(articles), judging.left_out(crawl)

    def _holds(self, page: Page) -> bool:
        with suppress(OSError):
            return digest((self.folder / page.file).read_bytes()) == page.content
        return False

    def _put(self, files: Mapping[str, bytes | None]) -> None:
        """A file that stays as it is has None. It keeps its date, so it is not indexed again."""
        shutil.rmtree(first := self.folder.with_name("first"), ignore_errors=True)
        folder = self.folder if self.exists else first
        for path in sorted(folder.rglob("*"), reverse=True):
            if path.is_dir():
                with suppress(OSError):  # unless it is empty
                    path.rmdir()
            elif path.relative_to(folder).as_posix() not in files:
                path.unlink()
        for name, content in files.items():
            if content is not None:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                self._save(folder / name, content)
        if folder == first:
            first.rename(self.folder)

    def _save(self, path: Path, content: bytes) -> None:
        """No reader ever sees half of it."""
        (unfinished := self.folder.with_name("unfinished")).write_bytes(content)
        unfinished.replace(path)


def _load(path: Path, kind: type[Record]) -> Record:
    """A record that is lost or damaged only costs a whole download."""
    with suppress(OSError, ValidationError):
        return kind.model_validate_json(path.read_bytes())
    return kind()
