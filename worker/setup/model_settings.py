"""Which language model is asked, where, and for what."""

import hashlib
import re
from pathlib import PurePath
from typing import Annotated, Literal

from pydantic import BaseModel, Field, SecretStr, ValidationInfo, field_validator

from basics.model_address import place_of
from worker.setup.setting_types import AnyCase, Seconds, checked_url

_GGUF = re.compile(r"(hf:[\w.-]+/[\w.-]+/|~?/).+\.gguf", re.IGNORECASE)


class ModelSettings(BaseModel):
    ollama_url: SecretStr = SecretStr("")
    openai_url: SecretStr = SecretStr("")  # if set, no Ollama is used
    openai_key: SecretStr = SecretStr("")
    model: str = "qwen2.5:1.5b"
    model_profile: Annotated[Literal["small", "capable"], AnyCase] = "small"
    model_timeout: Seconds = 50

    draft_passages: int = Field(1, ge=1, le=3)
    consult_model: bool = False
    rephrase_searches: int = Field(0, ge=0, le=2)

    @field_validator("ollama_url")
    @classmethod
    def _ollama_url(cls, url: SecretStr) -> SecretStr:
        return checked_url(url, ("http", "https"), "http://host:11434")

    @field_validator("openai_url")
    @classmethod
    def _openai_url(cls, url: SecretStr) -> SecretStr:
        example = "http://localhost:8080/v1 or https://api.example.com/v1"
        if re.search(r"[?#\s]", text := url.get_secret_value()) or not text.isprintable():
            raise ValueError(f"write it as {example}, with no query or space")
        return checked_url(url, ("http", "https"), example)

    @field_validator("openai_key")
    @classmethod
    def _openai_key(cls, key: SecretStr) -> SecretStr:
        bare = key.get_secret_value().strip().strip("\"'").removeprefix("Bearer ")
        if not re.fullmatch(r"[!-~]*", bare):
            raise ValueError("it holds a space, a line break or a character that no key has; copy it again")
        return SecretStr(bare)

    @field_validator("model")
    @classmethod
    def _model_name(cls, model: str, info: ValidationInfo) -> str:
        if not model.isprintable() or not 0 < len(model) <= 500:
            raise ValueError("it must be a model's name, on one line")
        if info.data.get("openai_url", True) or _GGUF.fullmatch(model):  # True: it is set, but wrong
            return model
        if not re.fullmatch(r"hf:[\w.-]+/[\w.-]+" if model.startswith("hf:") else r"\w[\w./:-]*", model, re.ASCII):
            raise ValueError(
                "it must be an Ollama model such as qwen2.5:1.5b, hf:OWNER/NAME, hf:OWNER/NAME/FILE.gguf "
                "or the full path of a .gguf file"
            )
        return model

    @property
    def ollama_model(self) -> str:
        """The model's name inside Ollama."""
        if _GGUF.fullmatch(self.model):
            stem = re.sub(r"[^a-z0-9.]+", "-", PurePath(self.model).stem.lower())[:60]
            return f"gguf-{stem}:{hashlib.sha256(self.model.encode()).hexdigest()[:8]}"
        return re.sub(r"^hf:", "hf-", self.model).lower() if self.model.startswith("hf:") else self.model

    @property
    def model_server(self) -> str:
        return f"the server at {place_of(self.openai_url.get_secret_value())}" if self.openai_url else "Ollama"

    @property
    def model_identity(self) -> str:
        """A name says less on such a server: llama.cpp answers to any."""
        return f"{self.model} on {self.model_server}" if self.openai_url else self.model
