"""Scores for labelled rows, with the counts that they come from."""

from collections import Counter
from dataclasses import dataclass


@dataclass(frozen=True)
class Share:
    hits: int
    total: int

    @classmethod
    def of(cls, outcomes: list[bool]) -> "Share":
        return cls(sum(outcomes), len(outcomes))

    @property
    def value(self) -> float:
        return self.hits / self.total if self.total else 0.0

    def __str__(self) -> str:
        return f"{self.value:.2f} ({self.hits} of {self.total})" if self.total else "-"


class Confusion:
    def __init__(self, pairs: list[tuple[str, str]]) -> None:
        """Each pair is (the label, what we gave)."""
        self._pairs, self.counts = pairs, Counter(pairs)
        self.labels = sorted({label for label, _ in pairs})
        self.given = sorted({*self.labels, *(given for _, given in pairs)})

    @property
    def accuracy(self) -> Share:
        return Share.of([label == given for label, given in self._pairs])

    def recall(self, name: str) -> Share:
        return Share.of([given == name for label, given in self._pairs if label == name])

    def precision(self, name: str) -> Share:
        return Share.of([label == name for label, given in self._pairs if given == name])

    def f1(self, name: str) -> float:
        return 2 * self.counts[name, name] / (self.recall(name).total + self.precision(name).total)

    @property
    def macro_f1(self) -> float:
        """Over the labels that the rows have."""
        return sum(map(self.f1, self.labels)) / len(self.labels)
