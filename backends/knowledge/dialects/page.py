"""The page being read, and the files of its site that it draws on."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from backends.knowledge import front_matter
from backends.knowledge.blocks import Unreadable
from backends.knowledge.front_matter import Fields, words
from backends.knowledge.generators.docusaurus import Docusaurus
from backends.knowledge.generators.site import MARKDOWN, Site, normal

_MOST_INCLUDES, _MOST_CHARACTERS = 300, 4_000_000
_URL_FIELDS = ("url", "canonical_url", "canonical", "permalink", "link", "source")
SOURCE = "source:"  # a link to a file of the site, whatever its name looks like


def stated_url(fields: Fields) -> str:
    links = (words(fields.get(name)) for name in _URL_FIELDS)
    return next((link.split()[0] for link in links if link.startswith(("http://", "https://"))), "")


@dataclass
class Page:
    site: Site
    file: Path
    fields: Fields
    included: list[Path] = field(default_factory=list)
    _characters: int = 0

    def find(self, name: str, beside: Path | None = None, *folders: str) -> Path | None:
        places = [*(self.site.root / folder / name.lstrip("/") for folder in folders)]
        places += [] if "\0" in name else self.site.places(name, beside or self.file)
        return next(
            (file for file in map(normal, places) if not file.name.startswith(".") and self.site.has(file)), None
        )

    def include(self, file: Path | None) -> str:
        """Its text without front matter. A draft stays unseen here too."""
        if file is None or file == self.file:
            return ""
        fields, text = front_matter.split(self.site.text(file))
        self.included.append(file)
        self._characters += len(text)
        if len(self.included) > _MOST_INCLUDES or self._characters > _MOST_CHARACTERS:
            raise Unreadable("It includes too much. Look for files that include each other.")
        return "" if front_matter.is_on(fields.get("draft")) else text

    def url_of(self, file: Path, fields: Fields, stated: str) -> str:
        """On a generator's site, a link to another host credits a source: it is not the page's own."""
        made = self.site.address(file, fields)
        is_foreign = type(self.site) is not Site and urlsplit(stated).hostname != urlsplit(made).hostname
        return made if made and (is_foreign or not stated) else stated

    def absolute(self, link: str, own: str) -> str:
        """Empty for a link that leads nowhere. `own` is this page's address."""
        path, _, anchor = link.removeprefix(SOURCE).partition("#")
        query = ""
        if page := re.fullmatch(r"(.*?\.mdx?)/?(\?.*)?", path):
            path, query = page[1], page[2] or ""  # which may choose a tab
        if not path:
            return urljoin(own, link) if self.site.url else ""
        if link.startswith(SOURCE) or (path.lower().endswith((*MARKDOWN, ".rst")) and not path.startswith("//")):
            return (url := self._address_of(unquote(path))) and url + query + f"#{anchor}" * bool(anchor)
        if link.startswith(("pathname://", "@site/static/", "/static/")) and self.site.url:
            return self.site.from_root("/" + path.removeprefix("pathname://").split("static/", 1)[-1].lstrip("/"))
        if self.site.url and own.startswith(self.site.home) and link.startswith("/") and not link.startswith("//"):
            url = self.site.from_root(link)
        elif isinstance(self.site, Docusaurus) and self.site.has(normal(self.file.parent / unquote(path))):
            return ""  # a file beside the page is published under a name that only the build knows
        else:
            url = own and urljoin(own, link)
        return self.site.as_linked(url, self.file) if isinstance(self.site, Docusaurus) else url

    def _address_of(self, name: str) -> str:
        for beside in dict.fromkeys([self.file, *self.included]):
            if file := self.find(name, beside):
                fields = self.site.fields_of(file, self.site.own_fields(file))
                is_shown = self.site.publishes(file, fields) and not self.site.skips(file.name)
                return self.url_of(file, fields, stated_url(fields)) if is_shown else ""
        return ""

    def link_to(self, name: str) -> str:
        """For a generator's own way of naming a page."""
        return SOURCE + quote(os.fsencode(name), safe="/#")

    def title_of(self, file: Path) -> str:
        lines = front_matter.split(self.site.text(file))[1].splitlines()
        headings = (line.lstrip("# ") for line in lines if line[:1].isalnum() or line.startswith("# "))
        return words(self.site.own_fields(file).get("title")) or next(headings, file.stem).strip()
