"""The services of a command that works on files, with no daemon. Each is started only if it turns out to be needed."""

from collections.abc import Iterator
from contextlib import contextmanager

from backends.language_model import Answer, Messages, Model
from cases.storage.format import require_format
from desk.connections import Connections
from desk.site_copy import copy_site_once
from desk.terminal import warn
from embedded.errors import EmbeddedError
from embedded.redis_server import EmbeddedRedis
from worker.setup.services import Services, open_model
from worker.setup.settings import Settings


class _ModelOnDemand:
    def __init__(self, connections: Connections) -> None:
        self._connections = connections
        self._model: Model | None = None
        connections.join("ollama")

    def ask(self, messages: Messages, shape: type[Answer], max_tokens: int) -> Answer:
        if self._model is None:
            try:
                self._connections.fetch_model()
            except EmbeddedError as error:
                warn(str(error))
            self._model = open_model(self._connections.settings)
        return self._model.ask(messages, shape, max_tokens)


@contextmanager
def offline_services(settings: Settings) -> Iterator[Services]:
    settings.check_paths()
    copy_site_once(settings)
    with Connections(settings) as connections:
        # An embedded Redis that has never run holds no learned examples.
        has_redis = settings.redis_url or EmbeddedRedis(settings.home).folder.exists()
        redis = connections.redis() if has_redis else None
        if redis:
            require_format(redis)
        yield Services(settings, redis, _ModelOnDemand(connections))
