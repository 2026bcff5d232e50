"""Writes out a table so that each row can be read, found and quoted without the others."""

from collections.abc import Callable

from lxml.etree import _Element

_WIDEST_SPAN = 50


def rows_of(table: _Element, words: Callable[[_Element], str]) -> list[str]:
    """Such as "Plan: Solo | Price: 9". None for a table that names no columns, or that lays out a page."""
    if any(own is not table for own in table.iter("table", "h1", "h2", "h3")):
        return []
    rows = [row for row in table.iter("tr") if row.get("hidden") is None and "line-through" not in row.get("style", "")]
    heads = next((place for place, row in enumerate(rows) if not _is_head(row, place)), len(rows))
    if not 0 < heads < len(rows):
        return []
    grid = _grid(rows, words)
    names = [
        " ".join(dict.fromkeys(filter(None, (row.get(column) for row in grid[:heads]))))
        for column in range(max(map(len, grid)))
    ]
    lines = [words(caption) for caption in table.iter("caption")]
    for row, cells in zip(rows[heads:], grid[heads:], strict=True):
        said = (
            f"{name.rstrip(':')}: {cells[at]}" if name else cells[at] for at, name in enumerate(names) if cells.get(at)
        )
        # A row whose name is struck out is gone, and one cell across all columns is a heading.
        if len(row) == 1 < len(names):
            lines.append(cells.get(0, ""))
        elif cells.get(0) or not len(row) or next(row[0].iter("del", "s", "strike"), None) is None:
            lines.append(" | ".join(said))
    return lines


def _is_head(row: _Element, place: int) -> bool:
    cells = list(row.iterchildren("td", "th"))
    filled = [cell for cell in cells if len(cell) or (cell.text or "").strip()]
    if (parent := row.getparent()) is not None and parent.tag == "thead":
        return True
    if place:
        return len(cells) > 1 and all(cell.tag == "th" for cell in cells)
    return len(cells) > 1 and bool(filled) and all(cell.tag == "th" or _is_bold(cell) for cell in filled)


def _is_bold(cell: _Element) -> bool:
    bold = next(cell.iter("b", "strong"), None)
    return bold is not None and "".join(map(str, bold.itertext())).strip() == "".join(map(str, cell.itertext())).strip()


def _grid(rows: list[_Element], words: Callable[[_Element], str]) -> list[dict[int, str]]:
    """A cell that spans rows or columns is repeated in each."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for place, row in enumerate(rows):
        column = 0
        for cell in row.iterchildren("td", "th"):
            while column in grid[place]:
                column += 1
            across, down = (_span(cell.get(name, "")) for name in ("colspan", "rowspan"))
            for covered in grid[place : place + down]:
                covered |= dict.fromkeys(range(column, column + across), words(cell))
    return grid


def _span(given: str) -> int:
    return min(max(int(given), 1), _WIDEST_SPAN) if given.isdecimal() else 1
