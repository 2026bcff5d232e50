"""Gives an imported model its chat template. Ollama knows only some, and runs other models on the bare prompt."""

import json
import mmap
import re
import struct
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

_TURNS = ("system", "user", "assistant", "user")
_MARK = "TURN-OF-THE-CHAT"
_GGUF_HEADER_BYTES = 64_000_000


@dataclass(frozen=True)
class ChatTemplate:
    jinja: str
    end_token: str

    def for_ollama(self) -> tuple[str, list[str]]:
        """Its template and stop words. We render a short chat, and keep what stands between the turns."""
        if not self.jinja:
            raise ValueError("it has no chat template, so it was not made to follow instructions; name one that was")
        try:
            start, after_system, after_user, after_answer, end = self._between(_TURNS)
        except ValueError:  # some have no system role
            (start, after_user, after_answer, end), after_system = self._between(_TURNS[1:]), "\n\n"
        template = (
            f"{_literal(start)}{{{{ .System }}}}{_literal(after_system)}"
            '{{ range .Messages }}{{ if eq .Role "user" }}{{ .Content }}{{ else if eq .Role "assistant" }}'
            f"{_literal(after_user)}{{{{ .Content }}}}{_literal(after_answer)}{{{{ end }}}}{{{{ end }}}}{_literal(end)}"
        )
        return template, re.findall(r"\A\s*(<[^<>\s]+>)", after_answer)

    def _between(self, roles: tuple[str, ...]) -> list[str]:
        environment = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        # A tag that matters only for training.
        source = re.sub(r"(\{%-?\s*)(end)?generation\b", lambda m: m[1] + ("endif" if m[2] else "if true"), self.jinja)
        try:
            chat = environment.from_string(source).render(
                messages=[{"role": role, "content": _MARK} for role in roles],
                add_generation_prompt=True,
                enable_thinking=False,
                bos_token="",  # Ollama adds it
                eos_token=self.end_token,
                raise_exception=_refuse,
                strftime_now=time.strftime,
            )
        except (TemplateError, TypeError) as error:
            raise ValueError(f"its chat template cannot be used ({error}); name a model of Ollama's library") from None
        if chat.count(_MARK) != len(roles):
            raise ValueError("its chat template drops or repeats turns; name a model of Ollama's library")
        return chat.split(_MARK)


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)


def _literal(text: str) -> str:
    return f"{{{{ {json.dumps(text, ensure_ascii=False)} }}}}"


def template_in(paths: list[Path]) -> ChatTemplate:
    """`paths`: one GGUF file, or a repository's files."""
    if paths and paths[0].suffix.lower() == ".gguf":
        return _from_gguf(paths[0])
    files = {path.name: path for path in paths}
    config = json.loads(files["tokenizer_config.json"].read_bytes()) if "tokenizer_config.json" in files else {}
    own_file = files.get("chat_template.jinja")
    jinja = own_file.read_text(encoding="utf-8") if own_file else config.get("chat_template") or ""
    if isinstance(jinja, list):
        jinja = next((named["template"] for named in jinja if named["name"] == "default"), "")
    end = config.get("eos_token") or ""
    return ChatTemplate(jinja, end["content"] if isinstance(end, dict) else end)


def _from_gguf(path: Path) -> ChatTemplate:
    """In its header a text follows its length in 8 bytes, and a value follows its key and its type in 4."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:

        def value_of(key: bytes) -> int:
            found = data.find(struct.pack("<Q", len(key)) + key, 0, _GGUF_HEADER_BYTES)
            return 0 if found < 0 else found + 8 + len(key) + 4

        def number(at: int, size: int = 8) -> int:
            return int.from_bytes(data[at : at + size], "little")

        def text(at: int) -> str:
            return data[at + 8 : at + 8 + number(at)].decode(errors="replace") if at else ""

        token, tokens, end_id = 0, value_of(b"tokenizer.ggml.tokens"), value_of(b"tokenizer.ggml.eos_token_id")
        if tokens and end_id:
            token = tokens + 4 + 8  # past the items' type and their count
            for _ in range(number(end_id, 4)):
                token += 8 + number(token)
        return ChatTemplate(text(value_of(b"tokenizer.chat_template")), text(token))
