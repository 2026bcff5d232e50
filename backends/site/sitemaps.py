"""The pages that a site's sitemaps list."""

import gzip
import io
import zlib
from collections import deque

from lxml import etree

from backends.site.address import Address
from backends.site.fetching import Fetcher

_MOST_FILES, _MOST_BYTES = 50, 50 << 20  # the size is the sitemap protocol's own limit


def listed_pages(fetcher: Fetcher, address: Address, named: list[str], enough: int) -> list[str]:
    """A sitemap that gives no answer raises, since its pages would otherwise seem to have been removed."""
    waiting = deque(map(address.on_host, ["sitemap.xml", *named]))
    read, pages = {""}, dict[str, None]()
    while waiting and len(read) <= _MOST_FILES and len(pages) <= enough:
        if (url := waiting.popleft()) not in read:
            read.add(url)
            is_index, links = _entries(fetcher.get_file(url, _MOST_BYTES).body)
            if is_index:
                # A company's index may name many sitemaps, of which the help centre's should not be the one left out.
                inner = [address.on_host(link, url) for link in links]
                waiting += sorted(inner, key=lambda link: not link.startswith(address.url))
            else:
                pages |= {page: None for link in links if (page := address.page(link, url))}
    return list(pages)


def _entries(data: bytes) -> tuple[bool, list[str]]:
    """Whether they are further sitemaps, and their addresses. What is no sitemap, such as an error page, has none."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(_MOST_BYTES)
        if (data := data.removeprefix(b"\xef\xbb\xbf").strip()).startswith(b"http"):
            return False, data.decode(errors="replace").split()
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, no_network=True))
    except (OSError, EOFError, zlib.error, etree.XMLSyntaxError):
        return False, []
    return root.tag.endswith("sitemapindex"), [entry.text for entry in root.iterfind("*/{*}loc") if entry.text]
