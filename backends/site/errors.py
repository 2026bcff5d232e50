"""Why a site was not copied."""

from cases.errors import TriageError


class SiteProblem(TriageError):
    def __init__(self, text: str, wait: float = 0) -> None:
        """`wait`: the seconds for which the site wants to be left alone."""
        super().__init__(text)
        self.wait = wait


class NoAnswer(SiteProblem):
    """To one request. The next may fare better."""


class Shrunk(SiteProblem):
    """The site answers, but with much less than the copy holds."""
