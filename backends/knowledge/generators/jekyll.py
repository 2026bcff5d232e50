"""Jekyll: pages, posts and collections, with their permalinks and defaults."""

import csv
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urljoin, urlsplit

from backends.knowledge.front_matter import Fields, dig, is_on, is_withheld, listed, lowered, split, words
from backends.knowledge.generators.hugo import without_dashes
from backends.knowledge.generators.site import HTML, MARKDOWN, Site, Tree, matches, normal, stamp_of

_POST = re.compile(r"\d{4}-\d\d?-\d\d?-(.+)")
_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "weekdate": "/:categories/:year/W:week/:short_day/:title:output_ext",
    "none": "/:categories/:title:output_ext",
}
_OF_A_DAY = {"year": "%Y", "short_year": "%y", "month": "%m", "short_month": "%b", "long_month": "%B", "week": "%V"}
_OF_A_DAY |= {"day": "%d", "y_day": "%j", "short_day": "%a", "long_day": "%A"}
_OF_THE_REPOSITORY = ["/vendor/", "/README.md", "/LICENSE*", "/CONTRIBUTING.md", "/CODE_OF_CONDUCT.md", "/404.*"]


def slug_of(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()


def _day(file: Path, fields: Fields) -> date | None:
    with suppress(ValueError):
        if found := re.match(r"(\d{4})-(\d\d?)-(\d\d?)", words(fields.get("date")) or file.name):
            return date(*map(int, found.groups()))
    return None


class Names(Fields):
    """Fields as a template names them. They were read in lower case, and `more` finds those that are slow to read."""

    def __init__(self, fields: Fields, more: Callable[[str], Any] = lambda name: None) -> None:
        super().__init__(fields)
        self._more = more

    def __missing__(self, name: str) -> Any:
        if (value := self.get(str(name).lower(), None)) is None and (value := self._more(name)) is None:
            raise KeyError(name)
        return value


class Jekyll(Site):
    configs = ("_config.yml", "_config.yaml", "_config.toml")
    suffixes = (*MARKDOWN, *HTML)

    @cached_property
    def _source(self) -> Path:
        return normal(self.root / words(self.config.get("source")))

    @cached_property
    def trees(self) -> list[Tree]:
        """A collection's name is its route."""
        language = words(self.config.get("lang"))
        names = [name for name, has_output in self._collections.items() if has_output]
        names += ["posts"] if self.config_file else ["posts", "docs"]
        own = [Tree(self._folder_of(name), name, language) for name in dict.fromkeys(names)]
        pages = [Tree(self._source / name, "", language) for name in self._included if name.startswith("_")]
        return [*own, *pages, Tree(self._source, "", language)]

    @cached_property
    def _collections(self) -> dict[str, bool]:
        """With whether their entries are pages."""
        given = self.config.get("collections")
        names = given if isinstance(given, dict) else listed(given)
        return {str(name): is_on(dig(given, str(name), "output")) for name in names}

    def _folder_of(self, collection: str) -> Path:
        return self._source / words(self.config.get("collections_dir")) / f"_{collection}"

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
        return self._defaults(self._path(file), self.tree_of(file).route or "pages") | own

    def _defaults(self, path: PurePosixPath, kind: str) -> Fields:
        inherited: Fields = {}
        for default in sorted(
            listed(self.config.get("defaults")), key=lambda own: len(words(dig(own, "scope", "path")))
        ):
            scope = words(dig(default, "scope", "path")).strip("/.")
            if dig(default, "scope", "type") in (None, kind) and (not scope or matches(path, [f"/{scope}"])):
                inherited |= lowered(dig(default, "values"))
        return inherited

    def _is_excluded(self, file: Path) -> bool:
        """Unlike in a .gitignore file, a star crosses folders and a name need only begin the path."""
        path = str(self._path(file))
        patterns = filter(
            None, (words(name).removeprefix("./").lstrip("/") for name in listed(self.config.get("exclude")))
        )
        return path not in self._included and any(path.startswith(own) or fnmatchcase(path, own) for own in patterns)

    def publishes(self, file: Path, fields: Fields) -> bool:
        collection = self.tree_of(file).route
        is_excluded = self._is_excluded(file) or (
            "permalink" not in self.own_fields(file) and matches(self._path(file), _OF_THE_REPOSITORY)
        )
        is_early = collection and self.is_to_come(_day(file, fields))
        is_misnamed = collection == "posts" and not _POST.fullmatch(file.stem)
        return super().publishes(file, fields) and not (
            is_early or is_excluded or is_misnamed or fields.get("redirect_to")
        )

    def route(self, file: Path, fields: Fields) -> str | None:
        collection = self.tree_of(file).route
        path = self.within(file) if collection else self._path(file)
        if file.suffix.lower() not in self.suffixes:
            return str(path)
        style = words(self.config.get("permalink")) or "date"
        style = _STYLES.get(style, style)
        ending = "/" if style.endswith("/") else ".html" if style.endswith((":output_ext", ".html")) else ""
        pattern = words(fields.get("permalink")) or words(dig(self.config, "collections", collection, "permalink"))
        values = {"basename": path.stem, "output_ext": ".html"} | _placeholders(path, fields, _day(file, fields))
        if collection:
            values |= {"collection": collection, "path": str(path.with_suffix(""))}
            pattern = pattern or (style if collection == "posts" else f"/:collection/:path{ending}")
        else:
            values["path"] = str(path.parent)
            stands_in = path.stem == "README" and not any(
                self.has(file.with_name(f"index{own}")) for own in self.suffixes
            )
            pattern = pattern or ("/:path/" if path.stem == "index" or stands_in else f"/:path/:basename{ending}")
        return re.sub(r":([a-z_]*[a-z])", lambda token: values.get(token[1], ""), pattern)

    def anchor(self, heading: str) -> str:
        return super().anchor(without_dashes(heading))

    def from_root(self, link: str) -> str:
        """Jekyll leaves such a link alone: its author adds `baseurl` to one that stays on the site."""
        return urljoin(self.home, link) if self.config_file else super().from_root(link)

    def variables(self) -> Fields | None:
        data: Fields = {}
        for file in sorted((self._source / "_data").rglob("*.*")):
            if file.suffix in (".yml", ".yaml", ".json", ".csv") and self.has(file):
                level = data
                for folder in file.relative_to(self._source / "_data").parent.parts:
                    level = level.setdefault(folder, {})
                is_table = file.suffix == ".csv"
                level[file.stem] = (
                    list(csv.DictReader(self.text(file).splitlines(True))) if is_table else self.data(file)
                )
        base = urlsplit(self.home).path.rstrip("/")
        site = self.config | {"data": data, "url": self.home.rstrip("/").removesuffix(base), "baseurl": base}
        return {"site": Names(site, self._entries), "jekyll": {"environment": "production"}}

    def _entries(self, collection: str) -> list[Fields] | None:
        """Of a collection that has no pages, such as questions that one page lists with their answers."""
        if self._collections.get(collection, True):
            return None
        folder, entries = self._folder_of(collection), list[Fields]()
        for file in [folder, *sorted(folder.rglob("*"))]:
            self.needs[str(file)] = stamp_of(str(file))  # a folder's shows that an entry was added
            is_part = any(step.startswith(("_", ".")) for step in file.relative_to(folder).parts)
            if file.suffix in self.suffixes and self.has(file) and not (is_part or self._is_excluded(file)):
                own, text = split(self.text(file))
                fields = self._defaults(self._path(file), collection) | own
                if not (is_withheld(fields) or self.is_to_come(_day(file, fields))):
                    entries.append(Names(fields | {"content": text}))
        return entries

    def places(self, name: str, beside: Path) -> Iterator[Path]:
        yield from super().places(name, beside)
        yield self._source / name.lstrip("/")


def _placeholders(path: PurePosixPath, fields: Fields, day: date | None) -> dict[str, str]:
    dated = _POST.fullmatch(path.stem)
    slug = words(fields.get("slug")) or (dated[1] if dated else path.stem)
    several = fields.get("categories")
    categories = [*listed(fields.get("category")), *(several.split() if isinstance(several, str) else listed(several))]
    folders = dict.fromkeys(words(category).lower() for category in categories)
    values = {"name": slug_of(path.stem), "slug": slug_of(slug)}
    values["title"] = re.sub(r"[^\w.~!$&'()+,;=@]+", "-", slug).strip("-")
    values |= {"categories": "/".join(folders), "slugified_categories": "/".join(map(slug_of, folders))}
    if day:
        values |= {name: day.strftime(form) for name, form in _OF_A_DAY.items()}
        values |= {"i_month": str(day.month), "i_day": str(day.day)}
    return values
