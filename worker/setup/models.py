"""Builds the model's client from the settings. Each client is imported late, as both are slow to load."""

from functools import cached_property
from typing import TYPE_CHECKING

from mail.transport.server import tls_context
from worker.setup.settings import Settings

if TYPE_CHECKING:
    from backends.language_model import Answer, Messages, Model
    from backends.openai_server import OpenAIServer


def openai_server(settings: Settings) -> "OpenAIServer":
    from backends.openai_server import OpenAIServer

    settings.check_ca_file()
    url, key = settings.openai_url.get_secret_value(), settings.openai_key.get_secret_value()
    return OpenAIServer(url, key, settings.model_timeout, tls_context(settings.ca_file))


class _OnFirstUse:
    """Most processes never ask the model."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @cached_property
    def _model(self) -> "Model":
        return model_client(self._settings)

    def ask(self, messages: "Messages", shape: "type[Answer]", max_tokens: int) -> "Answer":
        return self._model.ask(messages, shape, max_tokens)


def open_model(settings: Settings) -> "Model":
    return _OnFirstUse(settings) if settings.openai_url else model_client(settings)


def model_client(settings: Settings) -> "Model":
    if settings.openai_url:
        from backends.openai_model import OpenAIModel

        return OpenAIModel(openai_server(settings), settings.model)
    from backends.language_model import OllamaModel
    from judgement.answering.profiles import PROFILES

    url, profile = settings.ollama_url.get_secret_value(), PROFILES[settings.model_profile]
    return OllamaModel(url, settings.ollama_model, settings.model_timeout, profile.context_tokens)
