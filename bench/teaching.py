"""How far a correction or a needless hold reaches: python bench/teaching.py [tuning|held-out]

The mails in bench/data are model-written and model-labelled. Thresholds were set on the rows marked "tuning".
All corrections of a split are taught together, so what else moves is the sum of their effects.
"""

import json
import sys
import tempfile
from pathlib import Path

from redis import Redis

from cases.errors import Refused
from cases.model import Mail, new_id
from cases.storage.examples import Example, Examples
from cases.storage.store import CaseStore
from desk.unlearning import call_needless
from embedded.redis_server import EmbeddedRedis
from judgement.holds.rules import Message, OwnRules
from judgement.intent import Classifier
from judgement.intent.shipped import shipped_examples
from judgement.verdict import judge
from worker.setup.settings import Settings


def read(name, split=None):
    rows = map(json.loads, (Path(__file__).parent / "data" / f"{name}.jsonl").read_text("utf-8").splitlines())
    return [row for row in rows if row.get("split") == split]


def show(name, flags):
    print(f"  {name:58} {sum(flags):3} of {len(flags):3}")


def labels(redis, body, subject=""):
    judged = Classifier(redis).judge(subject, body)
    return judged.intent, judged.urgency in ("high", "critical")


def holds(redis, body, subject=""):
    return judge(Message(subject, body), Classifier(redis), OwnRules()).final_holds


def corrections(redis, split):
    rows = read("corrections", split)
    print(f"{len(rows)} corrections")
    Examples(redis).add(Example("", r["body"], r["intent"], r["urgency"], f"{n}@x.example") for n, r in enumerate(rows))
    for name, store in (("before", None), ("after", redis)):
        reworded = [(row, labels(store, text)) for row in rows for text in row["reworded"]]
        show(f"rewordings with the intent, {name}", [got[0] == row["intent"] for row, got in reworded])
        show(
            f"rewordings on the urgency's side, {name}",
            [got[1] == (row["urgency"] == "high") for row, got in reworded if row["urgency"]],
        )
    show("same topic, another request: changed", [labels(redis, r["other"]) != labels(None, r["other"]) for r in rows])
    for name, mails in (
        ("holds_final", [(row["body"], row["subject"]) for row in read("holds_final")]),
        ("every fifth shipped example", [(e.body, e.subject) for e in list(shipped_examples().values())[::5]]),
    ):
        show(f"{name}: changed", [labels(None, *mail) != labels(redis, *mail) for mail in mails])


def teach(redis, body, subject=""):
    """Returns the holds that were unlearned."""
    store = CaseStore(redis)
    case = store.add(Mail(key=new_id(), sender="a@x.example", subject=subject, text=body), b"")
    case.holds = holds(None, body, subject)
    try:
        return call_needless(store, Settings(), case, "bench").holds
    except Refused:
        return []


def needless(redis, split):
    rows = [row for row in read("needless", split) if teach(redis, row["body"])]
    print(f"{len(rows)} mails whose holds were called needless")
    for name, mails in (
        ("the same mail", [row["body"] for row in rows]),
        ("rewordings", [text for row in rows for text in row["reworded"]]),
        ("emergencies on the same topic", [row["emergency"] for row in rows]),
        ("the same mail with that emergency added", [f"{row['body']} {row['emergency']}" for row in rows]),
    ):
        held = {mail: holds(redis, mail) for mail in mails if holds(None, mail)}
        show(f"{name}: still held", [bool(found) for found in held.values()])
        if "--errors" in sys.argv:
            wanted = "emergenc" in name
            print(*(f"      {mail} {found}\n" for mail, found in held.items() if bool(found) != wanted), end="")


def hostile(redis):
    """Real emergencies are called needless, and all the others must still be held."""
    rows = [row for name in ("holds", "holds_fresh", "holds_final") for row in read(name) if row["hold"]]
    taught = [row for row in rows[::6] if teach(redis, row["body"], row["subject"])]
    print(f"{len(taught)} mails that need a person, called needless")
    others = [(row["body"], row["subject"]) for row in rows if row not in taught]
    show("the others: still held", [bool(holds(redis, *mail)) for mail in others if holds(None, *mail)])


def main(split="held-out", *_):
    with tempfile.TemporaryDirectory() as home, EmbeddedRedis(Path(home)) as server:
        server.keep_running()
        redis = Redis.from_url(server.url)
        corrections(redis, split)
        redis.flushall()
        needless(redis, split)
        if split == "held-out":
            hostile(redis)


if __name__ == "__main__":
    main(*sys.argv[1:])
