"""Lists the articles in a folder, quickly enough to do it before every search."""

import os
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from backends.knowledge.generators.finding import Plan, configured, guessed
from backends.knowledge.generators.site import HTML, MARKDOWN, Site, normal, stamp
from cases.errors import Transient
from cases.holds import Hold

_SUFFIXES = (*MARKDOWN, *HTML, ".txt", ".text", ".rst", ".pdf")
_OTHER_DOCUMENTS = (".doc", ".docx", ".odt", ".rtf", ".pages")
# They name every feature, explain none, and are soon out of date.
_NEWS = re.compile(r"^(?:\d+[-_])?(?:blog|change-?logs?|release[-_]?notes)(?:\.\w+$|/|$)", re.I)
_HIDDEN = (".", "~$", "__MACOSX", "node_modules")  # also Word's lock files, and what a Mac adds to a zip archive


@dataclass
class Listing:
    """Stamps and problems are keyed by the path within the folder."""

    plan: Plan
    stamps: dict[str, str] = field(default_factory=dict)
    problems: dict[str, str] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)  # for their names alone, with no configuration to say so


def scan(folder: Path) -> Listing:
    try:
        plan = configured(whole := normal(folder))
        listing = _of_site(whole, plan) if plan else _of_folder(whole)
    except OSError as error:
        raise Transient(Hold.DOCS_UNAVAILABLE, f"Cannot read the docs folder {folder}: {error.strerror}.") from error
    if listing.plan.generator is not Site:  # a change of configuration may change every page
        mark = f" {zlib.crc32(ascii(listing.plan).encode()):x}"
        listing.stamps = {path: own + mark for path, own in listing.stamps.items()}
    return listing


def _of_site(folder: Path, plan: Plan) -> Listing:
    """Only its pages: not its theme, its build, its old versions or its news."""
    listing, site, seen = Listing(plan), plan.site(), set[str]()

    def skips(entry: os.DirEntry[str]) -> bool:
        is_news = _NEWS.match(entry.name) and Path(entry.path).parent in plan.folders
        is_page = entry.name.lower().endswith(site.suffixes + site.serves)
        return bool(is_news) or site.skips(entry.name) or not (is_page or entry.is_dir())

    for pages in filter(Path.is_dir, plan.folders):
        _scan(str(pages), "" if pages == folder else f"{pages.relative_to(folder)}/", listing, seen, skips)
    return listing


def _of_folder(folder: Path) -> Listing:
    listing = Listing(Plan(Site, folder))
    _scan(str(folder), "", listing, set(), lambda entry: False)
    listing.plan, is_sure = guessed(folder, listing.stamps)
    site = listing.plan.site()
    for path in [path for path in listing.stamps if "_" in path or listing.plan.generator is not Site]:
        steps = [step for step in path.split("/") if site.skips(step)]
        steps += _NEWS.findall(path) if is_sure else []
        is_collection = steps in (["_posts"], ["_docs"])
        if steps and not is_collection and not (listing.plan.generator is Site and path.endswith((*HTML, ".pdf"))):
            del listing.stamps[path]
            listing.left_out.append(path)
    return listing


def _scan(
    folder: str, prefix: str, listing: Listing, seen: set[str], skips: Callable[[os.DirEntry[str]], bool]
) -> None:
    if (real := os.path.realpath(folder)) in seen:  # links may form a loop
        return
    seen.add(real)
    with os.scandir(folder) as found:
        entries = sorted(found, key=os.DirEntry.is_symlink)  # a folder is known by its own name before a link's
    for entry in entries:
        if entry.name.startswith(_HIDDEN) or skips(entry):
            continue
        path, lower = prefix + entry.name, entry.name.lower()
        try:
            if entry.is_dir():
                _scan(entry.path, path + "/", listing, seen, skips)
            elif lower.endswith(_SUFFIXES):
                status = entry.stat()
                if entry.is_file():  # reading a named pipe would never end
                    listing.stamps[path] = stamp(status)
            elif lower.endswith(_OTHER_DOCUMENTS):
                listing.problems[path] = "This format is not read. Save it as Markdown, HTML, text or PDF."
        except OSError as error:
            listing.problems[path] = f"{error.strerror}."


def printable(path: str) -> str:
    """A file's name need not be valid Unicode, but what is stored or shown must be."""
    return os.fsencode(path).decode(errors="replace")
