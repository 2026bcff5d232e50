"""Admonitions and tabs that are marked by lines: with colons, with slashes, or as MkDocs indents them."""

import re
from collections.abc import Iterator

from backends.knowledge.dialects.components import NOTICES, Shown, notice, panel, shown

_FENCED = re.compile(
    r"([ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)(?::{3,}|/{3,}(?= |$))[ \t]*\{?([\w.-]*)\}?(?::(?!:))?[ |]*(.*?)\s*"
)
_INDENTED = re.compile(
    r"""([ \t]*(?:(?:[-*+]|\d+[.)]) +)?)(!!!|\?\?\?\+?|===[!+]*) *(?=[A-Za-z"])([\w -]*?) *(?:["'](.*)["'])?\s*"""
)
_ALERT = re.compile(r"^([ \t]*> *)\[!(\w+)\][+-]? *(.*)", re.M)
_OPTION = re.compile(r"\s*(?::[\w-]+:|type:|open:|attrs:)(?: .*)?")


def read_containers(text: str) -> str:
    text = _ALERT.sub(lambda alert: alert[1] + notice(alert[2], alert[3]).before.strip(), text)
    return "\n".join(_fenced(_indented(text.split("\n"))))


def _lines(html: str, indent: str) -> Iterator[str]:
    for line in filter(None, html.split("\n")):
        yield indent + line
        indent = re.sub(r"[^\s>]", " ", indent)
    yield re.sub(r"[^\s>]", " ", indent)


def _fenced(lines: list[str]) -> Iterator[str]:
    opened: list[Shown] = []
    has_options = False
    for line in lines:
        hidden = any(around.hides for around in opened)
        if has_options := has_options and bool(_OPTION.fullmatch(line)):
            continue
        if not (fence := _FENCED.fullmatch(line)) or (fence[3] and not fence[2]):
            if opened and re.search(r"[^:]:::\s*$", line):
                yield from () if hidden else [line.rstrip().rstrip(": ")]
                yield from _lines(opened.pop().after, "")
            elif not hidden:
                yield line
        elif fence[2]:
            if "." in fence[2]:  # a module whose reference is generated
                continue
            title = re.sub(r"^\[(.*)\]$", r"\1", re.sub(r"\{.*\}$", "", fence[3]))
            if NOTICES.fullmatch(fence[2].lower()) and title.endswith(":::"):
                yield from _lines(notice(fence[2]).before + title.rstrip(": "), fence[1])
                continue
            opened.append(shown(fence[2], {"title": title}, encloses=True))
            has_options = True
            yield from () if hidden else _lines(opened[-1].before, fence[1])
        elif opened:
            yield from _lines(opened.pop().after, fence[1])


def _indented(lines: list[str]) -> list[str]:
    read: list[str] = []
    at = 0
    while at < len(lines):
        line, at = lines[at], at + 1
        if not (found := _INDENTED.fullmatch(line)):
            read.append(line)
            continue
        width, start = len(found[1].expandtabs(4)), at
        while at < len(lines) and (not lines[at].strip() or _depth(lines[at]) > width):
            at += 1
        extra = min((_depth(own) for own in lines[start:at] if own.strip()), default=width) - width
        body = _indented([own.expandtabs(4)[extra:] for own in lines[start:at]])
        kind, title = found[3].partition(" ")[0], found[4] or ""
        is_panel = found[2].startswith("=") or (found[2].startswith("?") and title and kind in ("question", "faq"))
        around = panel(title) if is_panel else notice(kind, title)
        if not shown(kind, {}, encloses=True).hides:
            read += ["", *_lines(around.before, found[1]), *body, *_lines(around.after, " " * width)]
    return read


def _depth(line: str) -> int:
    return len(line := line.expandtabs(4)) - len(line.lstrip())
