"""Proves that the share of drafts approved, at or above a confidence, is over the team's target.

The test is a bet against "the share is at most the target", at odds that are fair if it is exactly the target. While
that claim is true, a stake grows to 1 / risk with a chance of at most stake * risk, however long we play and however
often we look (Ville's inequality). The stakes of all thresholds add up to 1, so the risk also covers the choice among
them, as in Learn-then-Test (arXiv 2110.01052).
"""

import math

from pydantic import BaseModel

# Each bet is on a share of errors, as a part of the share that the target allows.
_BETS = (0.0, 0.2, 0.4, 0.7)
# Most goes on a flawless start at the lowest threshold, which is the only way to pass near the least possible count.
_ON_A_FLAWLESS_START = 0.9
_STAKES = {0.0: 0.04, 0.85: 0.03, 0.95: 0.03}  # by threshold; 0 takes in every draft that no hold stops
# Half of these is put down bit by bit, so that a bad first month can be lived down. Half of that is down by this count.
_LATE_STAKES_MIDWAY = 300
# A proof is dropped once the latest verdicts are this much likelier with several times the allowed errors (CUSUM).
_ALARM, _TIMES_THE_ERRORS = math.log(100), 3


class Goal(BaseModel, frozen=True):
    target: float = 0.95
    confidence: float = 0.9


class Trial(BaseModel):
    """Of one threshold, since its last proof was dropped."""

    threshold: float
    judged: int = 0
    approved: int = 0
    wealth: list[float] = []  # of each bet
    proven: bool = False
    alarm: float = 0

    def add(self, approved: bool, goal: Goal) -> None:
        allowed = 1 - goal.target
        if self.proven:
            feared = min(_TIMES_THE_ERRORS * allowed, (1 + allowed) / 2)
            self.alarm = max(0, self.alarm + math.log(_payout(approved, feared, allowed)))
        else:
            self.wealth = [
                wealth * _payout(approved, bet * allowed, allowed)
                for bet, wealth in zip(_BETS, self._staked(), strict=True)
            ]
            self.proven = sum(self.wealth) * (1 - goal.confidence) >= 1
        self.judged, self.approved = self.judged + 1, self.approved + approved

    def approvals_needed(self, goal: Goal) -> int:
        """In a row, from now."""
        trial = self.model_copy()
        while not trial.proven:
            trial.add(True, goal)
        return trial.judged - self.judged

    def _staked(self) -> list[float]:
        half, since = _STAKES[self.threshold] / len(_BETS) / 2, _LATE_STAKES_MIDWAY + self.judged
        first = [half + _ON_A_FLAWLESS_START * (not bet and not self.threshold) for bet in _BETS]
        late = half * _LATE_STAKES_MIDWAY / (since * (since + 1))  # over all time, these add up to `half`
        return [wealth + late for wealth in self.wealth or first]


class Bound(BaseModel):
    goal: Goal
    trials: list[Trial] = [Trial(threshold=threshold) for threshold in _STAKES]

    @property
    def threshold(self) -> float | None:
        """The lowest that is proven."""
        return next((trial.threshold for trial in self.trials if trial.proven), None)

    def add(self, confidence: float, approved: bool, *, may_alarm: bool = True) -> None:
        for place, trial in enumerate(self.trials):
            if confidence >= trial.threshold and (may_alarm or not trial.proven):
                trial.add(approved, self.goal)
                if trial.alarm >= _ALARM:
                    self.trials[place] = Trial(threshold=trial.threshold)


def _payout(approved: bool, errors: float, allowed: float) -> float:
    """How much likelier this verdict is with that share of errors than with the allowed one."""
    return (1 - errors) / (1 - allowed) if approved else errors / allowed
