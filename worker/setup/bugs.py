"""Opens the ledger of bugs over the configured tracker."""

from functools import partial

from redis import Redis

from backends.bugs.built_in import BuiltInTracker
from backends.bugs.incidents import IncidentRule
from backends.bugs.ledger import Ledger
from backends.bugs.tracker import Tracker
from mail.transport.server import tls_context
from worker.setup.settings import Settings


def open_bugs(settings: Settings, redis: Redis) -> Ledger:
    rule = IncidentRule(settings.incident_reporters, settings.incident_minutes * 60)
    return Ledger(redis, _open_tracker(settings, redis), rule)


def _open_tracker(settings: Settings, redis: Redis) -> Tracker:
    if not settings.github_repo:
        return BuiltInTracker(redis)
    from backends.bugs.github import GitHubTracker  # httpx is slow to import
    from backends.bugs.github_api import GitHubApi, Pace

    token, tls = settings.github_token.get_secret_value(), partial(tls_context, settings.ca_file)
    return GitHubTracker(GitHubApi(redis, settings.github_url, token, tls, Pace()), settings.github_repo)
