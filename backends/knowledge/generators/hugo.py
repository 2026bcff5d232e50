"""Hugo: sections, bundles, permalinks, and translations by folder or by file name."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from backends.knowledge.front_matter import Fields, dig, is_on, listed, lowered, words
from backends.knowledge.generators.site import HTML, LANGUAGE, MARKDOWN, Site, Tree, normal

_FORMATS = ("toml", "yaml", "yml", "json")


class Hugo(Site):
    configs = (*(f"{name}.{kind}" for name in ("hugo", "config") for kind in _FORMATS), "config")
    suffixes = (*MARKDOWN, *HTML)

    @cached_property
    def config(self) -> Fields:
        if not self.config_file:
            return {}
        config = lowered(self.data(self.config_file))
        for file in sorted((self.root / "config" / "_default").glob("*.*")):
            config |= lowered(self.data(file)) if file.stem in ("hugo", "config") else {file.stem: self.data(file)}
        return config

    @cached_property
    def _main(self) -> str:
        return words(self.config.get("defaultcontentlanguage")).lower() or "en"

    def _prefix(self, language: str) -> str:
        return language if language != self._main or is_on(self.config.get("defaultcontentlanguageinsubdir")) else ""

    @cached_property
    def trees(self) -> list[Tree]:
        content = self.root / (words(self.config.get("contentdir")) or "content")
        if not self.config_file:
            content = content if content.is_dir() else self.root
            languages = [own for own in content.iterdir() if LANGUAGE.fullmatch(own.name)]
            folders = {own.name: own for own in languages} if content / "en" in languages else {}
        else:
            named = {name: dig(own, "contentdir") for name, own in lowered(self.config.get("languages")).items()}
            folders = {name: normal(self.root / words(folder)) for name, folder in named.items() if folder}
        main = folders.pop(self._main, normal(content))
        trees = [Tree(folder, self._prefix(name), name, main) for name, folder in folders.items() if folder != main]
        return [Tree(main, self._prefix(self._main), self._main if self.config.get("languages") else ""), *trees]

    @cached_property
    def home(self) -> str:
        last = self.url.rstrip("/").rpartition("/")[2]
        is_section = last == self.trees[0].route or (self.trees[0].folder / last).is_dir()
        return self.home_by(words(self.config.get("baseurl")), last if is_section else "")

    def skips(self, name: str) -> bool:
        return name.startswith("_") and not name.startswith("_index.")

    def _named(self, file: Path) -> tuple[str, str]:
        """The file's stem, and the language that its name declares."""
        stem, _, last = file.stem.rpartition(".")
        known = last.lower() in lowered(self.config.get("languages")) if self.config else LANGUAGE.fullmatch(last)
        return (stem, last.lower()) if stem and known else (file.stem, "")

    def _above(self, file: Path, stem: str) -> Iterator[Path]:
        """The files of this name in the page's folder and those above it, nearest first."""
        language = self._named(file)[1]
        for folder in self.within(file).parents:
            names = dict.fromkeys([f"{stem}.{language or self._main}.md", f"{stem}.md"])
            yield from (own for name in names if self.has(own := self.tree_of(file).folder / folder / name))

    def fields_of(self, file: Path, own: Fields) -> Fields:
        for fields in [*map(self.own_fields, self._above(file, "_index")), self.config]:
            for cascade in map(lowered, listed(fields.get("cascade"))):
                pattern = words(dig(cascade.get("target") or cascade.get("_target"), "path"))
                start = pattern.partition("*")[0].rstrip("/")
                if f"/{self.within(file)}".lower().startswith(start):
                    own = cascade | own
        return own

    def publishes(self, file: Path, fields: Fields) -> bool:
        bundles = (own for own in self._above(file, "index") if own.parent != self.tree_of(file).folder)
        is_resource = any(own.parent != file.parent or self._named(file)[0] != "index" for own in bundles)
        expiry = fields.get("expirydate")
        return (
            super().publishes(file, fields)
            and not is_resource
            and not self.is_to_come(fields.get("publishdate") or fields.get("date"))
            and (not expiry or self.is_to_come(expiry))
            and self.translation(file)[0] not in listed(self.config.get("disablelanguages"))
        )

    def translation(self, file: Path) -> tuple[str, Path | None]:
        stem, language = self._named(file)
        if not language:
            return super().translation(file)
        marked = file.with_stem(f"{stem}.{self._main}")
        return language, None if marked == file else marked if self.has(marked) else file.with_stem(stem)

    def route(self, file: Path, fields: Fields) -> str | None:
        (stem, language), path = self._named(file), self.within(file)
        if file.suffix.lower() not in self.suffixes:
            return str(path)
        prefix = self._prefix(language) if language else self.tree_of(file).route
        if url := words(fields.get("url")):
            return (url if url.startswith("/") else f"{prefix}/{url}") + "/" * (not PurePosixPath(url).suffix)
        page = path.parent if stem in ("index", "_index") else path.with_name(stem)
        slug = "" if stem == "_index" else words(fields.get("slug"))
        route = self._permalink(page, fields, is_section=stem == "_index") or f"{page.parent}/{slug or page.name}"
        route = re.sub(r"-?\s+-?\s*", "-", re.sub(r"[^\w\s./+~@#-]", "", route).strip()).rstrip("/")
        route = route if is_on(self.config.get("disablepathtolower")) else route.lower()
        return f"{prefix}/{route}" + (".html" if is_on(self.config.get("uglyurls")) and stem != "_index" else "/")

    def _permalink(self, page: PurePosixPath, fields: Fields, is_section: bool) -> str:
        patterns, folders = self.config.get("permalinks"), page.parts if is_section else page.parent.parts
        section = folders[0] if folders else "/"
        pattern = words(dig(patterns, "section" if is_section else "page", section) or dig(patterns, section))
        if is_section and not dig(patterns, "section", section):
            return ""
        title, slug, day = words(fields.get("title")), words(fields.get("slug")), words(fields.get("date"))
        values = {"year": day[:4], "month": day[5:7], "day": day[8:10], "section": section, "title": title}
        values |= {"sections": "/".join(folders), "slug": slug or title}
        for name in ("filename", "contentbasename"):
            values |= {name: page.name, f"slugor{name}": slug or page.name}
        pattern = re.sub(r":sections\[(\d+):\]", lambda token: "/".join(folders[int(token[1]) :]), pattern)
        return re.sub(r":([a-z]+)", lambda token: values.get(token[1], ""), pattern)

    def anchor(self, heading: str) -> str:
        return super().anchor(re.sub("-{2,3}", "", heading))  # they have become a dash by then

    def places(self, name: str, beside: Path) -> Iterator[Path]:
        """`ref` needs no extension, and no folder for a name that only one page has."""
        stem = name.removesuffix(".md").rstrip("/")
        for spelled in (name, f"{stem}.md", f"{stem}/index.md", f"{stem}/_index.md"):
            yield from super().places(spelled, beside)
        if re.fullmatch(r"[\w.-]+", stem):
            yield from self.tree_of(beside).folder.rglob(f"{stem}.md")
