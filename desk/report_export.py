"""The report as rows, for JSON and for spreadsheets."""

import csv
import io
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worker.insight.report import Section

_COLUMNS = ("section", "group", "label", "count", "total", "share", "note")
# Also after a separator: a spreadsheet that splits at semicolons ignores our quotation marks.
_FORMULA = re.compile(r"""(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])""")


def as_rows(sections: list["Section"]) -> list[dict[str, Any]]:
    return [
        {"section": section.name, **vars(figure), "share": round(figure.share, 4), "note": figure.note or section.note}
        for section in sections
        for figure in section.figures
    ]


def as_csv(sections: list["Section"]) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in as_rows(sections):
        writer.writerow(
            {name: _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for name, cell in row.items()}
        )
    return text.getvalue().encode("utf-8-sig")
