"""A reply's text as HTML. Only lists and links get a form: all else stays the characters that were approved."""

import re
from html import escape

from basics.language_names import is_right_to_left

_ITEM = re.compile(r"( *)(?:[-*•]|([0-9]{1,3})[.)]) +(?=\S)")
_ADDRESS = re.compile(
    r"(?<![a-z0-9_/])(?:https?://|mailto:|(?<![@.\\-])www\.(?=[\w-]+\.\w))\w[^\s<>\"`“”«»。，、（）「」『』！？：；،؟।]*",
    re.IGNORECASE,
)
_CLOSING = {")": "(", "]": "[", "}": "{"}
_SPACES = re.compile(r"^ +| {2,}")
_RIGHT_TO_LEFT = re.compile("[\u0590-\u08ff]")
_UNSPACED_WORD = re.compile("(?<=[A-Za-z0-9])[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def as_html(text: str, language: str = "en") -> str:
    page = _Page(right_to_left := is_right_to_left(language))
    marks = f' lang="{escape(language)}" dir="{"rtl" if right_to_left else "ltr"}"' if language != "en" else ""
    for line in text.expandtabs(4).split("\n"):
        page.add(line.rstrip())
    page.close_all()
    return f"<!doctype html>\n<html{marks}><body>\n{''.join(page.pieces)}</body></html>\n"


class _Page:
    def __init__(self, right_to_left: bool) -> None:
        self._right_to_left = right_to_left
        self.pieces: list[str] = []
        self._lists: list[tuple[int, str]] = []  # the open ones: their indent and tag. Each has an open item.
        self._in_paragraph = False

    def add(self, line: str) -> None:
        # "auto" goes by the first letter, which may be that of a product's name. A quotation in English needs it.
        direction = "rtl" if self._right_to_left and _RIGHT_TO_LEFT.search(line) else "auto"
        if item := _ITEM.match(line):
            self._open_item(len(item[1]), item[2], direction)
            self.pieces.append(_inline(line[item.end() :]))
        elif not line:
            self._close_paragraph()  # a list may go on
        elif self._lists and len(line) - len(line.lstrip(" ")) > self._lists[-1][0]:
            self.pieces.append(f"<br>\n{_inline(line.lstrip(' '))}")
        else:
            self._close_lists(-1)
            self.pieces.append(("<br>\n" if self._in_paragraph else f'<p dir="{direction}">') + _inline(line))
            self._in_paragraph = True

    def close_all(self) -> None:
        self._close_paragraph()
        self._close_lists(-1)

    def _open_item(self, indent: int, number: str | None, direction: str) -> None:
        tag = "ol" if number else "ul"
        self._close_paragraph()
        self._close_lists(indent)
        if self._lists[-1:] == [(indent, tag)]:
            self.pieces.append("</li>\n")
        else:
            self._close_lists(indent - 1)
            self._lists.append((indent, tag))
            self.pieces.append(f'<{tag} dir="{direction}"' + (f' start="{int(number)}">\n' if number else ">\n"))
        # The numbers are the writer's: the text may refer to them.
        self.pieces.append(f'<li value="{int(number)}">' if number else "<li>")

    def _close_paragraph(self) -> None:
        if self._in_paragraph:
            self.pieces.append("</p>\n")
        self._in_paragraph = False

    def _close_lists(self, deeper_than: int) -> None:
        while self._lists and self._lists[-1][0] > deeper_than:
            self.pieces.append(f"</li>\n</{self._lists.pop()[1]}>\n")


def _inline(line: str) -> str:
    """A link always shows its own address, so none can pass for another."""
    pieces, place = [], 0
    direction = ' dir="ltr"' if _RIGHT_TO_LEFT.search(line) else ""  # or its last slash would show at its start
    for found in _ADDRESS.finditer(line):
        # Where words have no spaces the sentence runs straight on, but a path may also be in that script.
        stands_apart = not (line[: found.start()][-1:] + line[found.end() :][:1]).strip()
        address = _without_punctuation(found[0] if stands_apart else _UNSPACED_WORD.split(found[0])[0])
        target = f"https://{address}" if address.lower().startswith("www.") else address
        pieces += [escape(line[place : found.start()]), f'<a href="{escape(target)}"{direction}>{escape(address)}</a>']
        place = found.start() + len(address)
    return _SPACES.sub(lambda run: "&nbsp;" * len(run[0]), "".join([*pieces, escape(line[place:])]))


def _without_punctuation(address: str) -> str:
    """A closing bracket belongs to it only if it also holds the opening one."""
    spare = {closing: address.count(closing) - address.count(opening) for closing, opening in _CLOSING.items()}
    end = len(address)
    while (last := address[end - 1]) in ".,;:!?'’*" or spare.get(last, 0) > 0:
        spare[last] = spare.get(last, 0) - 1
        end -= 1
    return address[:end]
