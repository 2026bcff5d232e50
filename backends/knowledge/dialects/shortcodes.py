"""Hugo's shortcodes. A site's own are Go templates, which are not run: they are read by their names and arguments."""

import re
from pathlib import Path

from backends.knowledge.dialects.components import placed, shown
from backends.knowledge.dialects.masking import mask
from backends.knowledge.dialects.page import Page
from backends.knowledge.front_matter import Fields, dig, words

_SHORTCODE = re.compile(r"\{\{[<%]\s*(/?)\s*([\w./-]+)(.*?)(/?)\s*[>%]\}\}", re.S)
_ESCAPED = re.compile(r"(\{\{[<%])/\*(.*?)\*/([>%]\}\})", re.S)
_ARGUMENT = re.compile(r"""(?:([\w-]+)\s*=\s*)?(?:"((?:[^"\\]|\\.)*)"|`([^`]*)`|(\S+))""")


def read_shortcodes(text: str, page: Page, file: Path) -> str:
    text = _ESCAPED.sub(lambda escaped: mask("".join(escaped.groups())), text)
    parts, at = [], 0
    while found := _SHORTCODE.search(text, at):
        parts.append(text[at : found.start()])
        inside, at = _enclosed(text, found)
        if not found[1]:
            name, given = found[2], _arguments(found[3])
            if (own := _resolved(name, given, page, file)) is not None:
                parts.append(placed(own, text, found.start()))
            elif not (around := shown(name, given, encloses=bool(inside))).hides:
                before, after = (placed(html, text, found.start()) for html in (around.before, around.after))
                parts += [before, read_shortcodes(inside, page, file), after]
    return "".join([*parts, text[at:]])


def _enclosed(text: str, opening: re.Match[str]) -> tuple[str, int]:
    depth = 1
    if not (opening[1] or opening[4]) and re.search(rf"/\s*{re.escape(opening[2])}", text):
        for found in _SHORTCODE.finditer(text, opening.end()):
            if found[2] == opening[2] and not found[4] and not (depth := depth + (-1 if found[1] else 1)):
                return text[opening.end() : found.start()], found.end()
    return "", opening.end()


def _arguments(text: str) -> Fields:
    given: Fields = {}
    for place, found in enumerate(_ARGUMENT.finditer(text)):
        given[(found[1] or str(place)).lower()] = (found[2] or found[3] or found[4] or "").replace('\\"', '"')
    return given


def _resolved(name: str, given: Fields, page: Page, file: Path) -> str | None:
    first = words(given.get("0") or given.get("path") or given.get("file") or given.get("page"))
    if name in ("ref", "relref"):
        return first if first.startswith("#") else page.link_to(first)
    if name == "param":
        holders = (page.fields, page.fields.get("params"), page.site.config.get("params"))
        return next(filter(None, (words(dig(holder, *first.split("."))) for holder in holders)), "")
    if name.lower() in ("include", "readfile", "include-md", "reuse", "snippet"):
        part = page.find(first, file, "assets", "content/includes", "includes")
        return read_shortcodes(page.include(part), page, part or file)
    for folder in ("shortcodes", "_shortcodes"):
        for template in (page.site.root / "layouts" / folder / f"{name}.{kind}" for kind in ("html", "md")):
            if page.site.has(template):
                own = re.sub(
                    r"\{\{-?\s*\.?site\.params\.([\w.]+)\s*-?\}\}",
                    lambda key: words(dig(page.site.config, "params", *key[1].split("."))),
                    page.include(template),
                    flags=re.I,
                )
                return None if "{{" in own else own.strip()
    return None
