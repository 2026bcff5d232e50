"""Cuts an article at its headings, and long sections between sentences."""

import math
import re
import textwrap
from collections.abc import Collection
from dataclasses import dataclass
from itertools import groupby, pairwise

from backends.knowledge.blocks import ITEM, Block, indent_of
from basics.sentences import sentence_starts

MAX_CHARACTERS = 800
_ROWS_CHARACTERS = 200
_HEADING_CHARACTERS = 200
_DEEPEST = 80  # of indentation in code
_GLUED_LABEL = re.compile(r"(?<!\S)[A-Za-z][a-z]+:(?=[A-Z][a-z]*[ ,:])")  # "Note:You can", in an export
_LINK = re.compile(r"[(\[]?https?://\S+")


@dataclass(frozen=True)
class Passage:
    heading: str
    text: str
    anchor: str = ""  # of the nearest heading above it that has one

    def searched(self, title: str) -> str:
        """What the encoders read: a passage often names its subject only in the headings above it."""
        return _LINK.sub("", "\n".join(part for part in (title, self.heading, self.text) if part))


def cut(blocks: list[Block]) -> list[Passage]:
    passages: list[Passage] = []
    trail: list[Block] = []
    section: list[Block] = []
    for block in [*blocks, Block("", 1)]:
        if not block.level:
            section.append(block)
            continue
        heading = _joined([above.text for above in trail])
        anchor = next((above.anchor for above in reversed(trail) if above.anchor), "")
        passages += [Passage(heading, text, anchor) for text in _texts(section)]
        trail = [*(above for above in trail if above.level < block.level), *[block] * bool(block.text)]
        section = []
    return passages or [Passage("", text) for text in _pack("\n".join(block.text for block in blocks))]


def _joined(headings: list[str]) -> str:
    """Where they are too long, the outer ones go whole."""
    while len(joined := " > ".join(headings)) > _HEADING_CHARACTERS and len(headings) > 1:
        headings = headings[1:]
    return joined[-_HEADING_CHARACTERS:]


def _texts(section: list[Block]) -> list[str]:
    """A long table is cut into a few rows at a time, since one row among many is not found."""
    texts: list[str] = []
    prose: list[str] = []
    rows = {block.text for block in section if block.is_row}
    for is_table, blocks in groupby(section, lambda block: block.is_row):
        lines = [block.text for block in blocks]
        if is_table and sum(map(len, lines)) > MAX_CHARACTERS:
            texts += [*_pack("\n".join(prose), rows), *_pack("\n".join(lines), rows, _ROWS_CHARACTERS)]
            prose = []
        else:
            prose += lines
    return texts + _pack("\n".join(prose), rows)


def pieces(text: str, rows: Collection[str] = ()) -> list[str]:
    """Sentences and steps. Each begins with any space or line break that joins it to the one before."""
    found = []
    for line in _GLUED_LABEL.sub(r"\g<0> ", text).splitlines():
        # A step or a row stays whole, and an article begins no sentence in lower case.
        is_whole = line in rows or (ITEM.match(line) and len(line) < MAX_CHARACTERS / 2)
        starts = [] if is_whole else sentence_starts(line)[1:]
        starts = [at for at in starts if not line.startswith(tuple("」』）”"), at)]
        cuts = [0, *(at for at in starts if not line[at : at + 2].lstrip()[:1].islower()), len(line)]
        joint = "\n" + indent_of(line)[:_DEEPEST]
        for start, end in pairwise(cuts):
            for part in filter(None, _fitted(line[start:end].strip())):
                found.append(joint + part)
                joint = " "
            if joint == " " and not (line[end - 1].isascii() or line[end : end + 1].isspace()):
                joint = ""  # Chinese and Japanese have no space after a sentence
    return found


def _fitted(sentence: str) -> list[str]:
    fits = len(sentence) < MAX_CHARACTERS
    return [sentence] if fits else textwrap.wrap(sentence, MAX_CHARACTERS - 1, break_on_hyphens=False)


def _pack(text: str, rows: Collection[str] = (), usual: int = MAX_CHARACTERS - 50) -> list[str]:
    """Passages of about even length, so that none is a stub."""
    if not text:
        return []
    target = len(text) / math.ceil(len(text) / usual)
    texts = [""]
    for sentence in pieces(text, rows):
        if texts[-1] and (len(texts[-1]) + len(sentence) > MAX_CHARACTERS or len(texts[-1]) >= target):
            texts.append("")
        texts[-1] += sentence
    return [text.lstrip("\n") if text.startswith("\n") else text.lstrip() for text in texts]
