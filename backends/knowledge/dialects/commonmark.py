"""Renders Markdown by markdown-it, which is told to read on inside HTML, as MDX and MkDocs do."""

import html
import re
from collections.abc import Callable
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.tasklists import tasklists_plugin

from backends.knowledge.dialects.mdx import HTML_TAGS

_BLOCK_TAG = (
    r"</?(?:div|p|details|summary|table|t[rdh]|thead|tbody|[uod]l|li|d[dt]|h[1-6]|section|article|"
    r"figure|figcaption|blockquote|center|aside|iframe|video|head|header|footer|nav|main|hr|form|svg)\b"
)
_OPENS_WITH_TAG = re.compile(_BLOCK_TAG, re.I)
_LONE_TAG = re.compile(r"</?(?:del|s|span|a)\b[^<>]*>\s*$", re.I)
_ENDS_WITH_TAG = re.compile(rf"{_BLOCK_TAG}[^<>]*>\s*$", re.I)
_VERBATIM = re.compile(r"<(?:pre|script|style|textarea|[!?])", re.I)
# Emphasis and pictures that their author got wrong, as with a space before the closing stars.
_FAILED = re.compile(
    r"!\[[^][]*\]\([^()]*\)|(?<![\w/*])\*\*(?!/)([^*]*[^\W\d][^*]*)\*\*|\[([^][]+)\]\([^():]*\.mdx?(?:#[^()]*)?\)"
)
_NEW_BLOCK = re.compile(rf"{_BLOCK_TAG}|[-*+#] |\d+[.)] |##|```|\|", re.I)
_TAG = re.compile(r"</?([A-Za-z][\w-]*)(?:\s[^<>]*)?/?>")
# Named in a sentence and never closed, these would swallow the rest of the page.
_NAMED = re.compile(r"<(head|script|style|title|nav|footer|noscript|template|iframe|select|textarea|video|audio)>")
# A drive or a folder, with single backslashes. Whoever doubles them knows Markdown, and is left to its rules.
_IN_A_PATH = re.compile(r"(?:(?<!\w)[A-Za-z]:|%\w+%|(?<!\\)\\[^\W_][^\\\s]*(?: [^\\\s]+){0,3}|\\<[^<>\\]+>)$")
_SHARE = re.compile(r"(?<![\w:%\\])\\\\[\w.-]+\\\w")


def render(text: str, anchor: Callable[[str], str] | None, indented_code: bool) -> str:
    markdown = _markdown(indented_code)
    tokens = markdown.parse(text, notes := {})  # type: ignore[var-annotated]
    for opening, inline in pairwise(tokens):
        for part in inline.children or []:
            part.content = _FAILED.sub(r"\1\2", part.content) if part.type == "text" else part.content
        if anchor and opening.type == "heading_open" and '<a id="' not in inline.content:
            said = (part.content for part in inline.children or [] if part.type in ("text", "code_inline"))
            opening.attrSet("id", anchor("".join(said)))
    page = markdown.renderer.render(tokens, markdown.options, notes)
    page = _NAMED.sub(lambda tag: tag[0] if f"</{tag[1]}" in page else html.escape(tag[0]), page)
    # "<your name>" is a placeholder to keep, not a tag to drop.
    return _TAG.sub(lambda tag: tag[0] if tag[1].lower() in HTML_TAGS else html.escape(tag[0]), page)


@cache
def _markdown(indented_code: bool) -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    markdown.use(deflist_plugin).use(footnote_plugin, inline=False).use(tasklists_plugin)
    markdown.inline.ruler.before("escape", "windows_path", _windows_path)
    markdown.block.ruler.at("html_block", _tags, {"alt": ["paragraph", "reference", "blockquote"]})
    return markdown if indented_code else markdown.disable("code")


def _tags(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A line that begins with a block's tag gets no paragraph around it, and the lines below it are Markdown."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    if _VERBATIM.match(line(start)):
        return html_block(state, start, end, silent)
    is_wrapper = not silent and _LONE_TAG.match(line(start))  # which does not end a paragraph
    if state.is_code_block(start) or not (is_wrapper or _OPENS_WITH_TAG.match(line(start))):
        return False
    if not silent:
        lines = [line(start)]
        while (below := start + len(lines)) < end and line(below):
            is_open = re.search(r"<\w[^<>]*$", " ".join(lines[-20:]))
            if not is_open and (_ENDS_WITH_TAG.search(lines[-1]) or _NEW_BLOCK.match(line(below))):
                break
            lines.append(line(below))
        token = state.push("inline", "", 0)
        token.content, token.children, token.map = " ".join([*lines, ""]), [], [start, below]
        state.line = below
    return True


def _windows_path(state: StateInline, silent: bool) -> bool:
    """Keeps a path's backslashes, which Markdown drops before any punctuation."""
    text, at = state.src, state.pos
    if text[at] != "\\":
        return False
    if _SHARE.match(text, at):
        length = 2
    elif text[at + 1 : at + 2] not in ("\\", "_") and _IN_A_PATH.search(text, max(at - 80, 0), at):
        length = 1
    else:
        return False
    if not silent:
        state.pending += "\\" * length
    state.pos += length
    return True
