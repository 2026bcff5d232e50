"""What `doctor` and `status` say of the help site's copy."""

from contextlib import suppress

from redis import Redis, RedisError

from backends.site.errors import SiteProblem
from cases.storage import keys
from cases.storage.health import keep_pulse, note_pulse, read_pulse
from worker.setup.settings import Settings
from worker.setup.site import open_mirror

_COUNTS_FOR = 60


def examine_site(settings: Settings) -> str:
    if not (mirror := open_mirror(settings)):
        return "none is copied, since TRIAGE_DOCS is set" if settings.docs else "TRIAGE_DOCS_URL is not set"
    settings.check_ca_file()
    mirror.try_site()
    if problem := mirror.problem():
        over = "" if mirror.state().has_shrunk else " It answers now, and `triage pull` tries again."
        raise SiteProblem(problem + over)
    return mirror.summary() if mirror.exists else f"{mirror.url} has articles; `triage pull` or `triage run` copies it"


class SitePulse:
    """Several machines may report on one site. One whose copy is well must not hide another's trouble."""

    def __init__(self, redis: Redis, mailbox: str) -> None:
        self._redis, self._part, self._said = redis, keys.of_mailbox("site", mailbox), ""

    def note(self, problem: str) -> None:
        with suppress(RedisError):
            last = read_pulse(self._redis, self._part)
            if problem:
                note_pulse(self._redis, self._part, _COUNTS_FOR, problem)
            elif last.overdue or last.problem in ("", self._said):
                keep_pulse(self._redis, self._part, _COUNTS_FOR)
            self._said = problem
