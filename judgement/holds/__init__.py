"""Finds what a person must see in a mail, by words and by meaning. No language model takes part."""

from judgement.holds.finding import find_sensitive

__all__ = ["find_sensitive"]
