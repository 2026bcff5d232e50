"""Requests to GitHub's REST API: its limits, pages and redirects, and what each failure means."""

import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx
from redis import Redis

from backends.bugs.tracker import MaybeDone, Missing
from cases.errors import NeedsPerson, Transient, caused_by
from cases.holds import Hold
from cases.storage import keys
from cases.storage.one_way import prolong

_HOLD = Hold.TRACKER_UNAVAILABLE
_MAX_REDIRECTS = 5
_MAX_PAGES = 200
_LONGEST_LIMIT = 3600
_ACCESS = "Check TRIAGE_GITHUB_REPO, and that TRIAGE_GITHUB_TOKEN may read and write its Issues."
_REMEDIES = {
    401: "TRIAGE_GITHUB_TOKEN is wrong or has expired. Make a new token.",
    403: _ACCESS,
    404: _ACCESS,
    410: "The issue was deleted, or Issues is off. Switch Issues on in the repository's settings.",
}


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    timeout: float = 10
    between_writes: float = 1  # as GitHub asks
    longest_wait: float = 3  # for a turn to write; after that the case waits, and not the worker
    after_timeout: float = 15  # so that a GitHub that hangs does not hold up every worker in turn


class GitHubApi:
    def __init__(self, redis: Redis, url: str, token: str, tls: Callable[[], ssl.SSLContext], pace: Pace) -> None:
        self._redis, self._url, self._token, self._tls, self._pace = redis, url.rstrip("/"), token.strip(), tls, pace

    def get(self, path: str) -> httpx.Response:
        return self._request("GET", httpx.URL(self._url + path))

    def pages(self, path: str, **query: str) -> Iterator[httpx.Response]:
        url = httpx.URL(self._url + path, params={**query, "per_page": "100"})
        for _ in range(_MAX_PAGES):
            yield (page := self._request("GET", url))
            if not (following := page.links.get("next")):
                return
            url = self._on_our_host(page, following["url"])
        raise Transient(_HOLD, f"GitHub's list did not end after {_MAX_PAGES} pages.")

    def write(
        self, method: str, path: str, body: dict[str, Any], last_check: Callable[[], None] = lambda: None
    ) -> httpx.Response:
        self._take_turn_to_write()
        return self._request(method, httpx.URL(self._url + path), body, last_check)

    @cached_property
    def _http(self) -> httpx.Client:
        if not (self._token.isascii() and self._token.isprintable() and self._token):
            raise NeedsPerson(_HOLD, "TRIAGE_GITHUB_TOKEN is empty, or has characters that no token has. Set it again.")
        headers = {
            "Authorization": f"Bearer {self._token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
            "User-Agent": "support-triage",
        }
        # Plain http is for loopback, where a proxy from the environment would get to read the token.
        secure = self._url.startswith("https:")
        return httpx.Client(headers=headers, timeout=self._pace.timeout, verify=self._tls(), trust_env=secure)

    def _request(
        self,
        method: str,
        url: httpx.URL,
        body: dict[str, Any] | None = None,
        last_check: Callable[[], None] = lambda: None,
    ) -> httpx.Response:
        for _ in range(_MAX_REDIRECTS):
            self._require_no_limit()
            last_check()
            response = self._send(method, url, body)
            # Followed by hand, because httpx would turn a POST into a GET on a 301.
            if response.status_code not in (301, 302, 307, 308):
                self._judge(response)
                return response
            url = self._on_our_host(response, response.headers.get("location", ""))
        raise NeedsPerson(_HOLD, "GitHub redirects without end. Check TRIAGE_GITHUB_URL and TRIAGE_GITHUB_REPO.")

    def _send(self, method: str, url: httpx.URL, body: dict[str, Any] | None) -> httpx.Response:
        try:
            return self._http.request(method, url, json=body)
        except httpx.RequestError as error:
            if caused_by(error, ssl.SSLCertVerificationError):
                remedy = "Check TRIAGE_GITHUB_URL, or name your own authority in TRIAGE_CA_FILE."
                raise NeedsPerson(_HOLD, f"The certificate of {url.host} is not trusted. {remedy}") from None
            if isinstance(error, httpx.TimeoutException):
                self._keep_quiet(self._pace.after_timeout, "GitHub did not answer in time.")
            # Only the error's name: its text can quote a header.
            name = type(error).__name__
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.PoolTimeout | httpx.ProxyError):
                remedy = "Check the network and TRIAGE_GITHUB_URL."
                raise Transient(_HOLD, f"Could not connect to {url.host} ({name}). {remedy}") from None
            raise MaybeDone(_HOLD, f"GitHub did not answer ({name}).") from None

    def _judge(self, response: httpx.Response) -> None:
        status, headers = response.status_code, response.headers
        used_up = headers.get("x-ratelimit-remaining") == "0"
        message = "" if response.is_success else self._message(response)
        # A 403 is also how GitHub refuses for good.
        limited = status == 429 or (
            status == 403 and (used_up or "retry-after" in headers or "rate limit" in message.lower())
        )
        if limited or used_up or (status >= 500 and "retry-after" in headers):
            self._keep_quiet(_seconds_to_wait(response), "GitHub's rate limit was reached.")
        if response.is_success:
            return
        said = f"GitHub answered {status}{f' ({message})' if message else ''}."
        if limited:
            raise Transient(_HOLD, f"GitHub's rate limit was reached. {said}")
        if status >= 500 or status == 408 or status < 400:
            raise MaybeDone(_HOLD, said)
        raise (Missing if status in (404, 410) else NeedsPerson)(_HOLD, f"{said} {_REMEDIES.get(status, '')}".strip())

    def _message(self, response: httpx.Response) -> str:
        try:
            return " ".join(str(response.json()["message"]).replace(self._token, "[token]").split())[:200]
        except (ValueError, KeyError, TypeError):
            return ""

    def _on_our_host(self, response: httpx.Response, target: str) -> httpx.URL:
        ours = response.url
        with suppress(httpx.InvalidURL):
            url = ours.join(target)
            if (url.scheme, url.host, url.port) == (ours.scheme, ours.host, ours.port):
                return url
        raise NeedsPerson(
            _HOLD, "GitHub pointed to another host, which must not get the token. Check TRIAGE_GITHUB_URL."
        )

    def _take_turn_to_write(self) -> None:
        self._require_no_limit()
        give_up_at = time.monotonic() + self._pace.longest_wait
        while not self._redis.set(keys.GITHUB_WRITING, 1, nx=True, px=_milliseconds(self._pace.between_writes)):
            if time.monotonic() > give_up_at:
                raise Transient(_HOLD, "Other tickets are being written, and GitHub takes one a second.")
            time.sleep(0.02)

    def _require_no_limit(self) -> None:
        if reason := self._redis.get(keys.GITHUB_QUIET):
            why = reason.decode() if isinstance(reason, bytes) else reason
            raise Transient(_HOLD, f"{why} The next try is in {max(self._redis.ttl(keys.GITHUB_QUIET), 1)} s.")

    def _keep_quiet(self, seconds: float, reason: str) -> None:
        """For all workers, since they share the token."""
        if not seconds:
            return  # Redis keeps a key for a millisecond at least, which a quick request would meet
        if not self._redis.set(keys.GITHUB_QUIET, reason, nx=True, px=_milliseconds(seconds)):
            prolong(self._redis, keys.GITHUB_QUIET, _milliseconds(seconds))


def server_time(response: httpx.Response) -> float:
    """GitHub's clock, which ours may not match."""
    try:
        return parsedate_to_datetime(response.headers["date"]).timestamp()
    except (KeyError, ValueError):
        return time.time()


def _seconds_to_wait(response: httpx.Response) -> float:
    headers, seconds = response.headers, 60.0
    if headers.get("retry-after", "").isdecimal():
        seconds = int(headers["retry-after"])
    elif headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        seconds = int(headers["x-ratelimit-reset"]) - server_time(response)
    return min(max(seconds, 1), _LONGEST_LIMIT)


def _milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)
