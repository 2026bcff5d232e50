"""The embedded Ollama, on a loopback port. Its models live in the user's cache, shared by every TRIAGE_HOME."""

from pathlib import Path

from embedded.ports import free_port, is_listening
from embedded.programs import cache_folder
from embedded.shared_server import SharedServer


def models_folder() -> Path:
    return cache_folder() / "ollama" / "models"


class EmbeddedOllama(SharedServer):
    name = "ollama"
    program = "ollama"

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._noted('port')}"

    def _prepare(self) -> tuple[list[str], dict[str, str]]:
        # The same port after a restart, because running workers know it.
        port = free_port(self._noted("port"))
        (self.folder / "port").write_text(str(port))
        models_folder().mkdir(parents=True, exist_ok=True)
        variables = {
            "OLLAMA_HOST": f"127.0.0.1:{port}",
            "OLLAMA_MODELS": str(models_folder()),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NOPRUNE": "1",  # another home's import may be under way in the same folder
            "OLLAMA_NUM_PARALLEL": "2",  # a second opinion must not push the drafts' prefix out of the cache
            "HOME": str(models_folder().parent),
        }
        return ["serve"], variables

    def _answers(self) -> bool:
        return is_listening(self._noted("port"))
