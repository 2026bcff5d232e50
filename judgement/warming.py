"""Has the small models load, and train if they are not cached yet, so that no mail waits for that."""

from judgement.holds import find_sensitive
from judgement.intent import Classifier
from judgement.said import what_was_said, why_no_request

_SAMPLE = "Thanks, that worked.\n\nKind regards,\nAnn Lee\n\nThis email is confidential and intended for its recipient."


def warm_up(classifier: Classifier) -> None:
    classifier.judge("", _SAMPLE)
    find_sensitive("", _SAMPLE)
    why_no_request(what_was_said("Re: Export", _SAMPLE))
