"""One pass over past mail in date order: search for each question, and only then learn from its answer."""

import json
import tempfile
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

from backends.knowledge import KnowledgeBase
from backends.knowledge.passages import Passage
from judgement.learned.experience import Experience
from judgement.learned.teaching import Exchange, lesson_from
from judgement.said import what_was_said


def searches(data, saved):
    """For each row whose answer links an article: what came first, how surely, and whether the answer links it."""
    if not saved.exists():
        saved.write_text(json.dumps(list(_searched(data / "real-mail"))))
    return json.loads(saved.read_text())


def _searched(folder):
    rows = map(json.loads, (folder / "history.jsonl").read_text().rstrip("\n").split("\n"))
    with tempfile.TemporaryDirectory() as home:
        docs = KnowledgeBase(folder / "kb", Path(home), experience := Experience(None))
        # Picking the section is most of a search's time, and has no bearing on the article.
        with docs.unchanging(), patch("backends.knowledge.base.best_sections", return_value=[Passage("", "")]):
            for row in sorted((row for row in rows if row["articles"]), key=lambda row: row["date"]):
                said = what_was_said(row["subject"], row["body"])
                found = docs.search(f"{said.subject}\n{said.text}")
                first = found.sources[0].article if found.sources else ""
                yield {
                    "id": row["id"],
                    "article": first,
                    "confidence": found.confidence,
                    "right": first in row["articles"],
                }
                exchange = Exchange(row["subject"], row["body"], row["answer"], datetime.fromisoformat(row["date"]))
                if lesson := lesson_from(exchange, docs, fits=row["articles"], offered=[first] * found.answerable):
                    experience.add(lesson)
