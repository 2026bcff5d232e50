"""Where the help articles are."""

from pathlib import Path

from pydantic import BaseModel


class DocsSettings(BaseModel):
    docs: Path | None = None
