"""Judges a mail's intent and urgency in milliseconds, with no language model."""

from cases.storage.examples import Example
from judgement.intent.classifier import Classifier, Judgement

__all__ = ["Classifier", "Example", "Judgement"]
