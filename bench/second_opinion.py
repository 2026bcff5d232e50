"""Does it help to ask the language model about mail that the classifier is unsure of?

python bench/second_opinion.py DATA_FOLDER
"""

import argparse
import random
import time

from real_model import add_arguments, read_jsonl, real_services

from judgement import verdict as judging
from judgement.holds.rules import Message
from worker.insight.scores import Share


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_arguments(parser)
    parser.add_argument("--count", type=int, default=20)
    arguments = parser.parse_args()
    rows = read_jsonl(arguments.data / "intent.jsonl")
    random.Random(0).shuffle(rows)
    outcomes, seconds = [], 0.0
    with real_services(arguments) as services:
        for row in rows:
            message = Message(row["subject"], row["body"])
            verdict = judging.judge(message, services.classifier, services.policy.own_rules)
            if not verdict.sure and not verdict.holds and len(outcomes) < arguments.count:
                started = time.monotonic()
                opinion = judging.second_opinion(message, services.classifier, services.model)
                seconds += time.monotonic() - started
                outcomes.append((row["intent"], verdict.intent, opinion))
            if len(outcomes) == arguments.count:
                break
    print("The classifier's guess is right:", Share.of([label == guess for label, guess, _ in outcomes]))
    print("The model is right:", Share.of([label == opinion for label, _, opinion in outcomes]))
    print(
        "Right where they agree:", Share.of([label == guess for label, guess, opinion in outcomes if guess == opinion])
    )
    print(f"{seconds / len(outcomes):.1f} s a mail")


if __name__ == "__main__":
    main()
