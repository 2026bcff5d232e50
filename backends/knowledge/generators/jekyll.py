"""Jekyll: pages, posts and collections, with their permalinks and defaults."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path, PurePosixPath

from backends.knowledge.front_matter import Fields, dig, is_on, listed, lowered, words
from backends.knowledge.generators.site import HTML, MARKDOWN, Site, Tree, matches, normal

_POST = re.compile(r"(\d{4})-(\d\d)-(\d\d)-(.+)")
_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "none": "/:categories/:title:output_ext",
}
_OF_THE_REPOSITORY = ["/vendor/", "/README.md", "/LICENSE*", "/CONTRIBUTING.md", "/CODE_OF_CONDUCT.md", "/404.*"]


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()


class Jekyll(Site):
    configs = ("_config.yml", "_config.yaml", "_config.toml")
    suffixes = (*MARKDOWN, *HTML)

    @cached_property
    def _source(self) -> Path:
        return normal(self.root / words(self.config.get("source")))

    @cached_property
    def trees(self) -> list[Tree]:
        """A collection's name is its route."""
        kept_in, language = self._source / words(self.config.get("collections_dir")), words(self.config.get("lang"))
        names = [name for name, own in lowered(self.config.get("collections")).items() if is_on(dig(own, "output"))]
        names += ["posts"] if self.config_file else ["posts", "docs"]
        own = [Tree(kept_in / f"_{name}", name, language) for name in dict.fromkeys(names)]
        pages = [Tree(self._source / name, "", language) for name in self._included if name.startswith("_")]
        return [*own, *pages, Tree(self._source, "", language)]

    @property
    def _included(self) -> list[str]:
        return list(map(words, listed(self.config.get("include"))))

    @cached_property
    def home(self) -> str:
        last = self.url.rstrip("/").rpartition("/")[2]
        is_part = any((self._source / name).is_dir() for name in (last, f"_{last}"))
        declared = f"{words(self.config.get('url')).rstrip('/')}/{words(self.config.get('baseurl')).strip('/')}"
        return self.home_by(declared, last if is_part else "")

    def _path(self, file: Path) -> PurePosixPath:
        return PurePosixPath(file.relative_to(self._source) if file.is_relative_to(self._source) else file.name)

    def fields_of(self, file: Path, own: Fields) -> Fields:
        path, kind = self._path(file), self.tree_of(file).route or "pages"
        inherited: Fields = {}
        for default in sorted(
            listed(self.config.get("defaults")), key=lambda own: len(words(dig(own, "scope", "path")))
        ):
            scope = words(dig(default, "scope", "path")).strip("/.")
            if dig(default, "scope", "type") in (None, kind) and (not scope or matches(path, [f"/{scope}"])):
                inherited |= lowered(dig(default, "values"))
        return inherited | own

    def publishes(self, file: Path, fields: Fields) -> bool:
        excluded = [f"/{words(name).lstrip('/')}" for name in listed(self.config.get("exclude"))]
        is_early = self.tree_of(file).route == "posts" and self.is_to_come(fields.get("date") or file.name)
        is_excluded = matches(
            self._path(file), excluded + ([] if "permalink" in self.own_fields(file) else _OF_THE_REPOSITORY)
        )
        return super().publishes(file, fields) and not (is_early or is_excluded or fields.get("redirect_to"))

    def route(self, file: Path, fields: Fields) -> str | None:
        path, collection = self.within(file), self.tree_of(file).route
        if file.suffix.lower() not in self.suffixes:
            return str(path)
        style = words(self.config.get("permalink")) or "date"
        style = _STYLES.get(style, style)
        ending = "/" if style.endswith("/") else ".html" if style.endswith((":output_ext", ".html")) else ""
        pattern = words(fields.get("permalink")) or words(dig(self.config, "collections", collection, "permalink"))
        if not pattern and not collection:
            return f"{path.parent}/" if path.stem in ("index", "README") else f"{path.with_suffix('')}{ending}"
        post = _POST.fullmatch(path.stem) if collection == "posts" else None
        name, day = post[4] if post else path.stem, words(fields.get("date")) or path.stem
        slug = words(fields.get("slug")) or name
        given = fields.get("categories") or fields.get("category")
        categories = given.split() if isinstance(given, str) else map(words, listed(given))
        values = {"collection": collection, "path": str(path.with_suffix("")), "output_ext": ".html"}
        values |= {"name": _slug(name), "basename": name, "title": re.sub(r"\s+", "-", slug), "slug": _slug(slug)}
        values |= {"year": day[:4], "month": day[5:7], "day": day[8:10], "categories": "/".join(categories).lower()}
        pattern = pattern or (style if collection == "posts" else f"/:collection/:path{ending}")
        return re.sub(r":([a-z_]+)", lambda token: values.get(token[1], ""), pattern)

    def variables(self) -> Fields | None:
        data: Fields = {}
        for file in sorted((self._source / "_data").rglob("*.*")):
            if file.suffix in (".yml", ".yaml", ".json") and self.has(file):
                level = data
                for folder in file.relative_to(self._source / "_data").parent.parts:
                    level = level.setdefault(folder, {})
                level[file.stem] = self.data(file)
        site = self.config | {"data": data, "url": self.home.rstrip("/"), "baseurl": ""}
        return {"site": site, "jekyll": {"environment": "production"}}

    def places(self, name: str, beside: Path) -> Iterator[Path]:
        yield from super().places(name, beside)
        yield self._source / name.lstrip("/")
