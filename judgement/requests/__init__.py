"""Finds the separate requests in one mail, without the language model."""

from judgement.requests.grouping import split_requests

__all__ = ["split_requests"]
