"""Gets a model into Ollama: pulled from its library, or imported from Hugging Face or a GGUF file. Only Ollama's API is
used, so the server may be on another machine."""

import re
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import httpx
import ollama
from rich.console import Console
from rich.progress import TimeElapsedColumn

from basics.model_address import login_of, on_own_network, place_of, without_login
from basics.progress import progress_bar
from embedded.chat_template import template_in
from embedded.errors import EmbeddedError
from embedded.locks import exclusively
from embedded.ollama_server import models_folder

# The models that the docs name. Any other is fetched as its main branch stands.
REVISIONS = {
    "huggingfacetb/smollm2-1.7b-instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "huggingfacetb/smollm2-135m-instruct": "12fd25f77366fa6b3b4b768ec3050bf629380bac",
}
_WEIGHT_FILES = re.compile(r"[^/]+\.(json|safetensors)|tokenizer\.model|merges\.txt")
_TEMPLATE_FILES = re.compile(r"tokenizer_config\.json|chat_template\.jinja")
_FAILURES = (ollama.ResponseError, httpx.HTTPError, OSError, ValueError)
_IMPORTED = ("hf:", "/", "~/")


def _connection(url: str, timeout: float) -> dict[str, Any]:
    """The login is given apart, because Ollama's client drops one that stands in the URL."""
    return {"timeout": httpx.Timeout(timeout, connect=5), "auth": login_of(url), "trust_env": not on_own_network(url)}


def _listing(url: str, name: str) -> dict[str, Any] | None:
    """Not through Ollama's client, which leaves out where a model runs."""
    try:
        response = httpx.get(f"{without_login(url)}/api/tags", follow_redirects=True, **_connection(url, 5))
        models = response.raise_for_status().json()["models"] or []
        names = (name.lower(), f"{name.lower()}:latest")
        return next((model for model in models if (model.get("model") or "").lower() in names), None)
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        reason = "it wants another user or password" if status in (401, 403) else f"it answered {status}"
    except httpx.HTTPError as error:
        reason = "nothing answers there" if isinstance(error, httpx.ConnectError) else str(error)
    except (httpx.InvalidURL, ValueError, LookupError, TypeError, AttributeError):
        reason = "what answers there is not Ollama"
    raise EmbeddedError(f"Cannot list Ollama's models: {reason}. Check TRIAGE_OLLAMA_URL.")


def has_model(url: str, name: str) -> bool:
    return _listing(url, name) is not None


def passed_on_to(url: str, name: str) -> str:
    """The host that really runs the model, or "" if this Ollama does. A cloud model's copy may have any name."""
    return place_of((_listing(url, name) or {}).get("remote_host") or "")


def fetch_model(url: str, model: str, name: str, *, embedded: bool) -> None:
    """Make `model`, as the settings spell it, available under `name`."""
    client = ollama.Client(without_login(url), **_connection(url, 900))
    try:
        if not has_model(url, name):
            console = Console(stderr=True, markup=False, highlight=False)
            console.print(f"Fetching the model {model}. This happens once.")
            with _turn(embedded):
                if not has_model(url, name):  # we may have waited for another command that fetched it
                    _fetch(client, model, name, console)
                    if embedded:
                        _remove_unused_blobs()
        if model.startswith(_IMPORTED) and _lacks_template(client, name):  # also one that an earlier release imported
            template, stop = template_in(_files(model, _TEMPLATE_FILES)).for_ollama()
            with _turn(embedded):
                client.create(name, from_=name, template=template, parameters={"stop": stop} if stop else None)
    except _FAILURES as error:
        reason, remedy = " ".join(str(error).split())[:300], "Check TRIAGE_MODEL and the network."
        if "unsupported architecture" in reason:
            remedy = "Ollama cannot convert this kind. Name a GGUF file of it, as hf:OWNER/NAME/FILE.gguf."
        elif model.endswith(".gguf") and not model.startswith(_IMPORTED):
            remedy = "If TRIAGE_MODEL is a file, give its full path."
        raise EmbeddedError(f"Could not fetch the model {model}: {reason}. {remedy}") from None


def _turn(embedded: bool) -> AbstractContextManager[object]:
    return exclusively(models_folder().with_suffix(".lock")) if embedded else nullcontext()


def _lacks_template(client: ollama.Client, name: str) -> bool:
    shown = client.show(name)
    built_in = re.search(r"^RENDERER ", shown.modelfile or "", re.MULTILINE)
    return (shown.template or "").strip() == "{{ .Prompt }}" and not built_in


def _fetch(client: ollama.Client, model: str, name: str, console: Console) -> None:
    if not model.startswith(_IMPORTED):
        _follow(client.pull(name, stream=True))
        return
    paths = _files(model, _WEIGHT_FILES)
    with console.status("Handing the weights to Ollama"):
        files = {path.name: client.create_blob(path) for path in paths}
    _follow(client.create(name, files=files, quantize=None if _is_gguf(model) else "q8_0", stream=True))


def _is_gguf(model: str) -> bool:
    return not model.startswith("hf:") or model.count("/") > 1


def _files(model: str, wanted: re.Pattern[str]) -> list[Path]:
    paths = _download(model.removeprefix("hf:"), wanted) if model.startswith("hf:") else [Path(model).expanduser()]
    if _is_gguf(model):
        with paths[0].open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ValueError("it is not a GGUF file, so its download may have failed")
    return paths


def _download(place: str, wanted: re.Pattern[str]) -> list[Path]:
    from huggingface_hub import hf_hub_download, list_repo_files

    owner, name, *file = place.split("/", 2)
    repository = f"{owner}/{name}"
    revision = REVISIONS.get(repository.lower())
    try:
        if file:
            return [Path(hf_hub_download(repository, file[0], revision=revision))]
        names = list_repo_files(repository, revision=revision)
        if not any(name.endswith(".safetensors") and _WEIGHT_FILES.fullmatch(name) for name in names):
            ready = [f"; name one file, such as hf:{repository}/{name}" for name in names if name.endswith(".gguf")]
            raise ValueError(f"it has no safetensors weights{ready[0] if ready else ''}")
        # File by file: snapshot_download's thread pool would outlive Ctrl-C.
        return [Path(hf_hub_download(repository, name, revision=revision)) for name in filter(wanted.fullmatch, names)]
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
