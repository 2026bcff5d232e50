"""Gets a small encoder from Hugging Face into the user's cache: its model, its word table and its tokenizer."""

import json
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import platformdirs
from filelock import FileLock

from backends.encoders import pieces
from backends.encoders.word_table import take_out_of_model
from cases.errors import NeedsPerson
from cases.holds import Hold

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# Thresholds were set on these very weights, and a repository's main branch may change under its name.
REVISIONS = {
    "Xenova/all-MiniLM-L6-v2": "751bff37182d3f1213fa05d7196b954e230abad9",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
_READY_MADE = "onnx/model_quantized.onnx"


def _folder(repository: str) -> Path:
    return platformdirs.user_cache_path("support-triage") / "onnx" / repository.replace("/", "--")


def is_fetched(repository: str) -> bool:
    return _folder(repository).exists()


def encoder_folder(repository: str) -> Path:
    """Downloads on first use. After that it never touches the network."""
    folder = _folder(repository)
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _fetch_in_child(repository, folder)
    return folder


def _fetch_in_child(repository: str, folder: Path) -> None:
    """Converting takes a gigabyte that a long-lived worker would never give back."""
    command = [sys.executable, "-P", "-m", __name__, repository, str(folder)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
    if result.returncode:
        detail = f"Could not fetch {repository}: {result.stdout.strip()[:200]}. Check the network, then `triage pull`."
        raise NeedsPerson(Hold.MODEL_UNAVAILABLE, detail)


def _fetch(repository: str, folder: Path) -> None:
    from huggingface_hub import hf_hub_download

    download = partial(hf_hub_download, repository, revision=REVISIONS.get(repository))
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (made := Path(scratch) / "encoder").mkdir()
        tokenizer = pieces.FILE if repository == MULTILINGUAL else "tokenizer.json"
        shutil.copyfile(download(tokenizer), made / tokenizer)
        if repository.startswith("Xenova/"):
            shutil.copyfile(download(_READY_MADE), made / "model.onnx")
        else:
            from safetensors.numpy import load_file

            from backends.encoders.bert_to_onnx import convert

            config = json.loads(Path(download("config.json")).read_text())
            weights = load_file(download("model.safetensors"))
            (made / "model.onnx").write_bytes(convert(config, weights))
        take_out_of_model(made)
        made.rename(folder)


if __name__ == "__main__":
    try:
        _fetch(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:  # the hub's errors derive from its own HTTP client's, which changes between releases
        print(" ".join(str(error).split()))
        sys.exit(1)
