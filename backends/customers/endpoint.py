"""Customers at an HTTP endpoint. docs/customers.md has the contract."""

import json
import ssl
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any
from urllib.parse import quote

import httpx

from backends.customers.record import Columns, Record, match_key, may_pass, needs_person
from backends.sheet import cell_text, field_name
from cases.errors import caused_by

_MAX_BYTES = 256 * 1024
_MAX_DEPTH = 3
_NOBODY = "triage-doctor@example.invalid"
_ENDPOINT = "The customer endpoint (TRIAGE_CUSTOMERS_URL)"


class CustomerEndpoint:
    def __init__(
        self,
        url: str,
        token: str,
        tls: Callable[[], ssl.SSLContext],
        *,
        use_proxy: bool,
        hold_tiers: Sequence[str] = (),
        timeout: float = 5,
    ) -> None:
        self._url, self._token, self._tls = url, token, cache(tls)
        self._use_proxy, self._hold_tiers, self._timeout = use_proxy, hold_tiers, timeout

    def by_address(self, address: str) -> Record | None:
        return self._look_up("email", match_key(address))

    def by_id(self, customer_id: str) -> Record | None:
        return self._look_up("id", cell_text(customer_id))

    def check(self) -> str:
        if self.by_address(_NOBODY) is not None:
            raise needs_person(f"{_ENDPOINT} has a record for a made-up address. It must answer 404 for those.")
        return f'{self._url} answers "unknown" for a made-up address; a wrong path would too, so try a real customer'

    def _look_up(self, by: str, value: str) -> Record | None:
        body = self._get(f"{self._url}?{by}={quote(value, safe='')}") if value else None
        if body is None or (found := _one_object(body, by)) is None:
            return None
        fields = dict(_flattened(found))
        # Otherwise a tier that cannot be read would give way to the plan.
        unread_tier = not {"tier", "tier_name"} & fields.keys() and "tier" in map(field_name, found)
        columns = Columns.named(fields)
        # An endpoint may echo the request's headers.
        cells = [text.replace(self._token, "[token]") if self._token else text for text in fields.values()]
        own = columns.addresses_of(cells) if by == "email" else [columns.id_of(cells).lower()]
        if value.lower() not in own:
            raise needs_person(
                f"{_ENDPOINT} gave a record that does not have the {by} asked for, so it was not used. "
                f'It must filter by ?{by}= and give "{by}" at the top of the record.'
            )
        if self._hold_tiers and (columns.tier is None or unread_tier):
            raise needs_person(f'TRIAGE_HOLD_TIERS is set, but the record has no "tier". {_ENDPOINT} must give one.')
        record = columns.record(cells, value if by == "email" else "")
        return record | {"tier": ""} if unread_tier else record

    def _get(self, url: str) -> bytes | None:
        """In a thread, because the client's timeout limits neither a name lookup nor an answer that trickles."""
        answer: Future[bytes | None] = Future()

        def fetch(client: httpx.Client) -> None:
            try:
                answer.set_result(self._fetch(client, url))
            except Exception as error:
                answer.set_exception(error)

        with self._client() as client:
            threading.Thread(target=fetch, args=(client,), daemon=True).start()
            try:
                return answer.result(self._timeout)
            except (TimeoutError, httpx.TimeoutException):
                raise may_pass(f"{_ENDPOINT} did not answer within {self._timeout:g} s.") from None
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                # The error's own text is left out: it can quote the request or the answer.
                if caused_by(error, ssl.SSLCertVerificationError):
                    remedy = "Check its name and dates, or name its authority in TRIAGE_CA_FILE."
                    raise needs_person(f"{_ENDPOINT} has a certificate that is not trusted. {remedy}") from None
                kind = type(error).__name__
                raise may_pass(f"{_ENDPOINT} gave no whole answer ({kind}). Check that it is running.") from None

    def _client(self) -> httpx.Client:
        headers = {"Accept": "application/json", "Accept-Encoding": "identity"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            tls = self._tls()
        except OSError:
            raise needs_person("No certificate can be read from TRIAGE_CA_FILE. Name a PEM file.") from None
        try:
            return httpx.Client(headers=headers, verify=tls, timeout=self._timeout, trust_env=self._use_proxy)
        except (ValueError, ImportError, httpx.InvalidURL):
            raise needs_person("HTTPS_PROXY or ALL_PROXY cannot be used. Name an http:// proxy.") from None

    def _fetch(self, client: httpx.Client, url: str) -> bytes | None:
        with client.stream("GET", url) as response:
            status = response.status_code
            if status == 404:
                return None
            if status in (408, 429) or status >= 500:
                raise may_pass(f"{_ENDPOINT} answered {status}.")
            if status in (401, 403):
                raise needs_person(f"{_ENDPOINT} answered {status}. Check TRIAGE_CUSTOMERS_TOKEN.")
            if 300 <= status < 400:
                raise needs_person(f"{_ENDPOINT} answered {status}. Redirects are not followed: set the final URL.")
            if status != 200:
                raise needs_person(f"{_ENDPOINT} answered {status}. It must answer 200 or 404.")
            body = b""
            for chunk in response.iter_raw():
                if len(body := body + chunk) > _MAX_BYTES:
                    raise needs_person(f"{_ENDPOINT} sent over {_MAX_BYTES // 1024} KB. It must send one customer.")
            return body


def _one_object(body: bytes, by: str) -> dict[str, Any] | None:
    try:
        found = json.loads(body, parse_int=str, parse_float=str)  # numbers stay as they were written
    except (ValueError, RecursionError):
        raise needs_person(f"{_ENDPOINT} did not answer in JSON. Check that the URL is not a web page's.") from None
    if isinstance(found, list):
        if len(found) > 1:
            raise needs_person(f"{_ENDPOINT} gave several customers for this {by}. It must give at most one.")
        if not found:
            return None
        found = found[0]
    if not isinstance(found, dict):
        raise needs_person(f"{_ENDPOINT} must answer with a JSON object, or with 404 for an unknown customer.")
    return found


def _flattened(found: dict[str, Any], prefix: str = "", depth: int = 1) -> Iterator[tuple[str, str]]:
    """{"plan": {"name": "Gold"}} gives plan_name. Lists of objects are dropped: they are often other people."""
    for key, value in found.items():
        name = field_name(f"{prefix} {key}")
        if isinstance(value, dict):
            if depth < _MAX_DEPTH:
                yield from _flattened(value, name, depth + 1)
        elif not isinstance(value, list):
            yield name, "" if value is None else value if isinstance(value, str) else json.dumps(value)
        elif all(isinstance(item, str) for item in value) and (len(value) < 2 or Columns.named([name]).tier is None):
            yield name, ", ".join(value)
