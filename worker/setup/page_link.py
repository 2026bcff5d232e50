"""Where the links in alerts and webhooks lead."""

from redis import Redis

from cases.storage.page_address import announced_page
from worker.setup.settings import Settings


def with_page_address(settings: Settings, redis: Redis) -> Settings:
    """Unless `web_url` is set, `page_url` becomes the address at which the page was last served."""
    return settings if settings.web_url else settings.model_copy(update={"web_url": announced_page(redis)})
