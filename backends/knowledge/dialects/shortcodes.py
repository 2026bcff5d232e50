"""Hugo's shortcodes. Those whose templates are not at hand, or do too much, are read by their names and arguments."""

import re
from pathlib import Path

from backends.knowledge.dialects.components import Shown, placed, shown
from backends.knowledge.dialects.go_templates import filled
from backends.knowledge.dialects.masking import mask
from backends.knowledge.dialects.page import Page
from backends.knowledge.front_matter import Fields, dig, lowered, words

_SHORTCODE = re.compile(r"\{\{[<%]\s*(/?)\s*([\w./-]+)(.*?)(/?)\s*[>%]\}\}", re.S)
_ESCAPED = re.compile(r"(\{\{[<%])/\*(.*?)\*/([>%]\}\})", re.S)
_ARGUMENT = re.compile(r"""(?:([\w-]+)\s*=\s*)?(?:"((?:[^"\\]|\\.)*)"|`([^`]*)`|(\S+))""")
_INNER = "\0"  # stands for what a shortcode encloses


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
            else:
                around = _shown(name, given, bool(inside), page)
                before, after = (placed(html, text, found.start()) for html in (around.before, around.after))
                parts += [before, "" if around.hides else read_shortcodes(inside, page, file), after]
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
        holders = (page.fields, page.fields.get("params"), _site_params(page))
        return next(filter(None, (words(dig(holder, *first.split("."))) for holder in holders)), "")
    if name.lower() in ("include", "readfile", "include-md", "reuse", "snippet"):
        part = page.find(first, file, "assets", "content/includes", "includes")
        return read_shortcodes(page.include(part), page, part or file)
    return None


def _site_params(page: Page) -> Fields:
    of_language = dig(page.site.config, "languages", page.site.translation(page.file)[0], "params")
    return lowered(page.site.config.get("params")) | lowered(of_language)


def _shown(name: str, given: Fields, encloses: bool, page: Page) -> Shown:
    """The template says what is seen. The name says more of a note, a tab or an icon, which a style sheet draws."""
    by_name = shown(name, given, encloses)
    if by_name.hides or (html := _by_template(name, given, encloses, page)) is None:
        return by_name
    before, inner, after = re.sub(r"<!--.*?-->", "", html, flags=re.S).strip().partition(_INNER)
    if not inner:
        is_drawn = before and not encloses and not re.sub(r"<[^<>]*>", "", before).strip()
        return by_name if is_drawn else Shown(before, hides=True)
    is_known = by_name not in (Shown(), shown("", given, encloses))
    return by_name if is_known else Shown(before, after.replace(_INNER, ""))


def _by_template(name: str, given: Fields, encloses: bool, page: Page) -> str | None:
    layouts = page.site.root / "layouts"
    files = (layouts / own / f"{name}.{kind}" for own in ("shortcodes", "_shortcodes") for kind in ("html", "md"))
    if not (file := next(filter(page.site.has, files), None)):
        return None
    names: Fields = dict.fromkeys([".inner", ".innerdeindent"], _INNER * encloses)
    names |= dict.fromkeys(["site.params", ".site.params", ".page.site.params"], _site_params(page))
    names |= {".get": lambda key: given.get(key.lower(), ""), ".params": given, ".isnamedparams": "0" not in given}
    names[".page.params"] = page.fields | lowered(page.fields.get("params"))
    text = page.site.text(file)
    # Markdown would take the indentation of its tags for code.
    return filled(re.sub(r"(?m)^[ \t]+", "", text) if file.suffix == ".html" else text, names)
