"""The examples that come with the product. A language model wrote and labelled all of them."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from cases.storage.examples import Example


def _rows(name: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text("utf-8").splitlines()]


@cache
def shipped_examples() -> dict[str, Example]:
    examples = (Example(**row) for row in _rows("examples.jsonl"))
    return {example.key: example for example in examples}


def unclear_mails() -> list[tuple[str, str]]:
    """Subjects and bodies that ask support for nothing: gibberish, tests, small talk, advertising."""
    return [(row["subject"], row["body"]) for row in _rows("unclear.jsonl")]
