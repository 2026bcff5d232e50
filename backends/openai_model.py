"""The language model behind a server with the OpenAI chat protocol. Slow to import, so import it when it is used."""

import logging
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx2
import openai
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, SecretStr

from backends.language_model import Completion, Declined, Messages, ServedModel
from backends.openai_dialect import Dialect
from backends.openai_server import OpenAIServer
from cases.errors import NeedsPerson, TimedOut, Transient, caused_by
from cases.holds import Hold

logging.getLogger("openai").setLevel(logging.WARNING)  # OPENAI_LOG would have it print each prompt

_WAITS = 3  # for one call
_LONGEST_WAIT, _LONGEST_REST = 60, 3600  # seconds
_FILTERED = re.compile(r"content.?(filter|policy|management)|responsibleai|moderation|invalid_prompt")
_NO_CREDIT = re.compile(r"insufficient.(quota|credit|balance|funds)|billing_hard_limit|credit balance")
_TOO_LONG = re.compile(r"context.(length|size|window)|prompt is too long|too many tokens")
_WRONG_KEY = re.compile(r"(incorrect|invalid).api.?key|api.?key.(is.)?(not.valid|invalid|expired)")
_STOPPED_EARLY = ("length", "max_tokens", "model_length", "abort", "insufficient_system_resource")
_RAN_OUT = "output limit was reached"  # OpenAI's words when a model has thought its tokens away


class _Failure(Exception):
    """An error's answer. Gateways also send one with the status 200."""

    def __init__(self, status: int, body: object, wait: float | None = None) -> None:
        if isinstance(body, list) and body and isinstance(body[0], dict):  # as Google wraps it
            body = body[0].get("error", body[0])
        fields: dict[str, Any] = body if isinstance(body, dict) else {"message": body or ""}
        self.status, self.wait = status, wait
        self.message = str(fields.get("message") or fields.get("detail") or body or "")
        self.complaint = f"{fields.get('code')} {fields.get('type')} {fields.get('param')} {self.message}".lower()


