"""What the customer said, without the trimmings, and whether it asks anything."""

from judgement.said.trimming import Said, what_was_said

__all__ = ["Said", "what_was_said"]
