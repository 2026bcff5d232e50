"""Gets a model into Ollama: pulled from its library, or imported from Hugging Face. Only Ollama's API is used, so the
server may be on another machine."""

import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import ollama
from rich.console import Console
from rich.progress import TimeElapsedColumn

from basics.loopback import is_loopback
from basics.progress import progress_bar
from embedded.errors import EmbeddedError
from embedded.locks import exclusively
from embedded.ollama_server import models_folder

# The models that the docs name. Any other is fetched as its main branch stands.
REVISIONS = {
    "huggingfacetb/smollm2-1.7b-instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "huggingfacetb/smollm2-135m-instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
_WEIGHT_FILES = re.compile(r"[^/]+\.(json|safetensors)|tokenizer\.model|merges\.txt")
_FAILURES = (ollama.ResponseError, httpx.HTTPError, OSError, ValueError)


def _client(url: str, timeout: float) -> ollama.Client:
    local = is_loopback(urlsplit(url).hostname or "")
    return ollama.Client(url, timeout=httpx.Timeout(timeout, connect=5), trust_env=not local)


def has_model(url: str, name: str) -> bool:
    try:
        listed = {(model.model or "").lower() for model in _client(url, 5).list().models}
    except _FAILURES as error:
        reason = "nothing answers there" if isinstance(error, ConnectionError) else error
        raise EmbeddedError(f"Cannot list Ollama's models: {reason}. Check TRIAGE_OLLAMA_URL.") from None
    return not listed.isdisjoint((name.lower(), f"{name.lower()}:latest"))


def fetch_model(url: str, model: str, name: str, *, embedded: bool) -> None:
    """Make `model`, as the settings spell it, available under `name`."""
    if has_model(url, name):
        return
    console = Console(stderr=True, markup=False, highlight=False)
    console.print(f"Fetching the model {model}. This happens once.")
    client = _client(url, 900)
    try:
        if not embedded:
            _fetch(client, model, name, console)
            return
        with exclusively(models_folder().with_suffix(".lock")):
            if not has_model(url, name):  # we may have waited for another command that fetched it
                _fetch(client, model, name, console)
                _remove_unused_blobs()
    except _FAILURES as error:
        reason = " ".join(str(error).split())[:300]
        raise EmbeddedError(
            f"Could not fetch the model {model}: {reason}. Check TRIAGE_MODEL and the network."
        ) from None


def _fetch(client: ollama.Client, model: str, name: str, console: Console) -> None:
    if not model.startswith("hf:"):
        _follow(client.pull(name, stream=True))
        return
    paths = _download(model.removeprefix("hf:"))
    with console.status("Handing the weights to Ollama"):
        files = {path.name: client.create_blob(path) for path in paths}
    _follow(client.create(name, files=files, quantize="q8_0", stream=True))


def _download(repository: str) -> list[Path]:
    from huggingface_hub import hf_hub_download, list_repo_files

    revision = REVISIONS.get(repository.lower())
    try:
        names = [name for name in list_repo_files(repository, revision=revision) if _WEIGHT_FILES.fullmatch(name)]
        if not any(name.endswith(".safetensors") for name in names):
            raise ValueError("it has no safetensors weights")
        # File by file: snapshot_download's thread pool would outlive Ctrl-C.
        return [Path(hf_hub_download(repository, name, revision=revision)) for name in names]
    except Exception as error:  # the hub's errors derive from its own HTTP client's, which changes between releases
        raise OSError(error) from None


def _follow(updates: Iterable[ollama.ProgressResponse]) -> None:
    with progress_bar(TimeElapsedColumn()) as bar:
        task = bar.add_task("converting", total=None)
        for update in updates:
            bar.update(task, description=(update.status or "")[:40], total=update.total, completed=update.completed)


def _remove_unused_blobs() -> None:
    """An import leaves the weights behind twice over, and Ollama's own clean-up is switched off."""
    manifests = [path.read_text() for path in (models_folder() / "manifests").rglob("*") if path.is_file()]
    used = set(re.findall(r"[0-9a-f]{64}", "".join(manifests)))
    for blob in (models_folder() / "blobs").glob("sha256-*"):
        if blob.name.removeprefix("sha256-") not in used:
            blob.unlink()
