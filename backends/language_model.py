"""The language model: validated answers, or an error that says why there is none. Ollama serves it by default."""

import math
import time
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol

import httpx
from langchain_core.callbacks import BaseCallbackHandler
from langchain_ollama import ChatOllama
from ollama import ResponseError
from pydantic import BaseModel

from backends.model_answers import Answer as Answer
from backends.model_answers import Shapeless, described, has_begun, read_answer
from basics.model_address import on_own_network
from basics.text import one_line
from cases.errors import NeedsPerson, TimedOut, Transient
from cases.holds import Hold

CONTEXT_TOKENS = 4096
THINKING_TOKENS = 2048
_OUTAGE_SECONDS = 20
_SLOWEST_TOKENS_PER_SECOND = 2

Messages = list[tuple[str, str]]


class Model(Protocol):
    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer: ...


class Declined(NeedsPerson):
    """The model, or a filter before it, would not touch this mail. A person should see what put it off."""

    def __init__(self, detail: str) -> None:
        super().__init__(Hold.MODEL_NONSENSE, detail)


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool


def with_remark(messages: Messages, remark: str) -> Messages:
    return [*messages[:-1], ("user", f"{messages[-1][1]}\n\n{remark}")]


class ServedModel(ABC):
    """What every kind of server shares. It learns from the answers what this one needs, and then keeps to that."""

    def __init__(self, server: str, timeout: float) -> None:
        self._server, self._timeout = server, timeout
        self._thinks = False  # although it was not asked to
        self._needs_telling = False  # which fields to give, since the server does not enforce them
        self._failing_since: float | None = None
        self._resting_until, self._why_resting = -math.inf, ""

    @abstractmethod
    def _complete(self, messages: Messages, shape: type[BaseModel], max_tokens: int) -> Completion:
        """Raises ValueError for an unusable answer, and NeedsPerson if there is none."""

    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        """An answer that does not fit `shape` goes back to the model once."""
        fault = ""
        for _ in range(2):
            again = f"Your first answer was unusable: {fault}. Answer briefly, in JSON."
            try:
                return self._call(with_remark(messages, again) if fault else messages, shape, max_tokens)
            except ValueError as error:
                self._needs_telling |= isinstance(error, Shapeless)
                fault = str(error)
        raise NeedsPerson(Hold.MODEL_NONSENSE, f"Twice in a row: {fault}.")

    def _call(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        if time.monotonic() < self._resting_until:
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, self._why_resting)
        told = with_remark(messages, described(shape)) if self._needs_telling else messages
        completion = self._complete(told, shape, max_tokens + self._thinks * THINKING_TOKENS)
        self._failing_since = None
        if not completion.cut_off:
            return read_answer(completion.text, shape)
        if self._thinks or has_begun(completion.text):
            raise ValueError("it was cut off")
        self._thinks = True  # all its tokens went before the answer began
        return self._call(messages, shape, max_tokens)

    def _rest(self, seconds: float, why: str) -> NeedsPerson:
        """Until then, mail is parked without a call."""
        self._resting_until, self._why_resting = time.monotonic() + seconds, why
        return NeedsPerson(Hold.MODEL_UNAVAILABLE, why)

    def _too_slow(self) -> NeedsPerson:
        """It rests, or each mail in the queue would wait out the timeout in turn."""
        why = f"{self._server} did not answer within {self._timeout:g} s (TRIAGE_MODEL_TIMEOUT)."
        return self._rest(_OUTAGE_SECONDS, why)

    def _outage(self, detail: str, kind: type[Transient] = Transient) -> NeedsPerson:
        """Retries are for blips. Once the outage has lasted, each mail gets one try, so a full queue parks quickly."""
        self._failing_since = self._failing_since or time.monotonic()
        lasting = time.monotonic() - self._failing_since > 5
        return (NeedsPerson if lasting else kind)(Hold.MODEL_UNAVAILABLE, detail)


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


class OllamaModel(ServedModel):
    def __init__(self, url: str, name: str, timeout: float, context_tokens: int = CONTEXT_TOKENS) -> None:
        super().__init__("Ollama", timeout)
        self._url, self._name, self._context_tokens = url, name, context_tokens
        self._chats: dict[tuple[int, int], ChatOllama] = {}

    def _complete(self, messages: Messages, shape: type[BaseModel], max_tokens: int) -> Completion:
        if not self._url:
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, "Ollama could not be started.")
        context_tokens = self._context_tokens + self._thinks * THINKING_TOKENS
        chat, pace = self._chat(max_tokens, context_tokens), _Pace(self._timeout, max_tokens)
        try:
            answer = chat.invoke(messages, {"callbacks": [pace]}, format=shape.model_json_schema())
        except httpx.ReadTimeout:
            raise self._too_slow() from None
        except (httpx.HTTPError, ConnectionError) as error:
            kind = TimedOut if isinstance(error, httpx.TimeoutException) else Transient
            raise self._outage(f"No connection to Ollama: {error}", kind) from None
        except ResponseError as error:
            raise self._failure(error) from None
        except (ValueError, TypeError, AttributeError):
            raise ValueError("it was not a complete answer from Ollama") from None
        if (answer.response_metadata.get("prompt_eval_count") or 0) + max_tokens > context_tokens:
            # Ollama cuts a long prompt without a word.
            raise NeedsPerson(Hold.TOO_LONG, f"The prompt filled the model's {context_tokens} tokens.")
        if (reason := answer.response_metadata.get("done_reason")) not in ("stop", "length"):
            raise ValueError("it was cut off")
        return Completion(answer.text, cut_off=reason == "length")

    def _failure(self, error: ResponseError) -> NeedsPerson:
        if error.status_code in (401, 403):
            remedy = "Check the login in TRIAGE_OLLAMA_URL. A cloud model needs an Ollama that is signed in."
            return NeedsPerson(Hold.MODEL_UNAVAILABLE, f"Ollama answered {error.status_code}. {remedy}")
        detail = f"Ollama answered {error.status_code}: {one_line(str(error.error))[:200]}"
        if error.status_code in (-1, 429) or error.status_code >= 500:
            return self._outage(detail)
        return NeedsPerson(Hold.MODEL_UNAVAILABLE, f"{detail}. `triage pull` fetches a missing model.")

    def _chat(self, max_tokens: int, context_tokens: int) -> ChatOllama:
        if (max_tokens, context_tokens) not in self._chats:
            self._chats[max_tokens, context_tokens] = ChatOllama(
                base_url=self._url,
                model=self._name,
                num_ctx=context_tokens,
                num_predict=max_tokens,
                temperature=0,
                keep_alive="30m",
                # gpt-oss takes only a level, which Ollama refuses for other models.
                reasoning="low" if "gpt-oss" in self._name.lower() else False,
                client_kwargs={
                    "timeout": httpx.Timeout(self._timeout, connect=5),
                    "trust_env": not on_own_network(self._url),
                },
            )
        return self._chats[max_tokens, context_tokens]
