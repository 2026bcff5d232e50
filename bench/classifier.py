"""Scores the classifier: python bench/classifier.py INTENT.jsonl [QUESTIONS.jsonl]

The first file has subject, body, intent and source. The second has routine questions, under `question`.
"""

import json
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from judgement.intent import Classifier, Example, features
from judgement.intent.classifier import judge_with
from judgement.intent.model_cache import shipped_model
from judgement.intent.shipped import shipped_examples
from judgement.intent.training import train

SCORED = ("question", "bug", "billing", "feature")
NEW_PROCESS = "from judgement.intent import Classifier; Classifier(None).judge('', 'How do I log in?')"


def read(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def macro_f1(pairs):
    def f1(intent):
        right = sum(truth == judged.intent == intent for truth, judged in pairs)
        return 2 * right / max(sum((truth == intent) + (judged.intent == intent) for truth, judged in pairs), 1)

    return np.mean([f1(intent) for intent in SCORED])


def calibration_error(confidences, right):
    """Over ten bins of equal width."""
    gaps = np.array(confidences) - np.array(right)
    return np.abs(np.bincount(np.minimum(np.array(confidences) * 10, 9).astype(int), gaps)).sum() / len(gaps)


def held(judgements):
    unsure = np.array([not j.sure for j in judgements])
    by_label = np.array([j.intent in ("billing", "complex") or j.urgency in ("high", "critical") for j in judgements])
    return f"unsure {unsure.mean():.1%}, held by label {by_label.mean():.1%}, either {(unsure | by_label).mean():.1%}"


def report(name, rows, judgements):
    pairs = [(row["intent"], judged) for row, judged in zip(rows, judgements, strict=True)]
    right = np.array([truth == judged.intent for truth, judged in pairs])
    error = calibration_error([j.confidence for j in judgements], right)
    sure, sources = np.array([j.sure for j in judgements]), np.array([row["source"] for row in rows])
    print(f"{name}: macro-F1 {macro_f1(pairs):.3f}, ECE {error:.3f}")
    print(f"  right when sure {right[sure].mean():.1%}, when unsure {right[~sure].mean():.1%}")
    print("  rows other than billing:", held([judged for truth, judged in pairs if truth != "billing"]))
    print("  accuracy:", ", ".join(f"{s} {right[sources == s].mean():.2f}" for s in sorted(set(sources))))


def left_out(examples, groups, known):
    judgements = {}
    for group in set(groups):
        model = train([e for e, its in zip(examples, groups, strict=True) if its != group], known)
        judgements |= {i: judge_with(model, e.subject, e.body) for i, e in enumerate(examples) if groups[i] == group}
    return [judgements[i] for i in range(len(examples))]


def shipped_urgency(known):
    """Five-fold on the shipped examples, since no public rows have an urgency."""
    examples, judged = list(shipped_examples().values()), []
    for fold in range(5):
        unseen = examples[fold::5]
        # Learned rows replace shipped ones, so these stay in the training set without their urgency.
        model = train([Example(e.subject, e.body, e.intent) for e in unseen], known)
        judged += [(e.urgency, judge_with(model, e.subject, e.body)) for e in unseen]
    right = [truth == j.urgency for truth, j in judged]
    error = calibration_error([j.urgency_confidence for _, j in judged], right)
    found = [j.urgency in ("high", "critical") for truth, j in judged if truth in ("high", "critical")]
    print(f"urgency: accuracy {np.mean(right):.2f}, ECE {error:.3f}, high or critical found {sum(found)}/{len(found)}")


def main(intent_file, question_file=None):
    rows = read(intent_file)
    examples = [Example(row["subject"], row["body"], row["intent"]) for row in rows]
    classifier, known = Classifier(None), shipped_model().known_meanings()
    started = time.perf_counter()
    subprocess.run([sys.executable, "-c", NEW_PROCESS], check=True)
    print(f"a new process, to its first judgement: {time.perf_counter() - started:.2f} s")

    judgements, times = [], []
    for example in examples:
        started = time.perf_counter()
        judgements.append(classifier.judge(example.subject, example.body))
        times.append(1000 * (time.perf_counter() - started))
        known[example.key] = features.meaning(features.gist(example.subject, example.body))
    print(f"a judgement: median {np.median(times):.0f} ms, 95th percentile {np.percentile(times, 95):.0f} ms")

    folds = [number % 5 for number in range(len(rows))]
    random.Random(0).shuffle(folds)
    report("as shipped", rows, judgements)
    report("five-fold", rows, left_out(examples, folds, known))
    report("leave one source out", rows, left_out(examples, [row["source"] for row in rows], known))
    shipped_urgency(known)
    if question_file:
        questions = [row["question"] for row in read(question_file)]
        for name, model in (("as shipped", shipped_model()), ("after learn", train(examples, known))):
            judged = [judge_with(model, "", question) for question in questions]
            print(f"routine questions {name}: {held(judged)}; question {sum(j.intent == 'question' for j in judged)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
