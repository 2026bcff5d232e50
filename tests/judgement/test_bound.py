"""The bound keeps its promise though it is looked at after each decision, and at several thresholds."""

import math
from statistics import mean

import pytest

from bench.earned_simulation import first_proof, one_goes_bad, sent_unseen
from judgement.learned.bound import Bound, Goal


def after(verdicts, confidence=0.8):
    bound = Bound(goal=Goal())
    for approved in verdicts:
        bound.add(confidence, approved)
    return bound


@pytest.mark.parametrize(("target", "confidence"), [(0.95, 0.9), (0.5, 0.5), (0.8, 0.95), (0.999, 0.999)])
def test_straight_approvals_pass_soon_after_the_least_count_that_any_test_needs(target, confidence):
    least = math.ceil(math.log(1 - confidence) / math.log(target))
    count, threshold = first_proof(0, lambda _: 1, 10_000, Goal(target=target, confidence=confidence))
    assert least <= count <= 1.15 * least + 1 and threshold == 0


def test_the_stakes_of_all_thresholds_never_add_up_to_more_than_one():
    """With a target of nearly 1 an approval wins nothing, so the wealth is what was staked."""
    bound = Bound(goal=Goal(target=1 - 1e-12))
    for _ in range(5000):
        bound.add(1, True)
    assert 0.99 < sum(sum(trial.wealth) for trial in bound.trials) <= 1


def test_a_desk_under_the_target_seldom_passes():
    assert mean(bool(first_proof(seed, lambda _: 0.94, 150)) for seed in range(200)) <= 0.1


def test_a_higher_threshold_is_chosen_where_only_that_is_good_enough():
    assert first_proof(1, lambda confidence: 1 if confidence >= 0.85 else 0.6, 1000)[1] == 0.85


def test_a_proof_survives_a_slip_but_not_a_slump_and_a_bad_start_can_be_lived_down():
    assert after([True] * 47 + [False]).threshold == 0
    assert after([True] * 2000 + [False] * 5).threshold is None
    assert after([False, True] * 100 + [True] * 250).threshold == 0


def test_a_topic_that_goes_bad_halfway_is_withdrawn_and_the_others_go_on():
    for seed in range(3):
        offers = list(one_goes_bad(seed, 3000))
        results = list(zip(offers, sent_unseen(offers, seed, spot_checks=0.1), strict=True))
        assert mean(unseen for offer, unseen in results[1000:1500] if offer.topic == "a") > 0.7
        assert not any(unseen for offer, unseen in results[2500:] if offer.topic == "a")
        assert mean(unseen for offer, unseen in results[2500:] if offer.topic != "a") > 0.7
