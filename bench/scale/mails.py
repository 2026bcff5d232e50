"""A seeded stream of model-written mail. No two are alike, so caches help no more than they would on real mail."""

import json
import random

from tests.support.basics import ROOT, make_mail

NAMES = ("Ada", "Bruno", "Chen", "Dara", "Emil", "Farah", "Goran", "Hana", "Ivo", "June")
MIX = {"question": 50, "bug": 15, "feature": 10, "billing": 15, "automated": 10}


def _rows(path):
    return [json.loads(line) for line in (ROOT / path).read_text().splitlines()]


def stream(count, seed=0):
    """Pairs of a kind and a mail."""
    chance = random.Random(seed)
    texts = {kind: [] for kind in MIX}
    for row in _rows("judgement/intent/examples.jsonl"):
        if row["intent"] in ("bug", "feature", "billing"):
            texts[row["intent"]].append((row["subject"], row["body"]))
    texts["question"] = [("", row["question"]) for row in _rows("bench/data/sample-questions.jsonl") if row["articles"]]
    texts["automated"] = [("Out of office", "I am away until Monday.")]
    for number in range(count):
        (kind,), name = chance.choices(list(MIX), list(MIX.values())), chance.choice(NAMES)
        subject, body = chance.choice(texts[kind])
        if kind == "question":
            body = f"Hello,\n\n{body[:-1]} in studio {number}{body[-1]}\n\nThanks,\n{name}"
        else:
            subject = f"{subject} (studio {number})".strip()
        marked = "auto-replied" if kind == "automated" else None
        yield kind, make_mail((subject, body), f"{name} <c{number}@x.example>", Auto_Submitted=marked)
