"""MDX: imports, exports, expressions and JSX. Only what is written as a literal is evaluated."""

import re
from collections.abc import Callable
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

from lxml.html.defs import tags

from backends.knowledge.dialects.components import Shown, placed, shown
from backends.knowledge.dialects.masking import mask, unmask
from backends.knowledge.dialects.page import Page
from backends.knowledge.front_matter import Fields, dig, words
from backends.knowledge.generators.docusaurus import Docusaurus
from backends.knowledge.generators.site import MARKDOWN
from backends.knowledge.javascript import STRING, closing, literal

Expand = Callable[[str, Path, Fields], str]

HTML_TAGS = tags | {"kbd", "picture", "path", "g", "circle", "rect", "polygon", "line", "polyline", "use", "main"}
_IMPORT = re.compile(
    rf"(?:^|(?<=['\"];)) *import\s+(?:([\w$*,\s]*(?:\{{[^{{}}]*\}})?)\s*from\s*)?({STRING})(?: *;)?"
    r"(?:[ \t]*(?://.*)?$|(?= *import ))",
    re.M,
)
_EXPORT = re.compile(r"^export\s+(?:(?:const|let|var)\s+([\w$]+|\{.*?\})\s*=|(?:default|function)\b|\{|\*)", re.M)
_OPENING = re.compile(r"</?(?:[A-Za-z][\w.-]*(?=[\s/>])|(?=>))|\{")
_ATTRIBUTE = re.compile(r"""\s*(?:([\w:@.-]+)(?:\s*=\s*("[^"]*"|'[^']*'|(?=\{)|[^\s"'<>{]+?(?=\s|/?>)))?|(?=\{))""")
_ROOTED = re.compile(r"""(?<=\shref=["'])/(?!/|[^"']*\.mdx?\b)""")
_END = re.compile(r"\s*(/?)\s*>")
_NAME = re.compile(r"[A-Za-z_$][\w$]*(?:\??\.[\w$]+)*")
_WRAPPED = re.compile(rf"(?:useBaseUrl|require)\(\s*({STRING})\s*\)(?:\.default)?")
_COMPUTED = re.compile(r"<[A-Za-z>]|=>|&&|^(?:new )?[\w$.]+\(|^\s*//|^\s*$")


