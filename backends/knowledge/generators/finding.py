"""Tells which generator builds a folder: by a configuration in or near it, or else by how its pages are written."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from backends.knowledge.generators.docusaurus import Docusaurus
from backends.knowledge.generators.hugo import Hugo
from backends.knowledge.generators.jekyll import Jekyll
from backends.knowledge.generators.mkdocs import MkDocs
from backends.knowledge.generators.site import MARKDOWN, Site, stamp_of
from backends.knowledge.generators.sphinx import Sphinx

_GENERATORS: tuple[type[Site], ...] = (Docusaurus, MkDocs, Sphinx, Jekyll, Hugo)
_CONFIGS = frozenset(name for generator in _GENERATORS for name in generator.configs)
_ABOVE, _SAMPLE = 4, 60
# Each is tried on a page's path, and on its first lines.
_SIGNS: dict[type[Site], str] = {
    Docusaurus: r"\A.*\.mdx$|^sidebar_(?:position|label):|^:::+ ?[a-z]|^import .* from ['\"]|^slug: *['\"]?/|^id: ",
    MkDocs: r"^ *(?:!!!|\?\?\?\+?) \w|^ *=== \"|--8<--",
    Sphinx: r"\A.*\.rst$|^```\{[a-z-]+\}",
    Jekyll: r"^(?:layout|permalink|nav_order):|\{%-? *(?:include|link)|\{\{ *site\.",
    Hugo: r"\A.*\b_index\.[\w.]*md$|\{\{[<%]|^weight *[:=]|^\+\+\+$",
}


@dataclass(frozen=True)
class Plan:
    """Equal plans read the same files alike."""

    generator: type[Site]
    root: Path
    config: Path | None = None
    needs: tuple[tuple[str, str], ...] = ()  # the files that it rests on, with their stamps
    folders: tuple[Path, ...] = ()  # that hold the pages, if it has a configuration

    def site(self, url: str = "") -> Site:
        return self.generator(self.root, self.config, url)


_plans: dict[tuple[Path, Path], Plan] = {}


def configured(folder: Path) -> Plan | None:
    for root in _roots(folder):
        with suppress(OSError):
            names = _CONFIGS.intersection(os.listdir(root)) if root == folder else _configs_in(root)  # noqa: PTH208
            for generator in _GENERATORS:
                if name := next((name for name in generator.configs if name in names), None):
                    plan = _plans.get(key := (folder, root / name))
                    if plan is None or any(stamp_of(path) != stamp for path, stamp in plan.needs):
                        plan = _plans[key] = _plan(generator, root / name, folder)
                    if any(map(Path.is_dir, plan.folders)):
                        return plan
    return None


def _configs_in(root: Path) -> set[str]:
    """A folder above may be too large to list."""
    return {name for name in _CONFIGS if os.access(f"{root}/{name}", os.F_OK)}


def _roots(folder: Path) -> Iterator[Path]:
    yield folder
    yield from (folder / "source", folder / "website")
    if os.access(folder / ".git", os.F_OK):
        yield from (folder / name for name in ("docs", "docs/source", "doc", "site"))
        return
    for above in folder.parents[:_ABOVE]:
        yield above
        if os.access(above / ".git", os.F_OK):
            break
    yield folder.parent / "website"


def _plan(generator: type[Site], config: Path, folder: Path) -> Plan:
    site = generator(config.parent, config)
    inside = [tree.folder for tree in site.trees if tree.folder.is_relative_to(folder)]
    holder = site.tree_of(folder)
    is_held = folder.is_relative_to(holder.folder) and (holder in site.trees or holder.folder != site.root)
    if generator is Sphinx and site.root != folder and not any(map(Path.is_file, site.root.glob("*.rst"))):
        is_held = is_held and (site.root / "index.md").is_file()  # other programs have a conf.py too
    folders = (*inside, folder) if is_held else tuple(inside)
    return Plan(generator, site.root, config, tuple(site.needs.items()), tuple(dict.fromkeys(folders)))


def guessed(folder: Path, stamps: dict[str, str]) -> tuple[Plan, bool]:
    """And whether enough pages show it to take its blog and changelog for news."""
    pages = sorted(path for path in stamps if path.endswith((*MARKDOWN, ".rst")))
    sample = pages[:: len(pages) // _SAMPLE + 1]
    generator, is_sure = _likeliest(folder, tuple((path, stamps[path]) for path in sample))
    return Plan(generator, folder), is_sure


@lru_cache(maxsize=16)
def _likeliest(folder: Path, sample: tuple[tuple[str, str], ...]) -> tuple[type[Site], bool]:
    votes = Counter[type[Site]]()
    for path, _ in sample:
        with suppress(OSError), (folder / path).open(encoding="utf-8-sig", errors="replace") as file:
            text = f"{path}\n{file.read(8000)}"
            votes.update(generator for generator, signs in _SIGNS.items() if re.search(signs, text, re.M))
        if any(os.access(folder / path.rpartition("/")[0] / f"_category_.{kind}", os.F_OK) for kind in ("json", "yml")):
            votes[Docusaurus] += 2
    likeliest = max(votes, key=votes.__getitem__, default=Site)
    return likeliest, votes[likeliest] >= max(2, len(sample) / 10)
