"""Earned sending: the bound in seeded simulations, and a replay of real mail with the linked article as the reviewer.

    python bench/earned.py [--runs N] [--data DATA --searches FILE] [--plot docs/earned.svg]

DATA holds real-mail/. The replay's searches take minutes, so they are kept in FILE and made only if it is missing.
"""

import argparse
from pathlib import Path
from statistics import mean, median

import numpy as np
from earned_history import searches
from earned_simulation import Offer, first_proof, one_goes_bad, sent_unseen

from backends.knowledge.confidence import SURE
from judgement.learned.bound import Goal

DECISIONS, MAILS, WINDOW = 1000, 4000, 300
TARGETS = (0.95, 0.8, 0.7, 0.6)


def prove_the_bound(runs):
    print(f"Ever proven within {DECISIONS} decisions, of {runs} runs")
    for share in (0.9, 0.94, 0.95, 0.98, 0.99):
        counts = [proof[0] for seed in range(runs) if (proof := first_proof(seed, lambda _, s=share: s, DECISIONS))]
        print(f"  {share:.0%} good: {len(counts) / runs:.1%}, after a median of {median(counts or [0]):.0f}")
    proofs = [first_proof(seed, lambda c: 0.99 if c >= 0.85 else 0.85, DECISIONS) for seed in range(runs)]
    chosen = [proof[1] for proof in proofs if proof]
    print("  99% good from 0.85, 85% below:", {t: f"{chosen.count(t) / runs:.1%}" for t in sorted(set(chosen))})


def let_one_go_bad(runs):
    leaked, others, wrong = [], [], []
    for seed in range(runs):
        offers = list(one_goes_bad(seed, MAILS))
        late = list(zip(offers, sent_unseen(offers, seed), strict=True))[MAILS // 2 :]
        leaked.append(sum(unseen for offer, unseen in late if offer.topic == "a"))
        others.append(mean(unseen for offer, unseen in late if offer.topic != "a"))
        wrong.append(mean([not offer.good for offer, unseen in late if unseen] or [0]))
    print(f"One of ten topics goes bad halfway through {MAILS} mails, {runs} runs. In the second half:")
    print(f"  its replies sent unseen: median {median(leaked):.0f}, 95th percentile {np.percentile(leaked, 95):.0f}")
    print(f"  the others' sent unseen: {mean(others):.1%}")
    print(f"  wrong among unseen: {mean(wrong):.1%}; over 5% in {mean(share > 0.05 for share in wrong):.1%} of runs")


def replayed(offers, target, seed=0):
    unseen = np.array(list(sent_unseen(offers, seed, Goal(target=target))))
    return unseen, unseen & ~np.array([offer.good for offer in offers])


def replay(rows):
    offers = [Offer(row["article"] * (row["confidence"] >= SURE), row["confidence"], row["right"]) for row in rows]
    for least in (SURE, 0.85, 0.95):
        good = [offer.good for offer in offers if offer.confidence >= least]
        print(f"From a confidence of {least}: {sum(good)} of {len(good)} right, in {len(offers)} mails")
    for target in TARGETS:
        unseen, wrong = replayed(offers, target)
        first = f", the first after {unseen.argmax()} mails" if unseen.any() else ""
        others = [replayed(offers, target, seed) for seed in range(20)]
        print(f"Target {target:.0%}: {unseen.sum()} unseen, {wrong.sum()} wrong{first}", end="; ")
        print(f"mean of 20 lots: {mean(int(u.sum()) for u, _ in others)}, {mean(int(w.sum()) for _, w in others)}")
    return offers


def plot(offers, path):
    from matplotlib import pyplot, ticker

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "earned", "font.size": 9})
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(8, 2.9), layout="constrained")
    for target in TARGETS:
        unseen, wrong = replayed(offers, target)
        decisions, sent, lately = np.cumsum(~unseen), np.cumsum(unseen), np.convolve(unseen, np.ones(WINDOW))
        shown = np.linspace(0, len(offers) - 1, 70).astype(int)
        (line,) = left.plot(decisions[shown], lately[shown] / WINDOW, label=f"target {target:.0%}")
        if len(shown := shown[sent[shown] >= 10]):
            right.plot(decisions[shown], np.cumsum(wrong)[shown] / sent[shown], color=line.get_color())
            right.axhline(1 - target, color=line.get_color(), linestyle=":")
    left.set_title(f"Answered unseen, of the last {WINDOW} mails")
    right.set_title("Wrong, of those so far (dotted: allowed)")
    right.set(xlim=left.get_xlim(), ylim=(0, None))
    figure.legend(frameon=False, loc="outside lower center", ncols=len(TARGETS))
    for axes in (left, right):
        axes.set_xlabel("Mails decided by a person")
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1, decimals=0))
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=1000, help="of each simulation of the bound; 0 for none")
    parser.add_argument("--data", type=Path)
    parser.add_argument("--searches", type=Path)
    parser.add_argument("--plot", type=Path)
    arguments = parser.parse_args()
    if bool(arguments.data) != bool(arguments.searches) or (arguments.plot and not arguments.data):
        parser.error("the replay and its plot need both --data and --searches")
    if arguments.runs:
        prove_the_bound(arguments.runs)
        let_one_go_bad(max(arguments.runs // 10, 1))
    if arguments.data:
        offers = replay(searches(arguments.data, arguments.searches))
        if arguments.plot:
            plot(offers, arguments.plot)


if __name__ == "__main__":
    main()
