"""Whether a reviewer has named something that a case can be drafted from."""

from difflib import get_close_matches

from redis import Redis

from cases.errors import NeedsPerson, Refused
from cases.model import SAVED, Case
from cases.storage.answers import SavedAnswers
from worker.setup.settings import Settings


def require_article(name: str, case: Case, settings: Settings, redis: Redis) -> None:
    """A reviewer's machine need not have the articles. The worker looks again, and says so if there is none."""
    suggested = [source.article for source in case.suggestions]
    if name in suggested or case.mailbox not in settings.mailbox_names:
        return
    own = settings.of_mailbox(case.mailbox)
    is_saved = name.startswith(SAVED)
    known = [a.name for a in SavedAnswers(redis, own.sharing_articles).listed()] if is_saved else _articles(own)
    if known is not None and name not in known:
        likely = [] if is_saved else get_close_matches(name[:200], known, 3) or suggested
        hint = f" Did you mean {' or '.join(likely)}?" if likely else ""
        raise Refused(f"This case's mailbox has no {'saved answer' if is_saved else 'article'} {name[:200]!r}.{hint}")


def _articles(settings: Settings) -> list[str] | None:
    from backends.knowledge.folder import scan  # slow to load
    from backends.knowledge.index import names_of

    try:
        return list(names_of(scan(folder).stamps).values()) if (folder := settings.articles_folder) else None
    except NeedsPerson:
        return None
