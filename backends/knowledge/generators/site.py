"""A folder of articles that no known generator builds, and what the generators have in common."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, ClassVar
from urllib.parse import quote, urljoin, urlsplit

from backends.knowledge import front_matter
from backends.knowledge.front_matter import Fields, words
from basics.decoding import decode_text_file

MARKDOWN = (".md", ".markdown", ".mdx")
HTML = (".html", ".htm", ".xhtml")
TODAY = "today"  # stands among the files that an article depends on, if a date decides whether it is published
_LARGEST = 2 << 20
# Not every pair of letters: "setup.js.md" is no translation.
LANGUAGE = re.compile(
    r"(?:ar|bg|ca|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|id|it|ja|ko|lt|lv|nb|nl|no|pl|pt|ro|ru|sk|sl|sr|sv|th|tr|"
    r"uk|vi|zh)(?:[-_][a-z]{2,4})?",
    re.I,
)


def stamp_of(path: str) -> str:
    if path == TODAY:
        return date.today().isoformat()
    try:
        return stamp(os.stat(path))  # noqa: PTH116
    except (OSError, ValueError):
        return ""


def stamp(status: os.stat_result) -> str:
    # The change time shows a copy that kept its date, and permissions that were mended.
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def normal(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


@dataclass(frozen=True)
class Tree:
    """A folder of pages."""

    folder: Path
    route: str = ""  # its path on the site
    language: str = ""
    original: Path | None = None  # the folder that it translates
    options: Fields = field(default_factory=dict, compare=False)  # of the plug-in that publishes it


class Site:
    """It keeps what it has read, so make a new one for each round of reading."""

    configs: ClassVar[tuple[str, ...]] = ()
    suffixes: ClassVar[tuple[str, ...]] = MARKDOWN  # of its pages
    serves: ClassVar[tuple[str, ...]] = (*HTML, ".pdf")  # files that it publishes as they are
    repeated_anchor: ClassVar[str] = "{}-{}"

    def __init__(self, root: Path, config: Path | None = None, url: str = "") -> None:
        self.root, self.config_file, self.url = root, config, url and url.rstrip("/") + "/"
        self.needs: dict[str, str] = {}  # the files consulted since it was last emptied, with their stamps
        self._parsed: dict[tuple[Path, str], Any] = {}

    @cached_property
    def config(self) -> Fields:
        return front_matter.lowered(self.data(self.config_file)) if self.config_file else {}

    @cached_property
    def trees(self) -> list[Tree]:
        return [Tree(self.root)]

    @cached_property
    def home(self) -> str:
        """The address of the site's root."""
        return self.url

    def skips(self, name: str) -> bool:
        """Of a file or folder: whether it holds only parts of pages."""
        return name.startswith("_")

    def fields_of(self, file: Path, own: Fields) -> Fields:
        """With those that the page inherits."""
        return own

    def publishes(self, file: Path, fields: Fields) -> bool:
        return not front_matter.is_withheld(fields)

    def route(self, file: Path, fields: Fields) -> str | None:
        """The page's path below `home`."""
        path = self.within(file)
        if type(self) is Site and path.suffix.lower() in MARKDOWN:  # numbers that only put the pages in order
            path = PurePosixPath(re.sub(r"(?<![^/])\d\d?-(?=[A-Za-z])", "", str(path)))
        if path.stem.lower() in ("index", "readme") and path.suffix.lower() in (*MARKDOWN, *HTML):
            return f"{path.parent}/"
        return str(path.with_suffix("") if path.suffix.lower() in (*MARKDOWN, ".rst") else path)

    def address(self, file: Path, fields: Fields) -> str:
        if not self.url or (route := self.route(file, fields)) is None:
            return ""
        steps = [step for step in route.split("/") if step not in ("", ".")]
        path = "/".join(steps) + "/" * (bool(steps) and route.endswith("/"))
        return urljoin(self.home, "./" + quote(os.fsencode(path), safe="/@+,=&~"))

    def from_root(self, link: str) -> str:
        """The address of a link that begins with a slash. It may or may not name the site's own path."""
        return urljoin(self.home, link if link.startswith(urlsplit(self.home).path) else "." + link)

    def anchor(self, heading: str) -> str:
        """By GitHub's rule, which Docusaurus, Hugo and Jekyll share."""
        kinds = ("L", "M", "Nd", "Nl")
        kept = (c for c in heading.strip().lower() if c in " -_" or unicodedata.category(c).startswith(kinds))
        return "".join(kept).replace(" ", "-")

    def translation(self, file: Path) -> tuple[str, Path | None]:
        """The page's language, and the page that it translates."""
        tree = self.tree_of(file)
        return tree.language, tree.original and tree.original / self.within(file)

    def variables(self) -> Fields | None:
        """What `{{ }}` can name, if the site's pages are templates."""
        return None

    def places(self, name: str, beside: Path) -> Iterator[Path]:
        """Where a file that a page names may be."""
        if not name.startswith(("/", "@site/")):
            yield beside.parent / name
        name = name.removeprefix("@site").lstrip("/")
        yield from (self.tree_of(beside).folder / name, self.root / name)
        if not self.config_file:  # the name may begin with the folders above this one
            yield self.root / name.partition("/")[2]

    def label(self, name: str) -> tuple[Path, str] | None:
        """The file that has this label for cross-references, and the heading there."""
        return None

    def tree_of(self, file: Path) -> Tree:
        holders = [tree for tree in self.trees if file.is_relative_to(tree.folder)]
        return max(holders, key=lambda tree: len(tree.folder.parts), default=Tree(self.root))

    def within(self, file: Path) -> PurePosixPath:
        return PurePosixPath(os.path.relpath(file, self.tree_of(file).folder))

    def has(self, file: Path) -> bool:
        """Whether it is a file of this site. A link or a `..` that leads out of it is not followed."""
        self.needs[str(file)] = found = stamp_of(str(file))
        if not (found and file.is_file()):
            return False
        real = file.resolve()
        return any(real.is_relative_to(folder) for folder in self._bounds())

    def _bounds(self) -> Iterator[Path]:
        yield self.root.resolve()
        yield from (tree.folder.resolve() for tree in self.trees if tree.folder.is_relative_to(self.root.parent))

    def text(self, file: Path) -> str:
        """Empty if it cannot be read."""
        self.needs[str(file)] = stamp_of(str(file))
        try:
            if file.is_file() and file.stat().st_size <= _LARGEST:
                return decode_text_file(file.read_bytes(), among=None).lstrip("\ufeff").replace("\r\n", "\n")
        except (OSError, ValueError):
            pass
        return ""

    def data(self, file: Path) -> Any:
        return self._once(file, lambda text: front_matter.parse(text, file.suffix) if text else None)

    def own_fields(self, file: Path) -> Fields:
        return front_matter.lowered(self._once(file, lambda text: front_matter.split(text)[0]))

    def _once(self, file: Path, parse: Callable[[str], Any]) -> Any:
        now = self.needs[str(file)] = stamp_of(str(file))
        if (file, now) not in self._parsed:
            self._parsed[file, now] = parse(self.text(file))
        return self._parsed[file, now]

    def is_to_come(self, day: Any) -> bool:
        if words(day)[:10] > stamp_of(TODAY) and words(day)[:4].isdecimal():
            self.needs[TODAY] = stamp_of(TODAY)
            return True
        return False

    def home_by(self, declared: str, route: str = "") -> str:
        """`docs_url` may name the site's root, the `route` of its pages, or only the host that the site `declared`."""
        given, own = urlsplit(self.url), urlsplit(declared.rstrip("/") + "/")
        ending = f"/{route.strip('/')}/"
        if given.path == own.path != "/":
            return self.url
        if own.netloc == given.netloc and (given.path == "/" or given.path.startswith(own.path + ending[1:])):
            return urljoin(self.url, own.path)
        return self.url[: 1 - len(ending)] if given.path.endswith(ending) else self.url


def matches(path: PurePosixPath, patterns: list[str]) -> bool:
    """As in a .gitignore file."""
    from pathspec import GitIgnoreSpec

    return bool(patterns) and GitIgnoreSpec.from_lines(line.strip() for line in patterns).match_file(str(path))
