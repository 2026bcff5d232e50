"""Small transformer encoders on ONNX Runtime: sentence embeddings, and scores for pairs of texts."""

import ctypes
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backends.encoders import files, pieces, word_table
from backends.encoders.files import encoder_folder

Vectors = NDArray[np.float32]

EMBEDDER = "Xenova/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"  # one logit: how well the passage answers the question
ENTAILER = "cross-encoder/nli-MiniLM2-L6-H768"  # logits of contradiction, entailment and neutral
E5 = "intfloat/e5-small-v2"  # a second embedder, for the classifier and the holds
IN_USE = (EMBEDDER, RERANKER, ENTAILER, E5)
# Puts some fifty languages in one space. It is fetched and loaded only for a text that is not in English.
MULTILINGUAL = files.MULTILINGUAL


_Tokens = tuple[tuple[int, ...], tuple[int, ...]]  # their ids, and which of a pair of texts each is from
_tokenizers: dict[bytes, Any] = {}  # by their files' hash: three of the encoders cut words alike


class _Encoder:
    """Takes texts one at a time. Quantisation adapts to its input, so a batch would change each result."""

    def __init__(self, repository: str) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it would report its use to Microsoft, and reads this on import
        import onnxruntime

        folder = encoder_folder(repository)
        self._tokenizer: Any = (
            pieces.Pieces(folder) if repository == MULTILINGUAL else _tokenizer(folder / "tokenizer.json")
        )
        self._words = word_table.WordTable(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _threads()
        # Threads that spin while they wait would starve the language model on the same cores.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.enable_cpu_mem_arena = False  # the arena never shrinks
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(folder / "model.onnx", options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs() if given.name != word_table.INPUT]
        with suppress(AttributeError):  # only glibc keeps what loading has freed, and only it has this call
            ctypes.CDLL(None).malloc_trim(0)

    def tokens(self, first: str, second: str | None, max_tokens: int) -> _Tokens:
        from tokenizers import Truncation

        # Cut before tokenising too: no token is longer than this, and a mail can have megabytes.
        first, second = first[: max_tokens * 16], second and second[: max_tokens * 16]
        if isinstance(self._tokenizer, pieces.Pieces):
            ids = self._tokenizer.ids(first, max_tokens)
            return ids, (0,) * len(ids)
        encoding = self._tokenizer.encode(
            first if second is None else (first, second), truncation=Truncation(max_tokens)
        )
        return tuple(encoding.ids), tuple(encoding.type_ids)

    def run(self, tokens: _Tokens) -> Vectors:
        ids, types = tokens
        feed = {"input_ids": ids, "token_type_ids": types, "attention_mask": (1,) * len(ids)}
        arrays = {name: np.array([feed[name]], np.int64) for name in self._inputs}
        arrays[word_table.INPUT] = self._words.rows(ids)
        return np.asarray(self._session.run(None, arrays)[0][0], np.float32)


def _threads() -> int:
    """OMP_NUM_THREADS, which NumPy obeys too, is a process's share of the cores."""
    share = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(share) if share.isdecimal() and int(share) else os.cpu_count() or 1, 4)


def _tokenizer(path: Path) -> Any:
    from tokenizers import Tokenizer

    rules = json.loads(path.read_bytes()) | {"padding": None, "truncation": None}
    if (key := sha256(json.dumps(rules, sort_keys=True).encode()).digest()) not in _tokenizers:
        tokenizer = Tokenizer.from_file(str(path))
        tokenizer.padding = tokenizer.truncation = None
        _tokenizers[key] = tokenizer.compile()
    return _tokenizers[key]


@cache
def load(repository: str) -> _Encoder:
    """On first use, so that a Celery pool child makes its own: a session does not survive fork."""
    return _Encoder(repository)


# By tokens, because the classifier, the hold rules and the search embed the same mail, spaced and cut differently.
@lru_cache(maxsize=512)
def _embed_one(tokens: _Tokens, model: str) -> Vectors:
    mean = load(model).run(tokens).mean(axis=0)
    return np.asarray(mean / np.linalg.norm(mean), np.float32)


def embed(texts: Sequence[str], model: str = EMBEDDER, max_tokens: int = 256) -> Vectors:
    """One unit vector a text. Text beyond `max_tokens` is not seen."""
    return np.array([_embed_one(load(model).tokens(text, None, max_tokens), model) for text in texts], np.float32)


def score_pairs(pairs: Sequence[tuple[str, str]], model: str, max_tokens: int = 320) -> Vectors:
    """One row of logits a pair. The longer text is cut first."""
    encoder = load(model)
    return np.array([encoder.run(encoder.tokens(first, second, max_tokens)) for first, second in pairs], np.float32)
