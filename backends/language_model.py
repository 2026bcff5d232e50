"""The language model behind Ollama: validated answers, or an error that says why there is none."""

import math
import time
from typing import Any, Protocol, TypeVar, cast
from urllib.parse import urlsplit

import httpx
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage
from langchain_ollama import ChatOllama
from ollama import ResponseError
from pydantic import BaseModel

from basics.loopback import is_loopback
from basics.text import one_line
from cases.errors import NeedsPerson, TimedOut, Transient
from cases.holds import Hold

CONTEXT_TOKENS = 4096
_OUTAGE_SECONDS = 20
_SLOWEST_TOKENS_PER_SECOND = 2

Answer = TypeVar("Answer", bound=BaseModel)
Messages = list[tuple[str, str]]


class Model(Protocol):
    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer: ...


class _Pace(BaseCallbackHandler):
    """The client's timeout only limits the gap between chunks; this ends a stream that trickles or never stops."""

    raise_error = True

    def __init__(self, grace: float, max_tokens: int) -> None:
        self._start, self._grace, self._max_tokens, self._tokens = time.monotonic(), grace, max_tokens, 0

    def on_llm_new_token(self, token: Any, **_: Any) -> None:
        self._tokens += 1
        if self._tokens > 4 * self._max_tokens:
            raise ValueError("the answer did not end")
        if time.monotonic() - self._start > self._grace + self._tokens / _SLOWEST_TOKENS_PER_SECOND:
            raise httpx.ReadTimeout("too slow")


class OllamaModel:
    def __init__(self, url: str, name: str, timeout: float, context_tokens: int = CONTEXT_TOKENS) -> None:
        self._url, self._name, self._timeout, self._context_tokens = url, name, timeout, context_tokens
        self._chats: dict[int, ChatOllama] = {}
        self._failing_since: float | None = None
        self._timed_out_at = -math.inf

    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        """An answer that does not fit `shape` goes back to the model once."""
        fault = ""
        for _ in range(2):
            again = f"\n\nYour first answer was unusable: {fault}. Answer briefly, in JSON." if fault else ""
            try:
                return self._call([*messages[:-1], ("user", messages[-1][1] + again)], shape, max_tokens)
            except ValueError as error:
                fault = str(error)
        raise NeedsPerson(Hold.MODEL_NONSENSE, f"Twice in a row: {fault}.")

    def _call(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        if not self._url:
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, "Ollama could not be started.")
        too_slow = f"Ollama did not answer within {self._timeout:g} s (TRIAGE_MODEL_TIMEOUT)."
        if time.monotonic() - self._timed_out_at < _OUTAGE_SECONDS:
            # Otherwise each mail in the queue would wait out the timeout in turn.
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, too_slow)
        structured = self._chat(max_tokens).with_structured_output(shape, include_raw=True)
        try:
            result = structured.invoke(messages, {"callbacks": [_Pace(self._timeout, max_tokens)]})
        except httpx.ReadTimeout:
            self._timed_out_at = time.monotonic()
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, too_slow) from None
        except (httpx.HTTPError, ConnectionError) as error:
            kind = TimedOut if isinstance(error, httpx.TimeoutException) else Transient
            raise self._outage(f"No connection to Ollama: {error}", kind) from None
        except ResponseError as error:
            detail = f"Ollama answered {error.status_code}: {one_line(str(error.error))[:200]}"
            if error.status_code in (-1, 429) or error.status_code >= 500:
                raise self._outage(detail) from None
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, f"{detail}. `triage pull` fetches a missing model.") from None
        except (ValueError, TypeError, AttributeError):
            raise ValueError("it was not a complete answer from Ollama") from None
        self._failing_since = None
        raw, parsed = cast(AIMessage, result["raw"]), result["parsed"]  # type: ignore[index]
        # The parser mends cut-off JSON without a word, so only the stop reason shows that the answer is whole.
        if raw.response_metadata.get("done_reason") != "stop":
            raise ValueError("it was cut off")
        if (raw.response_metadata.get("prompt_eval_count") or 0) + max_tokens > self._context_tokens:
            # Ollama cuts a long prompt without a word.
            raise NeedsPerson(Hold.TOO_LONG, f"The prompt filled the model's {self._context_tokens} tokens.")
        if parsed is None:
            raise ValueError("it did not have the fields asked for")
        return cast(Answer, parsed)

    def _outage(self, detail: str, kind: type[Transient] = Transient) -> NeedsPerson:
        """Retries are for blips. Once the outage has lasted, each mail gets one try, so a full queue parks quickly."""
        self._failing_since = self._failing_since or time.monotonic()
        lasting = time.monotonic() - self._failing_since > 5
        return (NeedsPerson if lasting else kind)(Hold.MODEL_UNAVAILABLE, detail)

    def _chat(self, max_tokens: int) -> ChatOllama:
        if max_tokens not in self._chats:
            self._chats[max_tokens] = ChatOllama(
                base_url=self._url,
                model=self._name,
                num_ctx=self._context_tokens,
                num_predict=max_tokens,
                temperature=0,
                keep_alive="30m",
                reasoning=False,
                client_kwargs={
                    "timeout": httpx.Timeout(self._timeout, connect=5),
                    # An HTTP_PROXY must not carry mail off the machine on its way to a local model.
                    "trust_env": not is_loopback(urlsplit(self._url).hostname or ""),
                },
            )
        return self._chats[max_tokens]
