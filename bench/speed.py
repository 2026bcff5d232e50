"""Our graph against the plain approach, on the same model and the same mails, in one run.

The plain approach makes one structured call to classify, then one to draft from the top three passages.

python bench/speed.py DATA_FOLDER
"""

import argparse
import random
import time

from langchain_ollama import ChatOllama
from pydantic import BaseModel
from real_model import add_arguments, as_mail, read_jsonl, real_services

from backends.language_model import CONTEXT_TOKENS
from cases.model import Intent, Urgency
from worker.dry_run import dry_run


class Classification(BaseModel):
    intent: Intent
    urgency: Urgency
    topic: str
    summary: str


def plain(services, subject, body):
    def chat(max_tokens):
        settings = services.settings
        return ChatOllama(
            base_url=settings.ollama_url.get_secret_value(),
            model=settings.ollama_model,
            num_ctx=CONTEXT_TOKENS,
            num_predict=max_tokens,
            temperature=0,
            keep_alive="30m",
            reasoning=False,
        )

    mail = f"Subject: {subject}\n\n{body}"
    question = (
        "Classify this customer email. Give its intent (question, bug, billing, feature or complex), "
        f"its urgency (low, medium, high or critical), its topic and a summary.\n\n{mail}"
    )
    chat(150).with_structured_output(Classification, include_raw=True).invoke(question)
    passages = "\n\n".join(source.text for source in services.docs.search(f"{subject}\n{body}").sources[:3])
    chat(300).invoke(f"Draft a reply to this customer email from the documentation.\n\n{mail}\n\n{passages}")


def choose_mails(data):
    """Six answerable Wix questions, and two each of bugs, wishes and billing, drawn with a fixed seed."""
    chance = random.Random(0)
    questions = [row for row in read_jsonl(data / "retrieval.jsonl") if row["id"].startswith("wix") and row["articles"]]
    mails = [("question", "", row["question"]) for row in chance.sample(questions, 6)]
    for intent in ("bug", "feature", "billing"):
        rows = [row for row in read_jsonl(data / "intent.jsonl") if row["intent"] == intent and len(row["body"]) < 600]
        mails += [(intent, row["subject"], row["body"]) for row in chance.sample(rows, 2)]
    return mails


def timed(function, *arguments):
    started = time.monotonic()
    return function(*arguments), time.monotonic() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    arguments = parser.parse_args()
    mails = choose_mails(arguments.data)
    # One untimed mail loads the models. Each side then runs in one stretch, as a daemon would.
    warm_up = ("", "How do I make a copy of my site?")
    with real_services(arguments) as services:
        dry_run(services, as_mail(*warm_up))
        ours = [timed(dry_run, services, as_mail(subject, body)) for _, subject, body in mails]
        theirs = []
        for (kind, subject, body), (case, seconds) in zip(mails, ours, strict=True):
            theirs.append(timed(plain, services, subject, body)[1])
            outcome = f"{case.status} {','.join(case.holds)}"
            print(f"{kind:9} plain {theirs[-1]:5.1f} s   ours {seconds:5.1f} s   {outcome}", flush=True)

    groups = {
        "All mails": range(len(mails)),
        "Answerable questions": [n for n, mail in enumerate(mails) if mail[0] == "question"],
        "Those of them that our model drafted": [
            n for n, m in enumerate(mails) if m[0] == "question" and ours[n][0].sources
        ],
    }
    for name, members in groups.items():
        slow, fast = sum(theirs[n] for n in members), sum(ours[n][1] for n in members)
        print(f"{name} ({len(members)}): plain {slow:.0f} s, ours {fast:.0f} s, {slow / fast:.1f}x")


if __name__ == "__main__":
    main()
