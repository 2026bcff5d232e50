"""Docusaurus: the docs of the version that readers get, and their translations."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from backends.knowledge.front_matter import Fields, dig, is_off, listed, words
from backends.knowledge.generators.site import MARKDOWN, Site, Tree, matches, normal
from backends.knowledge.javascript import STRING, closing, literal, without_comments

_NUMBER = re.compile(r"^(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s])")  # but not a date or a version
_PLUGIN = re.compile(r"""(?:\bdocs["']?\s*:|content-docs["']\)?\s*,)[\s(]*(?=\{)""")
_PLACING = {"path", "routeBasePath", "id", "lastVersion", "versions", "numberPrefixParser"}
_OPTIONS = {*_PLACING, "sidebarPath", "editUrl", "include", "exclude"}
_CHOICE = re.compile(r"\{([^{}]*)\}|@?\(([^()]*)\)")
_SAMPLE = 200


class Docusaurus(Site):
    configs = (*(f"docusaurus.config.{kind}" for kind in ("js", "ts", "mjs", "cjs")), "sidebars.js", "sidebars.ts")
    serves = ()

    @cached_property
    def _code(self) -> str:
        return without_comments(self.text(self.config_file)) if self.config_file else ""

    def _setting(self, name: str) -> Any:
        """The first that is written out, directly or as a constant."""
        found = re.search(rf"""\b{name}["']?\s*[:=]\s*({STRING}|true|false|\[[^][]*\])""", self._code)
        return literal(found[1]) if found else None

    @cached_property
    def config(self) -> Fields:
        return {name: self._setting(name) for name in ("title", "tagline", "url", "baseUrl", "trailingSlash")}

    @cached_property
    def _plugins(self) -> list[Fields]:
        objects = (literal(self._code[at.end() : closing(self._code, at.end())]) for at in _PLUGIN.finditer(self._code))
        plugins = [options for options in objects if isinstance(options, dict) and options.keys() & _OPTIONS]
        has_default = any(options.get("id") in (None, "default") for options in plugins)
        return plugins if has_default or re.search(r"\bdocs\s*:\s*false", self._code) else [{}, *plugins]

    @cached_property
    def trees(self) -> list[Tree]:
        if not self.config_file:
            return [Tree(self.root)]
        return [tree for options in self._plugins for tree in self._trees(options)]

    def _trees(self, options: Fields, unreleased: bool = False) -> Iterator[Tree]:
        name = words(options.get("id")).replace("default", "")
        own, route = f"{name}_" if name else "", options.get("routeBasePath")
        versions = [words(version) for version in listed(self.data(self.root / f"{own}versions.json"))]
        versions = [] if options.get("disableVersioning") else versions
        last = words(options.get("lastVersion")) or next(iter(versions), "current")
        version = "current" if unreleased else last
        step = dig(options, "versions", version, "path")
        route = f"{'docs' if route is None else route}/{('' if version == last else 'next') if step is None else step}"
        kept_as = version if version == "current" else f"version-{version}"
        source = words(options.get("path")) or "docs" if version == "current" else f"{own}versioned_docs/{kept_as}"
        main = words(self._setting("defaultLocale"))
        yield Tree(folder := normal(self.root / source), route, main, options=options)
        plugin = f"docusaurus-plugin-content-docs{'-' * bool(name)}{name}"
        for locale in map(words, listed(self._setting("locales"))):
            if locale != main:
                yield Tree(self.root / "i18n" / locale / plugin / kept_as, f"{locale}/{route}", locale, folder, options)

    def tree_of(self, file: Path) -> Tree:
        if self.config_file and not any(file.is_relative_to(tree.folder) for tree in self.trees):
            return next((tree for tree in self._unreleased if file.is_relative_to(tree.folder)), Tree(self.root))
        return super().tree_of(file)

    @cached_property
    def _unreleased(self) -> list[Tree]:
        """Read only if `docs` names them."""
        return [tree for options in self._plugins for tree in self._trees(options, unreleased=True)]

    @cached_property
    def home(self) -> str:
        if not self.config_file:
            return self.url.removesuffix(self._bare_route + "/") if self._bare_route else self.url
        declared = words(self.config["url"]).rstrip("/") + (words(self.config["baseUrl"]) or "/")
        routes = [route for tree in self.trees if (route := tree.route.strip("/"))]
        named = next((route for route in routes if self.url.endswith(f"/{route}/")), next(iter(routes), ""))
        return self.home_by(declared, named)

    @cached_property
    def _bare_route(self) -> str:
        """With no configuration, the pages' links to each other show whether they are served under /docs."""
        if self.url.endswith("/docs/"):
            return "docs"
        if self.url.count("/") > 3:
            return ""
        own = {_NUMBER.sub("", entry.stem) for entry in self.root.iterdir()}
        needs, steps = dict(self.needs), Counter[str]()
        for file in islice(sorted(self.root.rglob("*.md*")), _SAMPLE):
            for first, second in re.findall(r"\]\(/([\w-]+)/?([\w-]*)(?![^)]*\.mdx?\b)", self.text(file)):
                steps[""] += first in own
                steps[first] += first not in own and second in own
        self.needs = needs
        return next((step for step, count in steps.most_common(1) if count), "")

    def publishes(self, file: Path, fields: Fields) -> bool:
        tree, path = self.tree_of(file), self.within(file)
        if tree.original and tree.original.is_dir() and not self.has(tree.original / path):
            return False  # the build looks for translations only of the pages that it has
        include, exclude = (listed(tree.options.get(name)) for name in ("include", "exclude"))
        is_legible = include and all(isinstance(own, str) and not re.search(r"[!?*+]\(", own) for own in include)
        if is_legible and not matches(path, _patterns(include)):
            return False
        return super().publishes(file, fields) and not matches(path, _patterns(exclude))

    def as_linked(self, url: str, file: Path) -> str:
        """A link to a page of the site stays in the language of `file`, and follows `trailingSlash`."""
        tree, parts = self.tree_of(file), urlsplit(url)
        if not (self.url and url.startswith(self.home)) or posixpath.splitext(parts.path)[1]:
            return url
        base = urlsplit(self.home).path
        path = parts.path.removeprefix(base)
        if tree.original and path.partition("/")[0] != tree.language:
            path = f"{tree.language}/{path}"
        return parts._replace(path=base + (path and self._slashed(path))).geturl()

    def _slashed(self, path: str) -> str:
        slash = self.config["trailingSlash"]
        return path if slash is None else path.rstrip("/") + "/" * bool(slash)

    def route(self, file: Path, fields: Fields) -> str | None:
        if file.suffix.lower() not in MARKDOWN:
            return None
        tree, path, slug = self.tree_of(file), self.within(file), words(fields.get("slug"))
        numbered = any(map(is_off, (fields.get("parse_number_prefixes"), tree.options.get("numberPrefixParser"))))
        *folders, name = (step if numbered else _NUMBER.sub("", step) for step in path.with_suffix("").parts)
        if not slug and path.stem.lower() not in ("index", "readme", path.parent.name.lower()):
            slug = words(fields.get("id")) or name
        joined = posixpath.join("/", *folders, slug)
        route = tree.route if self.config_file else self._bare_route
        return self._slashed(route + posixpath.normpath(joined) + "/" * joined.endswith("/"))


def _patterns(globs: list[Any]) -> list[str]:
    """As a .gitignore file would have them: tied to the folder, and with each choice spelt out."""
    patterns: list[str] = []
    for glob in filter(None, map(words, globs)):
        if choice := _CHOICE.search(glob):
            options = re.split("[,|]", choice[1] or choice[2] or "")
            patterns += _patterns([glob[: choice.start()] + option + glob[choice.end() :] for option in options])
        else:
            patterns.append(re.sub(r"^(!?)(?:\.?/)?", r"\1/", glob))
    return patterns