class Mdx:
    """Reads one file, whose code is masked."""

    def __init__(self, page: Page, file: Path, props: Fields, expand: Expand) -> None:
        self._page, self._file, self._expand = page, file, expand
        self._names: Fields = {"props": props, "frontMatter": page.fields, "siteConfig": page.site.config}
        self._partials: dict[str, Path | None] = {}
        self._is_mdx = ".mdx" in (file.suffix, page.file.suffix) or isinstance(page.site, Docusaurus)

    def read(self, text: str) -> str:
        self._is_mdx = self._is_mdx or bool(re.search(r"^import .* from ['\"][@.]", text, re.M))
        if not self._is_mdx:  # what looks like JavaScript is an example
            return self._content(text)
        text = _IMPORT.sub(self._import, text)
        while export := _EXPORT.search(text):
            end = _statement_end(text, export.end() - export[0].endswith("{"))
            self._names[export[1] or ""] = literal(unmask(text[export.end() : end]).strip().rstrip(";"))
            text = text[: export.start()] + text[end:]
        return self._content(text)

    def _import(self, found: re.Match[str]) -> str:
        source = unmask(found[2])[1:-1].replace("\\_", "_")  # as formatters write it
        for name in re.findall(r"[\w$]+", found[1] or ""):
            self._names[name] = None
            file = (
                self._page.find(source.rpartition("!")[2], self._file) if source.startswith((*"./!", "@site")) else None
            )
            if file and "raw-loader" in source:
                self._names[name] = mask(self._page.include(file))
            elif source.endswith(MARKDOWN):
                self._partials[name] = file
            elif file and file.suffix == ".json":
                data = self._page.site.data(file)
                self._names[name] = dig(data, name) if "{" in found[1] else data
        return ""

    def _content(self, text: str) -> str:
        parts, at = [], 0
        while found := _OPENING.search(text, at):
            read = self._expression(text, found.start()) if found[0] == "{" else self._element(text, found)
            html, end = read or (found[0], found.end())
            if not html and text[found.start() - 1 : found.start()] == text[end : end + 1] in ("*", "_"):
                html = "\u200b"  # emphasis around nothing would show its marks
            parts += [text[at : found.start()], html]
            at = end
        return "".join([*parts, text[at:]])

    def _value(self, code: str) -> Any:
        code = unmask(code).strip()
        if _NAME.fullmatch(code) and code not in ("true", "false"):
            first, *others = code.replace("?", "").split(".")
            return dig(self._names.get(first), *others)
        if code.startswith("`"):
            code = re.sub(r"\$\{([\w$.]+)\}", lambda name: words(self._value(name[1])), code)
        value = literal(wrapped[1] if (wrapped := _WRAPPED.fullmatch(code)) else code)
        if wrapped and code.startswith("useBaseUrl") and re.match(r"[\w-]+(?![\w:-])", words(value)):
            return f"/{value}"  # from the site's root, with or without the slash
        return value

    def _expression(self, text: str, start: int) -> tuple[str, int] | None:
        """Braces around anything that is not plainly JavaScript are text, as in "Hello {first name}"."""
        if (
            not self._is_mdx
            or text[start - 1 : start] in ("{", "$")
            or text.startswith(("{{", "{%", "{#", "{:"), start)
        ):
            return None
        if not (end := closing(text, start)):
            return None
        code = text[start + 1 : end - 1]
        name = _NAME.match(code.strip())
        is_declared = bool(name and name[0].partition(".")[0].rstrip("?") in self._names)
        if is_declared or re.fullmatch(STRING, unmask(code).strip(), re.S):
            value = self._value(code)
            said = value if isinstance(value, str) else words(value)
            if re.search(r"<(?:pre|code)\b[^<>]*>\s*$", text[max(start - 200, 0) : start]):
                said = escape(said)
            return mask(said) if not is_declared else said, end
        return ("", end) if code and _COMPUTED.search(code) else None

    def _attributes(self, text: str, at: int) -> tuple[Fields, int, bool] | None:
        """And where the tag ends, and whether it closes itself."""
        given: Fields = {}
        while not (end := _END.match(text, at)):
            if not (found := _ATTRIBUTE.match(text, at)):
                return None
            value, at = found[2], found.end()
            if not value and text.startswith("{", at):
                if not (after := closing(text, at)):
                    return None
                code, at = text[at + 1 : after - 1].strip(), after
                value = self._value(code)
                if value is None and code.startswith("<"):
                    value = self._content(code)
                elif value is None and found[1] in ("icon", "path"):
                    value = code
            else:
                value = True if value is None else value.strip("\"'")
            given[(found[1] or "").lower()] = value
        return given, end.end(), bool(end[1])

    def _element(self, text: str, found: re.Match[str]) -> tuple[str, int] | None:
        name = found[0].lstrip("</")
        if not (tag := self._attributes(text, found.end())):
            return None
        given, end, is_empty = tag
        is_html = name in HTML_TAGS or (name.isupper() and name.lower() in HTML_TAGS and name not in self._names)
        if not (is_html or self._is_mdx or name[:1].isupper() or name in self._names):
            return None  # in plain Markdown, this is pasted XML
        if found[0].startswith("</"):
            return None if is_html else ("", end)
        if name == "head" and (after := _enclosed(text, name, end)[1]):
            return "", after
        if is_html:
            written = text[found.start() : end]
            return _html(name, given, is_empty) if is_empty or "{" in written else self._from_host(written), end
        inside, after = ("", end) if is_empty else _enclosed(text, name, end)
        if not (after or name in self._names or any(value is not True for value in given.values())):
            return None  # "<your name>" is a placeholder to keep, not a tag to drop
        if name in self._partials:
            file = self._partials[name]
            given["children"] = self._content(inside)
            html = self._expand(self._page.include(file), file, given).strip() if file else ""
            return placed(
                f"\n{html}\n" if "\n" in html or html.startswith("#") else html, text, found.start()
            ), after or end
        around = shown(name, given, encloses=bool(inside.strip())) if name else Shown()
        inside = "" if around.hides else self._content(_with_labels(inside, given))
        before, behind = (placed(html, text, found.start()) for html in (around.before, around.after))
        return before + (mask(inside) if "```" in before else inside) + behind, after or end

    def _from_host(self, tag: str) -> str:
        """Docusaurus puts its `baseUrl` before the path of a Markdown link, but not of an HTML one."""
        site = self._page.site
        if not (isinstance(site, Docusaurus) and site.config_file and site.url):
            return tag
        return _ROOTED.sub(lambda _: urljoin(site.url, "/"), tag)


def _with_labels(tabs: str, given: Fields) -> str:
    """Older tabs have their labels on the element around them."""
    for tab in given["values"] if isinstance(given.get("values"), list) else []:
        value, label = words(dig(tab, "value")), escape(words(dig(tab, "label")))
        tabs = re.sub(rf"""(?=value=["']{re.escape(value)}["'])""", f'label="{label}" '.replace("\\", ""), tabs)
    return tabs


def _html(name: str, given: Fields, is_empty: bool) -> str:
    if isinstance(style := given.get("style"), dict):
        given["style"] = ";".join(f"{key}:{words(value)}" for key, value in style.items())
    said = (
        f' {key.replace("classname", "class")}="{escape(words(value))}"'
        for key, value in given.items()
        if key and value
    )
    return f"<{name}{''.join(said)}>" + f"</{name}>" * (is_empty and name not in ("br", "img", "hr", "input"))


def _enclosed(text: str, name: str, start: int) -> tuple[str, int]:
    """What stands before the closing tag, and the place after it. That is 0 if there is none."""
    depth = 1
    if f"</{name}" in text:
        for tag in re.compile(rf"<(/?){re.escape(name)}(?:\s(?:[^<>]|=>)*?)?(/?)>").finditer(text, start):
            depth += -1 if tag[1] else not tag[2]
            if not depth:
                return text[start : tag.start()], tag.end()
    return "", 0


def _statement_end(text: str, at: int) -> int:
    """The first line break outside brackets, after which the statement does not go on."""
    stop = re.compile(r"[([{]|(?<![=>])\n(?![ \t]+\S)")
    while (found := stop.search(text, at)) and found[0] != "\n":
        at = closing(text, found.start()) or found.end()
    return found.start() if found else len(text)
