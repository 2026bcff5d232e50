"""Asks the site for one thing at a time, as its robots.txt allows, and never any other server."""

import re
import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime

import httpx
from protego import Protego

from backends.site.address import Address
from backends.site.errors import NoAnswer, SiteProblem
from basics.decoding import decode_text_file
from basics.loopback import is_loopback
from basics.text import one_line
from cases.errors import caused_by

AGENT = "support-triage"
PAUSE_SECONDS, _PAUSE_ON_LOOPBACK = 0.25, 0.02
ANSWER_SECONDS = 30
_LONGEST_WAIT = 60  # for Retry-After and Crawl-delay
_TRIES, REDIRECTS = 3, 5
_ROBOTS_BYTES = 512 << 10  # what RFC 9309 asks a crawler to read


@dataclass(frozen=True)
class Answer:
    status: int
    headers: httpx.Headers = field(default_factory=httpx.Headers)
    body: bytes = b""
    is_cut: bool = False

    @property
    def location(self) -> str:
        return str(self.headers.get("location", "")) if self.status in (301, 302, 303, 307, 308) else ""

    @property
    def is_html(self) -> bool:
        return "html" in self.headers.get("content-type", "html").lower()


class Fetcher:
    def __init__(self, address: Address, tls: ssl.SSLContext) -> None:
        self._address, local = address, is_loopback(address.host)
        headers = {"User-Agent": f"{AGENT} (copies help articles for their own support team)"}
        try:
            self._client = httpx.Client(headers=headers, verify=tls, timeout=ANSWER_SECONDS, trust_env=not local)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise SiteProblem("HTTPS_PROXY or ALL_PROXY cannot be used. Name an http:// proxy.") from None
        self._pause, self._next_at = _PAUSE_ON_LOOPBACK if local else PAUSE_SECONDS, 0.0
        self._rules = Protego.parse("")

    def close(self) -> None:
        self._client.close()

    def read_robots(self) -> list[str]:
        """Call it first. Returns the sitemaps that it names."""
        answer = self.get_file(self._address.on_host("/robots.txt"), _ROBOTS_BYTES)
        self._rules = Protego.parse(decode_text_file(answer.body).lstrip("\ufeff"))
        rate = self._rules.request_rate(AGENT)
        delay = max(self._rules.crawl_delay(AGENT) or 0, rate.seconds / max(rate.requests, 1) if rate else 0)
        if delay > _LONGEST_WAIT:
            raise SiteProblem(
                f"Its robots.txt asks for {delay:g} seconds between pages, which would take too long."
                f" Give `User-agent: {AGENT}` a Crawl-delay of at most {_LONGEST_WAIT}."
            )
        self._pause = max(self._pause, delay)
        self._next_at = time.monotonic() + self._pause
        return list(self._rules.sitemaps)

    def may_fetch(self, url: str) -> bool:
        return self._rules.can_fetch(url, AGENT)

    def get_file(self, url: str, most_bytes: int) -> Answer:
        """robots.txt or a sitemap, which may lie anywhere on the host. One that is not there has no body."""
        for _ in range(REDIRECTS):
            if not url or not self.may_fetch(url):
                break
            if not (answer := self.get(url, most_bytes)).location:
                return answer
            url = self._address.on_host(answer.location, url)
        return Answer(404)

    def get(self, url: str, most_bytes: int, headers: Mapping[str, str] | None = None, page: bool = False) -> Answer:
        """It follows no redirect. With `page`, only HTML is downloaded."""
        for tries_left in reversed(range(_TRIES)):
            answer = self._paced(url, most_bytes, headers or {}, page)
            if answer.status < 500 and answer.status not in (408, 429):
                return answer
            wait = _retry_after(answer.headers.get("retry-after", ""))
            if wait is None and answer.status != 429:
                break
            if wait is None:
                wait = self._pause = min(max(2 * self._pause, 1), _LONGEST_WAIT)
            if wait > _LONGEST_WAIT or not tries_left:
                raise SiteProblem(f"It answers {answer.status}, and asks us to come back later.", min(wait, 86_400))
            self._next_at = max(self._next_at, time.monotonic() + wait)
        raise NoAnswer(f"{url} answers {answer.status}.")

    def _paced(self, url: str, most_bytes: int, headers: Mapping[str, str], page: bool) -> Answer:
        time.sleep(max(self._next_at - time.monotonic(), 0))
        try:
            return self._download(url, most_bytes, headers, page)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            if caused_by(error, ssl.SSLCertVerificationError):
                why = re.search(r"verify failed: (.+?)\.? \(_ssl", str(error))
                raise SiteProblem(
                    f"Its certificate is not trusted{f' ({one_line(why[1])})' if why else ''}. Have the site send a"
                    " valid one with its whole chain, or name your own authority in TRIAGE_CA_FILE."
                ) from None
            raise NoAnswer(f"{url} gives no answer ({one_line(str(error))[:100] or type(error).__name__}).") from None
        finally:
            self._next_at = time.monotonic() + self._pause

    def _download(self, url: str, most_bytes: int, headers: Mapping[str, str], page: bool) -> Answer:
        deadline, body = time.monotonic() + ANSWER_SECONDS, bytearray()
        with self._client.stream("GET", url, headers=headers) as response:
            bare = Answer(response.status_code, response.headers)
            if bare.status != 200 or (page and not bare.is_html):
                return bare
            for chunk in response.iter_bytes():
                body += chunk
                if len(body) > most_bytes:
                    break
                if time.monotonic() > deadline:  # the client's timeout does not end an answer that trickles
                    raise httpx.ReadTimeout("too slow")
        return Answer(200, response.headers, bytes(body[:most_bytes]), len(body) > most_bytes)


def _retry_after(value: str) -> float | None:
    if re.fullmatch(r"[0-9]{1,9}", value.strip()):
        return float(value)
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    return None
