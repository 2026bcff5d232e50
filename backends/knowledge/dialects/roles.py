"""Sphinx's roles, which reStructuredText and MyST share."""

import os
import re

from backends.knowledge.dialects.page import Page
from backends.knowledge.front_matter import dig, listed, words


def read_role(name: str, content: str, page: Page) -> tuple[str, str]:
    """The words that it shows, and where they link to."""
    name, content = name.rpartition(":")[2].lower(), " ".join(content.split())
    if name in ("strike", "del", "strikethrough", "s", "comment", "hidden", "raw-html"):
        return "", ""
    if name in ("guilabel", "menuselection"):
        return re.sub(r"&(?=\w)", "", content).replace("-->", ">"), ""
    if name in ("file", "samp", "kbd", "code", "command", "literal", "math"):
        return content, ""
    titled = re.fullmatch(r"(.+?) ?<([^<>]+)>", content)
    title, target = titled.groups() if titled else ("", content)
    if name in ("ref", "numref", "any") and (label := page.site.label(target)):
        link = page.link_to(f"{os.path.relpath(label[0], page.file.parent)}#{page.site.anchor(target)}")
        return title or label[1] or page.title_of(label[0]), link
    if name in ("doc", "any") and (file := page.find(f"{target}.rst") or page.find(f"{target}.md")):
        return title or page.title_of(file), page.link_to(os.path.relpath(file, page.file.parent))
    if pattern := listed(list(own) if isinstance(own := dig(page.site.config, "extlinks", name), tuple) else own):
        return title or (words(pattern[-1]) or "%s").replace("%s", target), words(pattern[0]).replace("%s", target)
    return title or (target.rpartition(".")[2] if target.startswith("~") else target).lstrip("!"), ""
