"""What the report and the page need to put a draft beside a colleague's answer."""

from functools import cache

from redis import Redis

from backends.knowledge import KnowledgeBase
from basics.text import one_line
from desk import terminal
from worker.insight.comparison import Comparison, OpenDocs
from worker.setup.settings import Settings

_PRINTED = 20


def docs_on_demand(settings: Settings, redis: Redis) -> OpenDocs:
    @cache
    def docs() -> KnowledgeBase:
        from worker.setup.services import open_docs  # slow to load

        return open_docs(settings, redis)

    return docs


def print_comparisons(pairs: list[Comparison]) -> None:
    for pair in pairs[:_PRINTED]:
        terminal.say(f"\nCase {pair.case_id}, {one_line(pair.subject)[:80]}: {pair.verdict}", "bold")
        terminal.print_table(["Our draft", "What the colleague sent"], [[pair.draft, pair.instead]])
    if more := pairs[_PRINTED:]:
        terminal.say(f"\nThe page, --csv and --json have {len(more):,} more.")
