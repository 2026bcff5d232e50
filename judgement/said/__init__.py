"""What the customer said, without the trimmings, and whether it asks anything."""

from judgement.said.no_request import why_no_request
from judgement.said.thanks import is_plain_thanks
from judgement.said.trimming import Said, what_was_said

__all__ = ["Said", "is_plain_thanks", "what_was_said", "why_no_request"]
