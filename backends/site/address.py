"""Which addresses belong to the help centre, and what their files are called."""

import hashlib
import re
from collections.abc import Container
from urllib.parse import unquote

import httpx

_NO_PAGE = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|ico|css|m?js|json|xml|txt|md|rst|pdf|epub|csv|docx?|xlsx?|pptx?|zip|t?gz|xz|bz2"
    r"|exe|msi|dmg|pkg|deb|apk|mp[34]|mov|webm|woff2?|ttf)$",
    re.I,
)
_TRACKING = re.compile(rb"(?:utm_\w+|gclid|fbclid|_ga|_gl)=")
_PAGE_SUFFIX = re.compile(r"\.(?:x?html?|php|aspx?)$", re.I)
_LONGEST_URL, _LONGEST_PART, _DEEPEST = 2000, 60, 4  # so that a path fits any file system, in any script


class Address:
    def __init__(self, url: str) -> None:
        self._root = httpx.URL(url)
        self.url, self.host = str(self._root), self._root.host

    def on_host(self, link: str, base: str = "") -> str:
        """The link in its one spelling, or "" if it leads to another server."""
        try:
            url = httpx.URL(base or self.url).join(link.strip())
            if (url.scheme, self._root.scheme) == ("http", "https"):  # old links outlive a site's move to https
                url = url.copy_with(scheme="https")
            if url.userinfo or (url.scheme, url.netloc) != (self._root.scheme, self._root.netloc):
                return ""
            query = b"&".join(part for part in url.query.split(b"&") if not _TRACKING.match(part))
            spelled = str(url.copy_with(query=query or None, fragment=None))
        except (httpx.InvalidURL, ValueError):
            return ""
        return spelled if len(spelled) <= _LONGEST_URL else ""

    def page(self, link: str, base: str = "") -> str:
        """The same, and "" too for what lies outside the address or is plainly no web page."""
        if not (url := self.on_host(link, base)):
            return ""
        path = httpx.URL(url).path
        climbs = ".." in re.split(r"[/\\]", path)  # it was percent-encoded, and the server may resolve it
        return url if f"{path}/".startswith(self._root.path) and not (climbs or _NO_PAGE.search(path)) else ""

    def parts(self, url: str) -> list[str]:
        """Of its path below the address. `a`, `a/`, `a.html` and `a/index.html` have the same."""
        parts = [_PAGE_SUFFIX.sub("", part) for part in httpx.URL(url).path[len(self._root.path) :].split("/") if part]
        return parts[:-1] if parts[-1:] == ["index"] else parts

    def file_name(self, url: str, taken: Container[str]) -> str:
        """`taken` is in lower case, since some file systems ignore case."""
        parts = self.parts(url)[-_DEEPEST:] or ["index"]
        parts[-1] += f" {unquote(url.partition('?')[2])}"
        name = "/".join(re.sub(r"[^\w.]+", "-", part)[:_LONGEST_PART].strip("-._") or "page" for part in parts)
        if f"{name}.html".lower() in taken:
            name += f"-{hashlib.sha256(url.encode()).hexdigest()[:6]}"
        return f"{name}.html"
