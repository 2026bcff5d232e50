"""Where the help articles are: in a folder, on a site, or in a folder that a site is built from."""

import hashlib
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit, urlunsplit

from pydantic import BaseModel, field_validator

from basics.loopback import is_loopback
from worker.setup.setting_types import Minutes

_FORM = "write it as https://help.example.com/docs, with no user or password"


class DocsSettings(BaseModel):
    home: Path  # its default stands with the other settings
    docs: Path | None = None
    docs_url: str = ""
    docs_refresh_minutes: Minutes = 60

    @field_validator("docs", mode="before")
    @classmethod
    def _not_an_address(cls, docs: Any) -> Any:
        # A relative path has been joined to its base by now, and has lost the second slash.
        if re.search(r"(?:^|/)https?:/", str(docs), re.I):
            raise ValueError("it names a folder. Give a site's address as docs_url")
        return docs

    @field_validator("docs_url")
    @classmethod
    def _public_address(cls, typed: str) -> str:
        """As copied from a browser, or typed without a scheme. It is kept with a slash at its end."""
        if not (typed := typed.strip().strip("<>")):
            return ""
        try:
            parts = urlsplit(typed if "://" in typed else f"//{typed}")
            host, _ = parts.hostname or "", parts.port
        except ValueError:
            raise ValueError(_FORM) from None
        scheme = parts.scheme or ("http" if is_loopback(host) else "https")
        is_host = re.fullmatch(r"[\w-]+(?:\.[\w-]+)*\.?|[\da-f:]+", host) and (parts.scheme or re.search("[.:]", typed))
        if scheme not in ("http", "https") or not is_host or "@" in parts.netloc or re.search(r"\s", typed):
            raise ValueError(_FORM)
        path = re.sub(r"/(?:index\.html?|sitemap\.xml)$", "", parts.path).rstrip("/")
        return urlunsplit((scheme, parts.netloc.lower(), f"{path}/", "", ""))

    @property
    def mirrors_site(self) -> bool:
        return bool(self.docs_url and not self.docs)

    @property
    def articles_folder(self) -> Path | None:
        """The team's own folder, or this machine's copy of the site. The copy may not have been made yet."""
        if not self.mirrors_site:
            return self.docs
        readable = re.sub(r"[^a-z0-9.]+", "-", self.docs_url.partition("://")[2].lower()).strip("-")[:60]
        return self.home / "sites" / f"{readable}-{hashlib.sha256(self.docs_url.encode()).hexdigest()[:8]}" / "pages"

    def other_half(self, first: "DocsSettings", given: Collection[str]) -> dict[str, Any]:
        """What a further mailbox must not inherit: another brand's address for its folder, or folder for its site."""
        if "docs" in given and "docs_url" not in given and (not self.docs or self.docs != first.docs):
            return {"docs_url": ""}
        if "docs_url" in given and "docs" not in given and self.docs_url not in ("", first.docs_url):
            return {"docs": None}
        return {}
