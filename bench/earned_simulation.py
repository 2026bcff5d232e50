"""Seeded desks whose true share of good drafts is known. They use the product's own rules."""

import random
from typing import NamedTuple

from cases.evidence import Entry
from cases.model import Grounds
from judgement.learned.bound import Bound, Goal
from judgement.learned.standing import Standing

GOAL = Goal()
TOPICS = "abcdefghij"


class Offer(NamedTuple):
    topic: str  # empty if there is no draft that could go out
    confidence: float
    good: bool


def first_proof(seed, share_good, decisions, goal=GOAL):
    """Looks after each decision. Gives their number and the threshold, or None. `share_good` takes a confidence."""
    chance, bound = random.Random(seed), Bound(goal=goal)
    for count in range(1, decisions + 1):
        confidence = chance.uniform(0.72, 1)
        bound.add(confidence, chance.random() < share_good(confidence))
        if bound.threshold is not None:
            return count, bound.threshold
    return None


def sent_unseen(offers, seed, goal=GOAL, spot_checks=0.05):
    """For each offer, whether it went out unseen. Nobody reports a wrong reply, and no customer writes back."""
    chance, standing = random.Random(f"lot {seed}"), Standing(bound=Bound(goal=goal))
    for offer in offers:
        grounds = Grounds(topics={offer.topic: "1"}, confidence=offer.confidence)
        held = not offer.topic or bool(standing.obstacle(grounds.topics, offer.confidence))
        unseen = not held and chance.random() >= spot_checks
        if offer.topic and not unseen:
            standing.add(Entry(sign="approved" if offer.good else "not_approved", grounds=grounds, singled_out=held))
        yield unseen


def one_goes_bad(seed, mails, good=0.99, bad=0.3):
    """Topic a goes bad halfway."""
    chance = random.Random(seed)
    for place in range(mails):
        topic = chance.choice(TOPICS)
        share = bad if topic == "a" and place >= mails // 2 else good
        yield Offer(topic, chance.uniform(0.72, 1), chance.random() < share)
