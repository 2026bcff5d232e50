"""MkDocs, with Material's conventions and the static-i18n and macros plug-ins."""

import re
import unicodedata
from functools import cached_property
from pathlib import Path, PurePosixPath

from backends.knowledge.front_matter import Fields, dig, is_off, listed, lowered, words
from backends.knowledge.generators.site import MARKDOWN, Site, Tree, matches, normal


class MkDocs(Site):
    configs = ("mkdocs.yml", "mkdocs.yaml")
    repeated_anchor = "{}_{}"

    @cached_property
    def config(self) -> Fields:
        own = lowered(self.data(self.config_file)) if self.config_file else {}
        parent = normal(self.root / words(own.get("inherit")))
        return (lowered(self.data(parent)) if parent.is_relative_to(self.root) else {}) | own

    def _options(self, kind: str, name: str) -> Fields | None:
        """Of a plug-in or an extension. None if it is not in use."""
        for entry in listed(self.config.get(kind)):
            if entry == name or name in lowered(entry):
                return lowered(dig(entry, name))
        return None

    @cached_property
    def _languages(self) -> list[str]:
        """The main one first."""
        options = self._options("plugins", "i18n") or {}
        entries = [entry for entry in listed(options.get("languages")) if not is_off(dig(entry, "build"))]
        entries.sort(key=lambda entry: not dig(entry, "default"))
        return [locale for entry in entries if (locale := words(dig(entry, "locale")))]

    @cached_property
    def trees(self) -> list[Tree]:
        if not self.config_file:
            return [Tree(self.root)]
        folder = normal(self.root / (words(self.config.get("docs_dir")) or "docs"))
        if self._languages and dig(self._options("plugins", "i18n"), "docs_structure") == "folder":
            main, *others = self._languages
            return [Tree(folder / main, "", main), *(Tree(folder / name, name, name, folder / main) for name in others)]
        return [Tree(folder, "", next(iter(self._languages), words(dig(self.config, "theme", "language"))))]

    @cached_property
    def home(self) -> str:
        return self.home_by(words(self.config.get("site_url")))

    def skips(self, name: str) -> bool:
        return name.startswith("_") or name in ("includes", "partials", "overrides")

    def fields_of(self, file: Path, own: Fields) -> Fields:
        for folder in self.within(file).parents:
            own = lowered(self.data(self.tree_of(file).folder / folder / ".meta.yml")) | own
        return own

    def publishes(self, file: Path, fields: Fields) -> bool:
        path = self.within(file)
        lists = [words(self.config.get(name)).splitlines() for name in ("exclude_docs", "draft_docs")]
        lists += [["/templates/"], list(map(words, listed(dig(self._options("plugins", "exclude"), "glob"))))]
        shadowed = file.stem == "README" and self.has(file.with_name("index.md"))
        return super().publishes(file, fields) and not shadowed and not any(matches(path, own) for own in lists)

    def _suffix(self, file: Path) -> str:
        return suffix if (suffix := PurePosixPath(file.stem).suffix[1:]) in self._languages else ""

    def translation(self, file: Path) -> tuple[str, Path | None]:
        if not (suffix := self._suffix(file)):
            return super().translation(file)
        stem = file.stem.removesuffix(f".{suffix}")
        plain, marked = file.with_stem(stem), file.with_stem(f"{stem}.{self._languages[0]}")
        return suffix, None if marked == file else marked if self.has(marked) else plain

    def route(self, file: Path, fields: Fields) -> str | None:
        path, suffix = self.within(file), self._suffix(file)
        if file.suffix.lower() not in MARKDOWN:
            return str(path)
        stem = path.stem.removesuffix(f".{suffix}") if suffix else path.stem
        stem = "index" if stem == "README" else stem
        folder = f"{suffix if suffix in self._languages[1:] else self.tree_of(file).route}/{path.parent}"
        if is_off(self.config.get("use_directory_urls")):
            return f"{folder}/{stem}.html"
        return f"{folder}/" if stem == "index" else f"{folder}/{stem}/"

    def anchor(self, heading: str) -> str:
        options = self._options("markdown_extensions", "toc") or {}
        separator, rule = words(options.get("separator")) or "-", words(options.get("slugify"))
        if "pymdownx" in rule:
            return super().anchor(heading).replace("-", separator)
        if "unicode" not in rule:
            heading = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
        return re.sub(rf"[{re.escape(separator)}\s]+", separator, re.sub(r"[^\w\s-]", "", heading).strip().lower())

    def variables(self) -> Fields | None:
        if all(self._options("plugins", name) is None for name in ("macros", "markdownextradata")):
            return None
        extra = self.config.get("extra")
        return {"config": self.config, "extra": extra, **(extra if isinstance(extra, dict) else {})}