class OpenAIModel(ServedModel):
    def __init__(self, server: OpenAIServer, name: str) -> None:
        super().__init__(server.name, server.timeout)
        self._connection, self._name, self._dialect = server, name, Dialect()

    def _complete(self, messages: Messages, shape: type[BaseModel], max_tokens: int) -> Completion:
        dialect, waits = self._dialect, list[float]()
        while True:
            parameters = dialect.parameters(shape, max_tokens, thinks=self._thinks)
            try:
                completion = self._request(dialect.messages(messages, shape), parameters)
            except _Failure as failure:
                self._raise_if_final(failure)
                if _RAN_OUT in failure.complaint:
                    return Completion("", cut_off=True)
                if failure.wait is not None and failure.status in (429, 503, 529):
                    self._wait(failure.wait, waits, "is at its rate limit" if failure.status == 429 else "is busy")
                elif plainer := self._plainer(dialect, failure):
                    dialect = plainer
                else:
                    raise self._explained(failure, messages[-1][1]) from None
            else:
                self._dialect = dialect  # only one that has worked, so that a passing error teaches nothing
                return completion

    def _request(self, messages: Messages, parameters: dict[str, Any]) -> Completion:
        """Not streamed, since LangChain drops a streamed refusal. As `extra_body`, since it renames parameters."""
        try:
            answer = self._chat.invoke(messages, extra_body=parameters)
        except openai.APIStatusError as error:
            raise _Failure(error.status_code, error.body, _retry_after(error.response.headers)) from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            if caused_by(error, httpx2.ReadTimeout):
                raise self._too_slow() from None
            kind = TimedOut if caused_by(error, httpx2.TimeoutException) else Transient
            while error.__cause__ and isinstance(error, openai.APIError):
                error = error.__cause__  # type: ignore[assignment]
            raise self._outage(self._connection.unreachable(error), kind) from None
        except (openai.OpenAIError, ValueError, TypeError, LookupError, AttributeError) as error:
            if error.args and isinstance(body := error.args[0], dict):
                raise _Failure(body["code"] if isinstance(body.get("code"), int) else 502, body) from None
            raise self._outage(f"{self._server} did not send a chat completion. Check TRIAGE_OPENAI_URL.") from None
        reason = str(answer.response_metadata.get("finish_reason")).lower()
        if answer.additional_kwargs.get("refusal") or reason == "refusal":
            raise Declined("The model refused to answer this mail.")
        if reason.startswith("content_filter"):
            raise Declined("The provider's content filter stopped the answer.")
        if reason == "error":
            raise _Failure(502, "the model failed while it answered")
        return Completion(answer.text, cut_off=reason in _STOPPED_EARLY)

    def _raise_if_final(self, failure: _Failure) -> None:
        """Neither waiting nor asking in another way would help."""
        if failure.status == 401 or (failure.status == 400 and _WRONG_KEY.search(failure.complaint)):
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, self._connection.refused_key(failure.status)) from None
        if failure.status in (400, 403, 422) and _FILTERED.search(failure.complaint):
            raise Declined("The provider's content filter refused this mail.") from None
        if failure.status == 413 or (failure.status != 429 and _TOO_LONG.search(failure.complaint)):
            raise NeedsPerson(Hold.TOO_LONG, "The prompt does not fit the context that the server allows.") from None
        if failure.status == 402 or _NO_CREDIT.search(failure.complaint):
            detail = f"{self._server} says that the quota is spent. Add credit, or raise the limit."
            raise NeedsPerson(Hold.MODEL_UNAVAILABLE, detail) from None

    def _wait(self, seconds: float, earlier: list[float], state: str) -> None:
        if len(earlier) == _WAITS or sum(earlier) + seconds > min(self._timeout, _LONGEST_WAIT):
            why = f"{self._server} {state}, and asked for a pause of {seconds:.0f} s."
            raise self._rest(min(seconds, _LONGEST_REST), why) from None
        earlier.append(seconds)
        time.sleep(seconds)

    def _plainer(self, dialect: Dialect, failure: _Failure) -> Dialect | None:
        # llama-cpp-python answers 500 to a request that it cannot validate.
        if failure.status not in (400, 422, 500, 501) or "model_not_found" in failure.complaint:
            return None
        return dialect.after(failure.complaint, thinks=self._thinks, guess=failure.status != 500)

    def _explained(self, failure: _Failure, prompt: str) -> NeedsPerson:
        said = self._connection.quoted(failure.message, prompt) or "no reason given"
        detail = f"{self._server} answered {failure.status}: {said}."
        if failure.status == 429:
            return self._outage(f"{detail} It is at its rate limit.")
        if failure.status == 408 or failure.status >= 500:
            return self._outage(detail)
        suspect = "TRIAGE_OPENAI_KEY" if failure.status == 403 else "TRIAGE_OPENAI_URL"
        return NeedsPerson(Hold.MODEL_UNAVAILABLE, f"{detail} Check TRIAGE_MODEL and {suspect}.")

    @cached_property
    def _chat(self) -> ChatOpenAI:
        """Whatever is left out here would be read from an OPENAI_* variable."""
        return ChatOpenAI(
            model=self._name,
            base_url=self._connection.url,
            api_key=SecretStr("set by the connection"),
            openai_proxy=None,
            http_client=self._connection.client,
            http_async_client=httpx2.AsyncClient(transport=httpx2.AsyncBaseTransport(), trust_env=False),  # unused
            http_socket_options=(),
            timeout=self._connection.client.timeout,
            max_retries=0,
            use_responses_api=False,
            disable_streaming=True,
        )


def _retry_after(headers: httpx2.Headers) -> float | None:
    """Seconds. The header holds those, or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"\d{1,9}(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time(), 0)
    return None
