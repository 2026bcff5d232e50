"""Which of a site's pages are its articles, and whether they can be trusted to replace the copy."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from backends.site.address import Address
from backends.site.errors import Shrunk, SiteProblem
from backends.site.records import Lack, Page
from basics.text import one_line

if TYPE_CHECKING:
    from backends.site.crawl import Crawl

_MANY = 3
_FOLDER = "or export the articles to a folder and set TRIAGE_DOCS."
_REMEDIES = {
    Lack.SCRIPTS: "Its pages are empty until JavaScript runs, and no browser is used here."
    f" Have the site send finished pages (pre-rendering), {_FOLDER}",
    Lack.SAME: f"Every page has the same text, like a login or a notice of maintenance. Make them public, {_FOLDER}",
    Lack.LOGIN: f"It refuses us, or wants a login. Let the user agent support-triage in, {_FOLDER}",
    Lack.ROBOTS: f"Its robots.txt bars us. Add `User-agent: support-triage` with `Allow: /` to it, {_FOLDER}",
    Lack.NOINDEX: f"Its pages are marked noindex. Remove that mark, {_FOLDER}",
}
_UNREMARKABLE = (None, Lack.MOVED, Lack.TEXT, Lack.GONE)


def choose_articles(pages: Mapping[str, Page], address: Address, had_files: Collection[str]) -> list[str]:
    """One address for each text. A text that stands in for many different pages is none of theirs."""
    by_text = defaultdict(list)
    for url, page in pages.items():
        if page.words:
            by_text[page.words].append(url)
    chosen = []
    for urls in by_text.values():
        # Versions and translations of one article end alike.
        endings = {tuple(address.parts(url)[-1:]) for url in urls}
        if len(endings - {()}) >= _MANY or (len(endings) >= _MANY and len(by_text) == 1):
            for url in urls:
                pages[url].lack = Lack.SAME
        else:
            chosen.append(min(urls, key=lambda url: (url not in had_files, "?" in url, len(url), url)))
    return sorted(chosen)


def require_articles(crawl: "Crawl", articles: Collection[Page]) -> None:
    lacks = Counter(page.lack for page in crawl.pages.values())
    if len(crawl.failures) * 2 > len(crawl.pages) or (crawl.failures and not articles):
        raise SiteProblem(f"{crawl.failures[0]} Check that the site is up.")
    if articles:
        return
    if likeliest := max((lack for lack in _REMEDIES if lacks[lack]), key=lacks.__getitem__, default=None):
        raise SiteProblem(_REMEDIES[likeliest])
    if crawl.leads_to:
        raise SiteProblem(
            f"It redirects to {one_line(crawl.leads_to)}, which is outside that address."
            " If the articles are there, set TRIAGE_DOCS_URL to it."
        )
    if lacks.keys() == {Lack.MOVED}:
        raise SiteProblem(f"Its redirects never arrive at a page. Mend them, {_FOLDER}")
    raise SiteProblem("No article was found. Set TRIAGE_DOCS_URL to the address with which all articles begin.")


def require_no_shrinking(old: Collection[Page], new: Collection[Page]) -> None:
    """Titles count too, since a notice that names the page asked for has another text each time."""
    old_titles, new_titles = ({page.title for page in pages} for pages in (old, new))
    if len(new) * 2 < len(old):
        what = f"Only {len(new)} of {len(old)} articles are left"
    elif len(new_titles) * 2 < len(old_titles) or (len(new_titles) == 1 < len(old_titles - new_titles)):
        what = "Most articles now have the same title"
    elif sum(page.letters for page in new) * 5 < sum(page.letters for page in old):
        what = "Less than a fifth of its text is left"
    else:
        return
    raise Shrunk(f"{what}. If that is meant, run `triage pull --accept-shrinking`.")


def left_out(crawl: "Crawl") -> str:
    lacks = Counter(page.lack for page in crawl.pages.values() if page.lack not in (*_UNREMARKABLE, Lack.FAILED))
    counts = [f"{count} {lack}" for lack, count in lacks.most_common()]
    said = [f"Pages left out: {', '.join(counts)}."] if counts else []
    if crawl.failures:
        said.append(f"Pages that gave no answer: {len(crawl.failures)}. {crawl.failures[0]}")
    if crawl.limit_reached:
        said.append(f"It stopped at the limit of {crawl.limit_reached}. Name a narrower address in TRIAGE_DOCS_URL.")
    return " ".join(said)
