"""The report as rows, for JSON and for spreadsheets."""

import csv
import io
import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from worker.insight.comparison import Comparison
    from worker.insight.report import Figure, Section

_COLUMNS = ("section", "group", "label", "count", "total", "share", "note")
_COMPARED = ("draft", "instead")
# Also after a separator: a spreadsheet that splits at semicolons ignores our quotation marks.
_FORMULA = re.compile(r"""(^|[;,])(?=[\s"]*[=+\-@＝＋－＠])""")


def as_rows(sections: list["Section"], *, with_cases: bool = False) -> list[dict[str, Any]]:
    rows = [(_counted(section, figure), figure.cases) for section in sections for figure in section.figures]
    rows += [(_compared(pair), (pair.case_id,)) for section in sections for pair in section.comparisons]
    return [row | {"cases": list(cases)} if with_cases else row for row, cases in rows]


def _counted(section: "Section", figure: "Figure") -> dict[str, Any]:
    share, note = round(figure.share, 4), figure.note or section.note
    cells = (section.name, figure.group, figure.label, figure.count, figure.total, share, note)
    return dict(zip(_COLUMNS, cells, strict=True))


def _compared(pair: "Comparison") -> dict[str, Any]:
    """With the fields of every other row. It counts if both rest on the same article."""
    same = int(pair.likeness == "same_article")
    cells = ("shadow_drafts", pair.case_id, pair.subject, same, 1, float(same), pair.verdict, pair.draft, pair.instead)
    return dict(zip(_COLUMNS + _COMPARED, cells, strict=True))


def as_csv(sections: list["Section"], *, with_cases: bool = False) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    text = io.StringIO()
    columns = _COLUMNS + _COMPARED if any(section.comparisons for section in sections) else _COLUMNS
    writer = csv.DictWriter(text, (*columns, "cases") if with_cases else columns, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in as_rows(sections, with_cases=with_cases):
        if with_cases:
            row["cases"] = " ".join(row["cases"])
        writer.writerow(
            {name: _FORMULA.sub(r"\1'", cell) if isinstance(cell, str) else cell for name, cell in row.items()}
        )
    return text.getvalue().encode("utf-8-sig")
