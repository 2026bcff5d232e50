"""The name of every Redis key, and what kind it is. Backups, restores and `forget` go by the kind."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from fnmatch import fnmatchcase

from redis import Redis

from cases.model import FIRST_MAILBOX

PREFIX = "triage:"


class Kind(Enum):
    OF_CASE = auto()  # is backed up and removed with its case
    DERIVED = auto()  # follows from the cases, so a backup leaves it out
    CURSOR = auto()  # is backed up before the cases
    KEPT = auto()  # is backed up as it is
    SWITCH = auto()  # is backed up, yet a store that has nothing else is empty
    PASSING = auto()  # running processes leave it behind: not backed up, and a store that has nothing else is empty


_KINDS: dict[str, Kind] = {}  # by pattern; the first that fits counts
CASE_NOTES: list[str] = []  # the patterns of hashes that have a field for a case, named by its id


def _key(name: str, kind: Kind, *, by_case: bool = False) -> str:
    pattern = PREFIX + name.replace("{}", "*")
    _KINDS[pattern] = kind
    if by_case:
        CASE_NOTES.append(pattern)
    return PREFIX + name


def _family(name: str, kind: Kind, *, by_case: bool = False) -> Callable[..., str]:
    """Call the result with what stands for each {}."""
    return _key(name, kind, by_case=by_case).format


def of_mailbox(name: str, mailbox: str) -> str:
    """A mailbox's own key, field, pulse or limit. The first one's keep the names that they had when it was alone."""
    return name if mailbox == FIRST_MAILBOX else f"{name}@{mailbox}"


def kind_of(key: str) -> Kind:
    """A key that we do not know is kept."""
    return next((kind for pattern, kind in _KINDS.items() if fnmatchcase(key.partition("@")[0], pattern)), Kind.KEPT)


def stored(redis: Redis, *kinds: Kind) -> Iterator[str]:
    return (key for key in map(bytes.decode, redis.scan_iter(PREFIX + "*", count=2000)) if kind_of(key) in kinds)


# Cases
case = _family("case:{}", Kind.OF_CASE)
raw_mail = _family("mail:{}", Kind.OF_CASE)
upload = _family("upload:{}", Kind.OF_CASE)
steps = _family("steps:{}", Kind.OF_CASE)
thread = _family("thread:{}", Kind.DERIVED)  # the plain saver's checkpoints
status = _family("status:{}", Kind.DERIVED)
IDS = _key("ids", Kind.DERIVED)
NEEDS_PERSON = _key("needs-person", Kind.DERIVED)
STAMPS = _key("needs-person:stamps", Kind.DERIVED)
DUE = _key("due", Kind.DERIVED)
DUE_FIRST = _key("due:first", Kind.DERIVED)  # those of DUE that look urgent
DUE_OUTSIDE = _key("due:outside", Kind.DERIVED)  # those of DUE whose next step is an outside worker's
line = _family("line:{}", Kind.PASSING)  # cases that found an outside service busy
ARRIVALS = _key("arrivals", Kind.DERIVED)  # every case, by when its first mail came
SNOOZED = _key("snoozed", Kind.DERIVED)
MODEL_QUEUE = _key("model-queue", Kind.DERIVED)
UNFILED_REPLIES = _key("unfiled", Kind.DERIVED)
LINKS = _key("links", Kind.DERIVED)
CLOSED = _key("closed", Kind.DERIVED)  # by last activity
FINISHED_RUNS = _key("finished-runs", Kind.DERIVED)  # thread ids: this run, and every earlier one, will never go on
lease = _family("lease:{}", Kind.PASSING)
UNFINISHED_ATTEMPTS = _key("unfinished-attempts", Kind.PASSING, by_case=True)

# Searching and filtering: see cases.storage.indexing
search_bucket = _family("search:bucket:{}", Kind.DERIVED)
search_bitmap = _family("search:bitmap:{}", Kind.DERIVED)
SEARCH_NUMBERS = _key("search:numbers", Kind.DERIVED)  # by id
SEARCH_IDS = _key("search:ids", Kind.DERIVED)  # by number
SEARCH_COUNTER = _key("search:counter", Kind.DERIVED)
SEARCH_FACETS = _key("search:facets", Kind.DERIVED)  # each case's terms
SEARCH_WORDS = _key("search:words", Kind.DERIVED)
SEARCH_BACKLOG = _key("search:backlog", Kind.DERIVED)  # cases from before the index

# The mailbox and sending
CURSORS = _key("cursors", Kind.CURSOR)
OLD_MAIL = _key("old-mail", Kind.CURSOR)
SEEN_MAIL = _key("seen-mail", Kind.KEPT)  # the keys of mail that is not stored, and must not be taken in again
ACCOUNTS = _key("accounts", Kind.CURSOR)  # by mailbox: the address and server that its cursors belong to
mail_server = _family("mail-server:{}", Kind.PASSING)  # what all workers must know of one, such as a back-off
SENT_FOLDER_LOCK = _key("sent-folder", Kind.PASSING)
RECEIPTS_SINCE = _key("receipts-since", Kind.PASSING)  # by mailbox: only later mail gets one
PAUSED = _key("paused", Kind.SWITCH)
RESUMED = _key("resumed", Kind.SWITCH)
_key("limit:login:{}", Kind.PASSING)
limit = _family("limit:{}", Kind.KEPT)

# The store itself
FORMAT = _key("format", Kind.PASSING)
STEPS_DONE = _key("format:steps-done", Kind.PASSING)  # of cases.storage.migrations
SAVER = _key("saver", Kind.PASSING)
RESTORING = _key("restoring", Kind.PASSING)
RESTORED_AT = _key("restored-at", Kind.KEPT)
WRITABLE = _key("writable", Kind.PASSING)
NEVER_SET = _key("no-such-key", Kind.PASSING)

# The daemon
DAEMON_MODE = _key("mode", Kind.PASSING)
HEALTH = _key("health", Kind.PASSING)
queued = _family("queued:{}", Kind.PASSING)  # this periodic task is in its queue already
probed = _family("probed:{}", Kind.PASSING)
alerts = _family("alerts:{}", Kind.PASSING)

# Reviewers
REVIEWERS = _key("reviewers", Kind.KEPT)
session = _family("session:{}", Kind.PASSING)
viewers = _family("viewers:{}", Kind.PASSING)  # who has this case open
PAGE_ADDRESS = _key("page-address", Kind.PASSING)
shown = _family("shown:{}", Kind.PASSING, by_case=True)

# Other systems
API_TOKENS = _key("api-tokens", Kind.KEPT)
WEBHOOK_RECEIVERS = _key("webhooks:receivers", Kind.SWITCH)
webhook_events = _family("webhooks:events:{}", Kind.KEPT)  # those that a receiver is owed
webhook_dropped = _family("webhooks:dropped:{}", Kind.KEPT)  # how many it has missed, and not been told of
webhook_dropped_lately = _family("webhooks:dropped-lately:{}", Kind.PASSING)

# Examples
EXAMPLES = _key("examples", Kind.KEPT)
EXAMPLE_DATES = _key("examples:dates", Kind.KEPT)  # of corrections, for retention
EXAMPLES_VERSION = _key("examples:version", Kind.KEPT)
EXAMPLES_MODEL = _key("examples:model", Kind.KEPT)  # what was trained on them, which must not outlive any of them
EXAMPLES_TRAINING = _key("examples:training", Kind.PASSING)
NEEDLESS_HOLDS = _key("needless-holds", Kind.KEPT)
NEEDLESS_HOLDS_VERSION = _key("needless-holds:version", Kind.KEPT)

# Lessons, and what follows from them
LESSONS = _key("lessons", Kind.KEPT)
LESSON_GISTS = _key("lessons:gists", Kind.KEPT)
LESSON_VECTORS = _key("lessons:multilingual", Kind.PASSING)  # made again when they are needed
LESSON_DATES = _key("lessons:dates", Kind.KEPT)
LESSON_CHANGES = _key("lessons:changes", Kind.KEPT)
LESSON_COUNTER = _key("lessons:counter", Kind.KEPT)
LESSONS_STORE = _key("lessons:store", Kind.KEPT)  # tells a worker when it is reading another store's changes
LESSONS_OWED = _key("lessons:owed", Kind.KEPT)  # cases, by their number of events
answers = _family("answers:{}", Kind.KEPT)  # saved answers
autonomy = _family("autonomy:{}", Kind.KEPT)

# Reprocessing
BATCHES = _key("batches", Kind.PASSING)
OPEN_BATCHES = _key("batches:open", Kind.PASSING)
batch = _family("batch:{}:{}", Kind.PASSING)
REPROCESSING_SEEN = _key("reprocessing:seen", Kind.PASSING)
REPROCESSING_MARKS = _key("reprocessing:marks", Kind.PASSING, by_case=True)
REPROCESSING_LAST_RUNS = _key("reprocessing:last-runs", Kind.PASSING)

# Bugs
bug = _family("bug:{}", Kind.KEPT)
bug_reporters = _family("bug:{}:reporters", Kind.KEPT)
bug_arrivals = _family("bug:{}:arrivals", Kind.KEPT)
bug_of_report = _family("bug-of-report:{}", Kind.KEPT)
bugs_matching = _family("bugs:matching:{}", Kind.KEPT)  # the wordings that a new report can match: those of open bugs
BUGS = _key("bugs:all", Kind.KEPT)
BUGS_UNFILED = _key("bugs:unfiled", Kind.KEPT)
BUGS_COUNT_OWED = _key("bugs:count-owed", Kind.KEPT)
BUGS_NOTICES_OWED = _key("bugs:notices-owed", Kind.KEPT)
BUGS_WORDINGS = _key("bugs:wordings", Kind.KEPT)
BUGS_MATCHING_VERSION = _key("bugs:matching-version", Kind.KEPT)
BUGS_OF_TICKET = _key("bugs:of-ticket", Kind.KEPT)
BUGS_READ_UP_TO = _key("bugs:read-up-to", Kind.KEPT)
TICKET_OF_MARKER = _key("ticket-of-marker", Kind.KEPT)
TICKET_COUNT = _key("ticket-count", Kind.KEPT)
GITHUB_QUIET = _key("github:quiet", Kind.PASSING)
GITHUB_WRITING = _key("github:writing", Kind.PASSING)
