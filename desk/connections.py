"""Gives a command its Redis and Ollama: the configured ones, or else the embedded ones."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Literal

from pydantic import SecretStr
from redis import Redis

from cases.errors import SettingsError
from cases.storage.connection import connect
from cases.storage.format import require_format
from cases.storage.health import known_mailboxes
from cases.storage.store import CaseStore
from embedded.ollama_server import EmbeddedOllama
from embedded.redis_server import EmbeddedRedis
from embedded.shared_server import SharedServer
from worker.setup.settings import Settings

Service = Literal["redis", "ollama"]


class Connections(ExitStack):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings = settings  # gains the embedded servers' URLs as they start
        self.embedded: dict[str, SharedServer] = {}  # those that have started
        self._joined: dict[str, SharedServer] = {}

    def join(self, service: Service) -> SharedServer | None:
        """Become a user of the embedded server, if it is the one in use, without starting it yet."""
        elsewhere = getattr(self.settings, f"{service}_url") or (service == "ollama" and self.settings.openai_url)
        if service not in self._joined and not elsewhere:
            server = (EmbeddedRedis if service == "redis" else EmbeddedOllama)(self.settings.home)
            try:
                self._joined[service] = self.enter_context(server)
            except NotADirectoryError as error:
                raise SettingsError(f"TRIAGE_HOME is wrong: cannot use {error}. Name a folder you can write.") from None
        return self._joined.get(service)

    def url(self, service: Service) -> str:
        field = f"{service}_url"
        if service not in self.embedded and (server := self.join(service)):
            server.keep_running()
            self.settings = self.settings.for_all({field: SecretStr(server.url)})
            self.embedded[service] = server
        return str(getattr(self.settings, field).get_secret_value())

    def redis(self) -> Redis:
        self.callback((redis := connect(self.url("redis"))).close)
        return redis

    def fetch_model(self) -> None:
        if self.settings.openai_url:  # such a server gets its models by itself
            return
        from embedded.models import fetch_model

        url = self.url("ollama")
        fetch_model(url, self.settings.model, self.settings.ollama_model, embedded="ollama" in self.embedded)


def mailbox_named(typed: str, settings: Settings, redis: Redis) -> str:
    """For a filter, which may name one that only the daemon's settings have."""
    name = typed.strip().lower()
    return name if name in known_mailboxes(redis) else settings.chosen(typed).mailbox_name


@contextmanager
def open_store(settings: Settings) -> Iterator[tuple[CaseStore, Settings]]:
    with Connections(settings) as connections:
        require_format(redis := connections.redis())
        yield CaseStore(redis), connections.settings
