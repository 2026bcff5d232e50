"""Where alerts go. A mailbox with its own `alert_urls` is reported there, and not at the first one's."""

from backends.notifications import Channel, open_channels
from worker.setup.settings import Settings


def audiences(settings: Settings) -> dict[Channel, list[Settings]]:
    """Each channel, with the mailboxes that it hears of."""
    mailboxes, by_url = settings.each_mailbox(), dict[str, list[Settings]]()
    for mailbox in mailboxes:
        for url in dict.fromkeys(mailbox.alert_urls.get_secret_value().split()):
            by_url.setdefault(url, []).append(mailbox)
    channels = open_channels(list(by_url), lambda address: any(mailbox.ours.owns(address) for mailbox in mailboxes))
    return dict(zip(channels, by_url.values(), strict=True))


def channels_of(settings: Settings) -> list[Channel]:
    return list(audiences(settings))
