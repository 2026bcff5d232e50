"""The connection to a server with the OpenAI protocol. It alone knows the key, and is quick to import."""

import re
import ssl
import time
from base64 import b64encode
from collections.abc import Iterator
from functools import cached_property

import httpx2

from basics.model_address import login_of, on_own_network, place_of, without_login
from basics.text import one_line
from cases.errors import TriageError, caused_by

_KEPT = {"host", "content-length", "x-stainless-raw-response"}  # the library reads the last one back
_HEADERS = {"Accept": "application/json", "Content-Type": "application/json", "User-Agent": "support-triage"}
_LONGEST_ANSWER = 4_000_000  # bytes
_KEY_PART = 8  # so many characters in common with a secret are a part of it
_ECHO = 24  # so many characters in common with the prompt are a quotation of it


class _Bounded(httpx2.SyncByteStream):
    """The client's timeout only limits the gap between bytes, and gateways send spaces while they wait."""

    def __init__(self, stream: httpx2.SyncByteStream, seconds: float) -> None:
        self._stream, self._deadline = stream, time.monotonic() + seconds

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for chunk in self._stream:
            if (size := size + len(chunk)) > _LONGEST_ANSWER or time.monotonic() > self._deadline:
                raise httpx2.ReadTimeout("the answer did not end")
            yield chunk

    def close(self) -> None:
        self._stream.close()


class OpenAIServer:
    def __init__(self, url: str, key: str, timeout: float, tls: ssl.SSLContext | None = None) -> None:
        self.timeout, self._tls = timeout, tls
        self.name = f"The model's server at {place_of(url)}"
        # People paste the bare host, or the whole endpoint.
        bare = without_login(url)
        self.url = f"{bare}/v1" if bare.count("/") == 2 else bare.removesuffix("/chat/completions")
        login = login_of(url)
        basic = b64encode(":".join(login).encode()).decode() if login else ""
        self._authorization = f"Bearer {key}" if key else basic and f"Basic {basic}"
        self._secrets = [secret for secret in (key, basic, login and login[1]) if secret]

    @cached_property
    def client(self) -> httpx2.Client:
        """It follows no redirect, which would take mail to a host that `doctor` did not name."""
        return httpx2.Client(
            timeout=httpx2.Timeout(self.timeout, connect=5),
            verify=self._tls or True,
            trust_env=not on_own_network(self.url),
            event_hooks={"request": [self._sign], "response": [self._bound]},
        )

    def _sign(self, request: httpx2.Request) -> None:
        """OpenAI's library adds headers from OPENAI_* variables, which were meant for some other program."""
        for name in set(request.headers) - _KEPT:
            del request.headers[name]
        request.headers.update(_HEADERS)
        if self._authorization:
            request.headers["Authorization"] = self._authorization

    def _bound(self, response: httpx2.Response) -> None:
        assert isinstance(response.stream, httpx2.SyncByteStream)
        response.stream = _Bounded(response.stream, self.timeout)

    def models(self) -> list[str]:
        """Raises if it is down. Some servers list nothing, or not to this key, and llama.cpp answers to any name."""
        try:
            response = self.client.get(f"{self.url}/models")
        except httpx2.HTTPError as error:
            raise TriageError(self.unreachable(error)) from None
        if response.status_code == 401 and "scope" not in response.text:
            raise TriageError(self.refused_key(401))
        if response.status_code in (500, 502, 503, 504):
            raise TriageError(f"{self.name} answered {response.status_code}.")
        try:
            return [self.quoted(str(model["id"])) for model in response.json()["data"]]
        except (ValueError, LookupError, TypeError):
            return []

    def unreachable(self, error: BaseException) -> str:
        if caused_by(error, ssl.SSLCertVerificationError):
            return f"{self.name} has a certificate that is not trusted. Name your own authority in TRIAGE_CA_FILE."
        return f"{self.name} cannot be reached: {self.quoted(str(error)) or 'no answer'}. Check TRIAGE_OPENAI_URL."

    def refused_key(self, status: int) -> str:
        problem = "refused the key. Check" if self._authorization else "wants a key. Set"
        return f"{self.name} answered {status}: it {problem} TRIAGE_OPENAI_KEY."

    def quoted(self, said: str, prompt: str = "") -> str:
        """Its words, fit for a log: errors may repeat the key, whole, starred or in part, and the request."""
        for secret in self._secrets:
            said = said.replace(secret, "***")
        words = one_line(said[:2000]).split()
        said, prompt = " ".join("***" if self._gives_away(word) else word for word in words)[:200], one_line(prompt)
        if any(said[start : start + _ECHO] in prompt for start in range(len(said) - _ECHO + 1)):
            return "its words repeat the mail, and are left out"
        return re.sub(r"[. ]+$", "", said)

    def _gives_away(self, word: str) -> bool:
        parts = (word[start : start + _KEY_PART] for start in range(len(word) - _KEY_PART + 1))
        return "***" in word or any(part in secret for part in parts for secret in self._secrets)
