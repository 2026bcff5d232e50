"""Which language model is asked, and where."""

import re
from typing import Literal

from pydantic import BaseModel, SecretStr, field_validator

from worker.setup.setting_types import Seconds, checked_url


class ModelSettings(BaseModel):
    ollama_url: SecretStr = SecretStr("")
    model: str = "qwen2.5:1.5b"
    model_profile: Literal["small", "capable"] = "small"
    model_timeout: Seconds = 50

    @field_validator("ollama_url")
    @classmethod
    def _ollama_url(cls, url: SecretStr) -> SecretStr:
        return checked_url(url, ("http", "https"), "http://host:11434")

    @field_validator("model")
    @classmethod
    def _model_name(cls, model: str) -> str:
        if not re.fullmatch(r"hf:[\w.-]+/[\w.-]+" if model.startswith("hf:") else r"\w[\w./:-]*", model, re.ASCII):
            raise ValueError("it must be an Ollama model such as qwen2.5:1.5b, or hf:OWNER/NAME")
        return model

    @property
    def ollama_model(self) -> str:
        """The model's name inside Ollama."""
        return re.sub(r"^hf:", "hf-", self.model).lower() if self.model.startswith("hf:") else self.model
