"""Our graph against the plain approach, on the same model and the same mails, in one run.

The plain approach makes one structured call to classify, then one to draft from the top three passages.

python -m bench.speed DATA_FOLDER
"""

import argparse
import json
import random
import time
from pathlib import Path

from langchain_ollama import ChatOllama
from pydantic import BaseModel

from backends.language_model import CONTEXT_TOKENS
from bench.real_model import CountingModel, as_mail, read_jsonl, real_services
from cases.holds import Trait, having
from cases.model import Intent, Urgency
from desk.daemon.demo import DEMO_MODEL
from judgement.answering import prompts
from judgement.holds.rules import Message
from worker.dry_run import dry_run
from worker.setup.services import Services

WARM_UP = ("", "How do I make a copy of my settings?")
# The plain approach reads passages. Our first source is a whole section, which would slow it down unfairly.
PASSAGE_CHARACTERS = 800


class Classification(BaseModel):
    intent: Intent
    urgency: Urgency
    topic: str
    summary: str


def plain(services, subject, body):
    """Only on Ollama, for which this approach is written."""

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
    sources = services.docs.search(f"{subject}\n{body}").sources[:3]
    passages = "\n\n".join(source.text[:PASSAGE_CHARACTERS] for source in sources)
    chat(300).invoke(f"Draft a reply to this customer email from the documentation.\n\n{mail}\n\n{passages}")


def choose_mails(shared_folder, count):
    """As many from each help centre, answerable or not as they come, drawn with a fixed seed."""
    thunderbird = [(row["subject"], row["body"]) for row in read_jsonl(shared_folder / "real-mail/questions.jsonl")]
    rows = read_jsonl(shared_folder / "eval/retrieval.jsonl")
    wix = [("", row["question"]) for row in rows if row["id"].startswith("wix")]
    chance = random.Random(0)
    for mails in (thunderbird, wix):
        chance.shuffle(mails)
    return {"real-mail": thunderbird[: count - count // 2], "eval": wix[: count // 2]}


def timed(function, *arguments):
    started = time.monotonic()
    return function(*arguments), time.monotonic() - started


def speed_figures(services, shared_folder, count):
    """For each group of `count` mails: how many it has, the seconds of each side, and their ratio.

    `services` gives the settings and the model. Each help centre is searched in its own articles.
    """
    if services.settings.openai_url:
        raise SystemExit("The plain approach is timed only on Ollama. Leave out --openai-url, or the part `speed`.")
    runs = []
    for name, mails in choose_mails(Path(shared_folder), count).items():
        settings = services.settings.model_copy(update={"docs": Path(shared_folder) / name / "kb"})
        model = CountingModel(services.model)
        own = Services(settings, None, model)
        # Untimed: the index, the encoders and the prompt's constant part, which a running daemon has ready.
        own.docs.refresh()
        dry_run(own, as_mail(*WARM_UP))
        model.ask(
            prompts.opening_prompt(Message(*WARM_UP), "Copies", [""], own.policy.voice),
            prompts.Opening,
            prompts.OPENING_TOKENS,
        )
        ours = []
        for mail in mails:  # each side runs in one stretch, as a daemon would
            calls = model.calls
            case, seconds = timed(dry_run, own, as_mail(*mail))
            if trouble := having(Trait.TROUBLE, case.holds):
                raise RuntimeError(f"A run that broke has no fair time: {trouble}")
            drafted = any(draft.writer in ("article", "model") for draft in case.drafts)
            ours.append({"ours": seconds, "drafted": drafted, "asked_model": model.calls > calls})
        runs += [run | {"plain": timed(plain, own, *mail)[1]} for run, mail in zip(ours, mails, strict=True)]
    groups = {"all": runs} | {name: [run for run in runs if run[name]] for name in ("drafted", "asked_model")}
    return {name: _totals(members) for name, members in groups.items()}


def _totals(runs):
    slow, fast = (sum(run[side] for run in runs) for side in ("plain", "ours"))
    return {"mails": len(runs), "plain_seconds": slow, "our_seconds": fast, "speed_up": slow / fast if runs else None}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="a folder with real-mail/ and eval/")
    parser.add_argument("--model", default=DEMO_MODEL)
    parser.add_argument("--count", type=int, default=12, help="how many mails")
    arguments = parser.parse_args()
    with real_services(
        argparse.Namespace(data=arguments.shared / "eval", model=arguments.model, openai_url=None)
    ) as services:
        print(json.dumps(speed_figures(services, arguments.shared, arguments.count), indent=2))


if __name__ == "__main__":
    main()
