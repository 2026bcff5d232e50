"""Gets a small encoder from Hugging Face into the user's cache: its model, its word table and its tokenizer."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import platformdirs
from filelock import FileLock

from backends.encoders.word_table import take_out_of_model
from cases.errors import NeedsPerson
from cases.holds import Hold

_READY_MADE = "onnx/model_quantized.onnx"


def encoder_folder(repository: str) -> Path:
    """Downloads on first use. After that it never touches the network."""
    folder = platformdirs.user_cache_path("support-triage") / "onnx" / repository.replace("/", "--")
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

    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        (made := Path(scratch) / "encoder").mkdir()
        shutil.copyfile(hf_hub_download(repository, "tokenizer.json"), made / "tokenizer.json")
        if repository.startswith("Xenova/"):
            shutil.copyfile(hf_hub_download(repository, _READY_MADE), made / "model.onnx")
        else:
            from safetensors.numpy import load_file

            from backends.encoders.bert_to_onnx import convert

            config = json.loads(Path(hf_hub_download(repository, "config.json")).read_text())
            weights = load_file(hf_hub_download(repository, "model.safetensors"))
            (made / "model.onnx").write_bytes(convert(config, weights))
        take_out_of_model(made)
        made.rename(folder)


if __name__ == "__main__":
    try:
        _fetch(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:  # the hub's errors derive from its own HTTP client's, which changes between releases
        print(" ".join(str(error).split()))
        sys.exit(1)
