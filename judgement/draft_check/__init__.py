"""Faults that keep a model's draft from going out by itself."""

from judgement.draft_check.check import FAULTS, LIMITS, check_draft
from judgement.draft_check.risks import is_risky

__all__ = ["FAULTS", "LIMITS", "check_draft", "is_risky"]
