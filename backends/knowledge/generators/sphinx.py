"""Sphinx, with reStructuredText or MyST. Of conf.py, only what is assigned as a literal is read."""

import ast
import re
import unicodedata
import warnings
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from backends.knowledge.front_matter import Fields, listed, words
from backends.knowledge.generators.site import MARKDOWN, Site, Tree, matches

_LABEL = re.compile(r"^(?: *\.\. _`?([^:`\n]+)`?:|\(([^()\s]+)\)=) *$", re.M)
_HEADING = re.compile(r"\s*(?:\.\. _.*\s+)*(?:#+ (.+)|(?:[^\w\s]{3,}\n)?(.+)\n[^\w\s]{3,}\n)")
_DIRHTML = re.compile(r"^[^#\n]*(?:builder: *[\"']?(?:dirhtml|htmldir)|-[bM] dirhtml(?!.*/dirhtml))", re.M)


class Sphinx(Site):
    configs = ("conf.py",)
    suffixes = (".rst", *MARKDOWN)
    serves = ()

    @cached_property
    def config(self) -> Fields:
        config: Fields = {}
        with suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
            for statement in ast.parse(self.text(self.config_file) if self.config_file else "").body:
                if isinstance(statement, ast.Assign):
                    with suppress(ValueError, TypeError):
                        value = statement.value
                        known = config.get(value.id) if isinstance(value, ast.Name) else ast.literal_eval(value)
                        config |= {name.id: known for name in statement.targets if isinstance(name, ast.Name)}
        return config

    @cached_property
    def trees(self) -> list[Tree]:
        return [Tree(self.root, "", words(self.config.get("language")))]

    @cached_property
    def home(self) -> str:
        return self.home_by(words(self.config.get("html_baseurl")))

    @property
    def _has_folder_urls(self) -> bool:
        """The builder is chosen on the command line, so the files that hold that line are asked."""
        folders = [self.root, *self.root.parents[:2]] if self.config_file else []
        names = (".readthedocs.yaml", ".readthedocs.yml", "Makefile")
        return any(self._once(folder / name, _DIRHTML.search) for folder in folders for name in names)

    def skips(self, name: str) -> bool:
        return name.startswith("_") or name in ("includes", "partials", "build") or ".inc." in name

    def publishes(self, file: Path, fields: Fields) -> bool:
        excluded = [f"/{words(pattern)}" for pattern in listed(self.config.get("exclude_patterns"))]
        return super().publishes(file, fields) and not matches(self.within(file), excluded)

    def route(self, file: Path, fields: Fields) -> str | None:
        if file.suffix.lower() not in self.suffixes:
            return None
        page = self.within(file).with_suffix("")
        if self._has_folder_urls:
            return f"{page.parent if page.name == 'index' else page}/"
        ending = self.config.get("html_link_suffix", self.config.get("html_file_suffix"))
        return f"{page}{'.html' if ending is None else ending}"

    def anchor(self, heading: str) -> str:
        from docutils.nodes import make_id

        return make_id(unicodedata.normalize("NFC", heading))

    def variables(self) -> Fields | None:
        return own if isinstance(own := self.config.get("myst_substitutions"), dict) else None

    def label(self, name: str) -> tuple[Path, str] | None:
        if found := self._labels.get(name.lower()):
            self.has(found[0])
        return found

    @cached_property
    def _labels(self) -> dict[str, tuple[Path, str]]:
        labels, needs = {}, dict(self.needs)
        for file in sorted(file for suffix in (".rst", ".md") for file in self.root.rglob(f"*{suffix}")):
            for label in _LABEL.finditer(text := self.text(file)):
                heading = _HEADING.match(text, label.end())
                labels[(label[1] or label[2]).lower()] = file, (heading[1] or heading[2]).strip() if heading else ""
        self.needs = needs
        return labels
