"""The report as rows, for JSON and for spreadsheets."""

import csv
import io
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worker.insight.comparison import Comparison
    from worker.insight.report import Section

_COLUMNS = ("section", "group", "label", "count", "total", "share", "note")
_COMPARED = ("draft", "instead")
# Also after a separator: a spreadsheet that splits at semicolons ignores our quotation marks.
_FORMULA = re.compile(r"""(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])""")


def as_rows(sections: list["Section"]) -> list[dict[str, Any]]:
    return [
        {"section": section.name, **vars(figure), "share": round(figure.share, 4), "note": figure.note or section.note}
        for section in sections
        for figure in section.figures
    ] + [_compared(pair) for section in sections for pair in section.comparisons]


def _compared(pair: "Comparison") -> dict[str, Any]:
    """With the fields of every other row. It counts if both rest on the same article."""
    same = int(pair.likeness == "same_article")
    cells = ("shadow_drafts", pair.case_id, pair.subject, same, 1, float(same), pair.verdict, pair.draft, pair.instead)
    return dict(zip(_COLUMNS + _COMPARED, cells, strict=True))


def as_csv(sections: list["Section"]) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    columns = _COLUMNS + _COMPARED if any(section.comparisons for section in sections) else _COLUMNS
    writer = csv.DictWriter(text, columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in as_rows(sections):
        writer.writerow(
            {name: _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for name, cell in row.items()}
        )
    return text.getvalue().encode("utf-8-sig")
