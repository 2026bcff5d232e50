"""Builds the clients that a run needs from the settings."""

from copy import copy

from redis import Redis

from backends.bugs import Bugs
from backends.knowledge import KnowledgeBase
from backends.language_model import Model
from backends.site.knowledge import SiteKnowledge
from cases.records import Records
from cases.storage.answers import SavedAnswers
from graph.context import Context, Gate, Policy, Team
from judgement.holds.rules import OwnRules
from judgement.intent import Classifier
from judgement.learned.autonomy import Autonomy
from judgement.learned.bound import Goal
from judgement.learned.experience import Experience
from mail.transport.outbox import Outbox
from worker.setup.customers import open_customers
from worker.setup.models import open_model as open_model
from worker.setup.settings import Settings
from worker.setup.site import open_mirror


def open_docs(settings: Settings, redis: Redis | None = None) -> KnowledgeBase:
    sharing = settings.sharing_articles
    answers = SavedAnswers(redis, sharing) if redis else None
    index, experience = settings.home / "index", Experience(redis, sharing)
    if mirror := open_mirror(settings):
        return SiteKnowledge(mirror, index, experience, answers)
    return KnowledgeBase(settings.docs, index, experience, answers, settings.docs_url)


def _policy(settings: Settings) -> Policy:
    return Policy(
        own_rules=OwnRules(settings.hold_senders, settings.hold_domains, settings.hold_phrases, settings.holds_off),
        voice=settings.voice,
        passages=settings.draft_passages,
        consult_model=settings.consult_model,
        rephrasings=settings.rephrase_searches,
        customer_fields=settings.customer_fields,
        hold_tiers=settings.hold_tiers,
        model_name=settings.model,
        model_profile=settings.model_profile,
        languages=settings.languages,
    )


def _articles(settings: Settings) -> tuple[object, ...]:
    return settings.docs, settings.docs_url


def _lookup(settings: Settings) -> list[object]:
    return [value for name, value in settings if name.startswith("customer") or name in ("hold_tiers", "ca_file")]


class Services:
    """What lasts from case to case within one process."""

    def __init__(self, settings: Settings, redis: Redis | None, model: Model | None = None) -> None:
        """`redis` holds what has been learned. Without it, only the articles and the shipped examples count."""
        self.settings, self._redis = settings, redis
        self.model = model or open_model(settings)
        self.classifier = Classifier(redis)
        self.docs = open_docs(settings, redis)
        self.customers = open_customers(settings)
        self.policy = _policy(settings)
        self._by_mailbox = {settings.mailbox_name: self}

    def of_mailbox(self, name: str) -> "Services":
        """It shares the model and the classifier, and any articles and customer list that are the same."""
        if name not in self._by_mailbox:
            settings, own, known = self.settings.of_mailbox(name), copy(self), self._by_mailbox.values()
            own.settings, own.policy = settings, _policy(settings)
            same_docs = (other.docs for other in known if _articles(other.settings) == _articles(settings))
            own.docs = next(same_docs, None) or open_docs(settings, self._redis)
            same_list = (other.customers for other in known if _lookup(other.settings) == _lookup(settings))
            own.customers = next(same_list, None) or open_customers(settings)
            self._by_mailbox[name] = own
        return self._by_mailbox[name]

    def each_mailbox(self) -> list["Services"]:
        return [self.of_mailbox(name) for name in self.settings.mailbox_names]

    @property
    def autonomy(self) -> Autonomy:
        goal = Goal(target=self.settings.earned_target, confidence=self.settings.earned_confidence)
        return Autonomy(
            self._redis, self.docs, self.policy.voice, goal, self.settings.spot_check_share, self.settings.mailbox_name
        )

    def context(self, records: Records, bugs: Bugs, outbox: Outbox, gate: Gate) -> Context:
        settings = self.settings
        # A dry run needs no mailbox settings.
        team = Team(settings.address or "support@example.invalid", settings.name, settings.mode)
        return Context(
            team,
            self.policy,
            records,
            self.model,
            self.classifier,
            self.docs,
            bugs,
            self.customers,
            outbox,
            gate,
            self.autonomy,
        )
