"""Hugo: sections, bundles, permalinks, and translations by folder or by file name."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import urljoin, urlsplit

from backends.knowledge.front_matter import Fields, dig, is_on, listed, lowered, words
from backends.knowledge.generators.site import HTML, LANGUAGE, MARKDOWN, Site, Tree, normal

_FORMATS = ("toml", "yaml", "yml", "json")
_STARTS = ("publishdate", "pubdate", "published", "date")
_DASH = re.compile(r"(?<=\S)-{2,3}|-{2,3}(?!\w)")  # and no option of a command, which is code


def without_dashes(heading: str) -> str:
    """Two or three hyphens have become a dash by the time that a heading is named."""
    return _DASH.sub("", heading)


def _fits(path: str, glob: str) -> bool:
    """One star stays within a folder. What cannot be read fits, since it may mark drafts."""
    signs = {"**": ".*", "*": "[^/]*", "?": "[^/]", "{": "(?:", ",": "|", "}": ")", "[": "[", "]": "]", "-": "-"}
    with suppress(re.error):
        return bool(re.fullmatch(re.sub(r"\*\*|.", lambda sign: signs.get(sign[0], re.escape(sign[0])), glob), path))
    return True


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
                if self._is_target(file, lowered(cascade.get("target") or cascade.get("_target"))):
                    own = cascade | own
        return own

    def _is_target(self, file: Path, target: Fields) -> bool:
        stem, path = self._named(file)[0], self.within(file)
        page = "/".join((path.parent if stem in ("index", "_index") else path.with_name(stem)).parts)
        own = {
            "path": [f"/{page}", f"/{page}/", f"/{path}"],  # older versions match the file's name
            "kind": ["page" if stem != "_index" else "section" if page else "home"],
            "lang": [self.translation(file)[0] or self._main],
            "environment": ["production"],
        }
        given = {name: glob for name in own if (glob := words(target.get(name)).lower())}
        return all(any(_fits(value.lower(), glob) for value in own[name]) for name, glob in given.items())

    def _is_ignored(self, file: Path) -> bool:
        for pattern in listed(self.config.get("ignorefiles")):
            with suppress(re.error):
                if re.search(words(pattern), file.as_posix()):
                    return True
        return False

    def publishes(self, file: Path, fields: Fields) -> bool:
        bundles = (own for own in self._above(file, "index") if own.parent != self.tree_of(file).folder)
        is_resource = any(own.parent != file.parent or self._named(file)[0] != "index" for own in bundles)
        expiry = fields.get("expirydate") or fields.get("unpublishdate")
        start = next(filter(None, (words(fields.get(name)) for name in _STARTS)), "")
        return (
            super().publishes(file, fields)
            and not is_resource
            and not self._is_ignored(file)
            and dig(fields.get("build") or fields.get("_build"), "render") != "link"
            and not self.is_to_come(start)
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
        page = PurePosixPath(str(page).replace(" ", "-"))
        slug = "" if stem == "_index" else words(fields.get("slug"))
        route = self._permalink(file, page, fields) or f"{page.parent}/{slug or page.name}"
        route = re.sub(r"-?\s+-?\s*", "-", re.sub(r"[^\w\s./+~@#-]", "", route).strip()).rstrip("/")
        route = route if is_on(self.config.get("disablepathtolower")) else route.lower()
        return f"{prefix}/{route}" + (".html" if is_on(self.config.get("uglyurls")) and stem != "_index" else "/")

    def _permalink(self, file: Path, page: PurePosixPath, fields: Fields) -> str:
        is_section = self._named(file)[0] == "_index"
        patterns, folders = self.config.get("permalinks"), page.parts if is_section else page.parent.parts
        section = folders[0] if folders else "/"
        pattern = words(dig(patterns, "section" if is_section else "page", section) or dig(patterns, section))
        if is_section and not dig(patterns, "section", section):
            return ""
        title, slug, day = words(fields.get("title")), words(fields.get("slug")), words(fields.get("date"))
        values = {"year": day[:4], "month": day[5:7], "day": day[8:10], "section": section, "title": title}
        # Below the top, only a folder with an _index is a section.
        depths = (len(self.within(own).parent.parts) for own in self._above(file, "_index"))
        folders = folders[: max([1, *depths])]
        month = calendar.month_name[int(day[5:7])] if re.match(r"\d{4}-(?:0\d|1[012])", day) else ""
        title = title.replace("+", " ")
        values |= {"sections": "/".join(folders), "title": title, "slug": slug or title, "monthname": month}
        for name in ("filename", "contentbasename"):
            values |= {name: page.name, f"slugor{name}": slug or page.name}

        def some(token: re.Match[str]) -> str:
            ends = [-1 if end == "last" else int(end) if end else None for end in token[1].split(":")]
            return "/".join(folders[ends[0] : ends[1]] if ends[1:] else folders[ends[0] :][:1])

        pattern = re.sub(r":sections\[((?:\d*|last)(?::(?:\d*|last))?)\]", some, pattern)
        return re.sub(r":([a-z]+)", lambda token: values.get(token[1], ""), pattern)

    def anchor(self, heading: str) -> str:
        return super().anchor(without_dashes(heading))

    def from_root(self, link: str) -> str:
        """Hugo leaves such a link alone. A theme may put the site's path before one that names its content."""
        first = urlsplit(link).path.split("/")[1].lower()
        is_ours = any(f"{name}/".startswith((f"{first}/", f"{first}.")) for name in self._pages(self.trees[0]))
        is_ours = is_ours or is_on(self.config.get("canonifyurls")) or not self.config_file
        return super().from_root(link) if is_ours else urljoin(self.home, link)

    @cached_property
    def _pages_by_tree(self) -> dict[Tree, dict[str, Path]]:
        return {}

    def _pages(self, tree: Tree) -> dict[str, Path]:
        """By their paths in lower case."""
        if tree not in self._pages_by_tree:
            files = sorted(tree.folder.rglob("*.md"))
            self._pages_by_tree[tree] = {file.relative_to(tree.folder).as_posix().lower(): file for file in files}
        return self._pages_by_tree[tree]

    def places(self, name: str, beside: Path) -> Iterator[Path]:
        """`ref` stays in its language, and needs no extension, no capitals, and no folder for a name of one page."""
        stem, tree = name.removesuffix(".md").rstrip("/"), self.tree_of(beside)
        endings = dict.fromkeys([f".{self._named(beside)[1] or self._main}.md", ".md"])
        names = [f"{stem}{index}{ending}" for ending in endings for index in ("", "/index", "/_index")]
        for spelled in (*names, name):
            for place in map(normal, super().places(spelled, beside)):
                yield place
                if place.is_relative_to(tree.folder):
                    yield self._pages(tree).get(place.relative_to(tree.folder).as_posix().lower(), place)
        if stem and "/" not in stem:
            for spelled in names:
                yield from (file for path, file in self._pages(tree).items() if path.endswith(f"/{spelled.lower()}"))
