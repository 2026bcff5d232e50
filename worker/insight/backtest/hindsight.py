"""What the team's answers had taught by a given moment, so that no question is judged with its own answer in view."""

from bisect import bisect_left, insort
from operator import itemgetter

from cases.storage.lessons import Gist, Lesson
from judgement.learned.experience import Experience

_TIME = itemgetter(0)


class ExperienceThen(Experience):
    """In memory only. Stored lessons are left out, since they may be made of the very answers that are judged."""

    def __init__(self) -> None:
        super().__init__(None)
        self._timeline: list[tuple[float, Lesson]] = []
        self._known = 0

    def add_at(self, answered_at: float, lesson: Lesson) -> None:
        """It counts once `go_to` names a later moment."""
        self.go_to(float("-inf"))
        insort(self._timeline, (answered_at, lesson), key=_TIME)

    def go_to(self, moment: float) -> int:
        """Forwards or back. Returns how many answers are known then."""
        known = bisect_left(self._timeline, moment, key=_TIME)
        later: dict[str, Gist | None] = {lesson.id: None for _, lesson in self._timeline[known : self._known]}
        self._take(later)
        for _, lesson in self._timeline[self._known : known]:
            self.add(lesson)
        self._known = known
        return known
