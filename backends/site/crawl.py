"""Walks through a site once, by its sitemap or else by its links. It writes nothing."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping

from backends.site.address import Address
from backends.site.errors import NoAnswer, SiteProblem
from backends.site.fetching import REDIRECTS, Answer, Fetcher
from backends.site.page import read_page
from backends.site.records import Lack, Page, digest
from backends.site.sitemaps import listed_pages

log = logging.getLogger(__name__)

MOST_PAGES = 5000
PAGE_MEGABYTES, SITE_MEGABYTES = 5, 500
_FAILURES_IN_A_ROW = 10
_KEPT_WITHOUT_ANSWER = 7 * 86_400
_CONDITIONS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}

Progress = Callable[[int, int], None]


class Crawl:
    def __init__(self, fetcher: Fetcher, address: Address, known: Mapping[str, Page]) -> None:
        """`known`: the pages whose last reading still stands if they have not changed."""
        self._fetcher, self._address, self._known = fetcher, address, known
        self.pages: dict[str, Page] = {}
        self.files: dict[str, bytes] = {}  # of the articles that were served anew
        self.failures: list[str] = []
        self.limit_reached = ""
        self.leads_to = ""  # the first place outside to which a page redirects
        self._size = self._in_a_row = 0

    def walk(self, progress: Progress | None = None) -> Iterator[Page]:
        listed = listed_pages(self._fetcher, self._address, self._fetcher.read_robots(), MOST_PAGES)
        if len(listed) > 1:  # a company's sitemap may list only the help centre's front page
            yield from self._through(listed, progress, by_links=False)
        if not any(page.words for page in self.pages.values()) and not self.limit_reached:
            yield from self._through([self._address.url, *listed[:1]], progress, by_links=True)
        if self.pages.get(self._address.url, Page()).lack is Lack.GONE and len(self.pages) == 1:
            bare = self._address.page(self._address.url.rstrip("/"))
            yield from self._through([bare], progress, by_links=True)

    def _through(self, first: list[str], progress: Progress | None, *, by_links: bool) -> Iterator[Page]:
        # Addresses with a query come last, since filters and calendars make no end of them.
        plain, queries, met = deque(dict.fromkeys(first)), deque[str](), set(first)
        redirects: dict[str, int] = {}  # that led to an address; a chain may make up a new one each time
        while plain or queries:
            url = (plain or queries).popleft()
            if self._is_full():
                return
            page = self.pages[url] = self._visit(url, by_links)
            self._size += page.size
            for link in page.links or ():
                in_a_row = redirects.get(url, 0) + 1 if page.lack is Lack.MOVED else 0
                if link not in met and in_a_row <= REDIRECTS:
                    met.add(link)
                    redirects[link] = in_a_row
                    (queries if "?" in link else plain).append(link)
            if progress:
                progress(len(self.pages), min(len(self.pages) + len(plain) + len(queries), MOST_PAGES))
            yield page

    def _is_full(self) -> bool:
        if len(self.pages) >= MOST_PAGES:
            self.limit_reached = f"{MOST_PAGES:,} pages"
        elif self._size >= SITE_MEGABYTES * 2**20:
            self.limit_reached = f"{SITE_MEGABYTES} MB"
        return bool(self.limit_reached)

    def _visit(self, url: str, by_links: bool) -> Page:
        if not self._fetcher.may_fetch(url):
            return Page(lack=Lack.ROBOTS)
        known = self._known.get(url)
        conditions = known.conditions if known and (known.links is not None or not by_links) else {}
        try:
            answer = self._fetcher.get(url, int(PAGE_MEGABYTES * 2**20), conditions, page=True)
        except NoAnswer as error:
            self.failures.append(str(error))
            self._in_a_row += 1
            if self._in_a_row >= _FAILURES_IN_A_ROW:
                raise SiteProblem(f"{error} Check that the site is up.") from None
            return known if known and time.time() - known.seen_at < _KEPT_WITHOUT_ANSWER else Page(lack=Lack.FAILED)
        self._in_a_row = 0
        if known and conditions and answer.status == 304:
            links = known.links if by_links or known.lack is Lack.MOVED else None
            return known.model_copy(update={"seen_at": time.time(), "links": links})
        return self._read(url, answer, by_links)

    def _read(self, url: str, answer: Answer, by_links: bool) -> Page:
        if answer.location:
            if target := self._address.page(answer.location, url):
                return Page(lack=Lack.MOVED, links=[target])
            self.leads_to = self.leads_to or answer.location.partition("?")[0][:200]
            return Page(lack=Lack.OUTSIDE)
        if answer.status != 200:
            return Page(lack=Lack.LOGIN if answer.status in (401, 403) else Lack.GONE)
        if answer.is_cut or not answer.is_html:
            return Page(lack=Lack.SIZE if answer.is_cut else Lack.TEXT, size=len(answer.body))
        try:
            reading = read_page(url, answer)
        except Exception as error:  # parsers fail on damaged pages in every possible way, and one must not stop all
            log.warning("%s cannot be read (%s).", url, type(error).__name__)
            return Page(lack=Lack.UNREADABLE, size=len(answer.body))
        page = Page(lack=reading.lack, size=len(answer.body), seen_at=time.time(), title=reading.title)
        given = {asked: answer.headers.get(name, "") for name, asked in _CONDITIONS.items()}
        page.conditions = {name: value for name, value in given.items() if value and value.isascii()}
        if by_links or reading.lack is Lack.MOVED:
            inside = (self._address.page(link) for link in dict.fromkeys(x.partition("#")[0] for x in reading.links))
            page.links = list(filter(None, inside))
        if not reading.lack:
            page.words, page.letters = digest(reading.words.encode()), len(reading.words)
            page.content, self.files[url] = digest(reading.html), reading.html
        return page
