"""Errors, named for what should happen next. Adapters translate vendors' failures into these."""

import math
from typing import Self

from cases.holds import Hold


class TriageError(Exception):
    """An expected failure whose text tells a person the cause and the remedy."""

    without_commands = ""

    def on_a_page(self, words: str) -> Self:
        """The same for someone who has no terminal: on the page, or through the API."""
        self.without_commands = words
        return self

    @property
    def plain(self) -> str:
        return self.without_commands or str(self)


class SettingsError(TriageError):
    """A setting or an argument is wrong."""


class Refused(TriageError):
    """The request does not apply to the case as it stands."""


class NeedsPerson(TriageError):
    """Trying again will not help: park the case with this reason."""

    def __init__(self, hold: Hold, detail: str) -> None:
        super().__init__(detail)
        self.hold = hold


class Transient(NeedsPerson):
    """A service failed in a way that may pass. It needs a person only once the retries are spent."""

    worth_a_try_in = math.inf  # seconds, where that is known


class TimedOut(Transient):
    """The service stayed silent. That has cost a full timeout, so the next try waits for the durable back-off."""


class Postponed(Exception):
    """Nothing is wrong, but the step must wait."""

    def __init__(self, until: float) -> None:
        super().__init__(until)
        self.until = until


class Superseded(Exception):
    """The case changed under a running step, so the step's result no longer applies."""


class LeaseLost(Exception):
    """This worker stalled past its lease, and the case may now be another's."""


def caused_by(error: BaseException | None, kind: type[BaseException]) -> bool:
    """Libraries wrap a timeout or a bad certificate in errors of their own."""
    while error and not isinstance(error, kind):
        error = error.__cause__ or error.__context__
    return error is not None
