"""All the settings, gathered from their groups, and as each mailbox has them."""

from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, PrivateAttr, SecretStr, ValidationInfo, field_validator

from cases.errors import SettingsError
from cases.model import FIRST_MAILBOX
from mail.reading.addressing import Ours
from worker.setup import mailboxes
from worker.setup.daemon_settings import DaemonSettings
from worker.setup.desk_settings import DeskSettings
from worker.setup.docs_settings import DocsSettings
from worker.setup.hold_settings import HoldSettings
from worker.setup.hours_settings import HoursSettings
from worker.setup.lookup_settings import LookupSettings
from worker.setup.mail_login import variable as variable
from worker.setup.mail_settings import MailSettings
from worker.setup.model_settings import ModelSettings
from worker.setup.wording_settings import WordingSettings


class Settings(
    MailSettings,
    HoldSettings,
    HoursSettings,
    WordingSettings,
    DocsSettings,
    ModelSettings,
    LookupSettings,
    DeskSettings,
    DaemonSettings,
):
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("support-triage"))

    # Last, since its check reads the others. Each has only the settings in which it differs from the first mailbox.
    mailboxes: dict[str, dict[str, Any]] = Field(default_factory=dict)
    _mailbox_name: str = PrivateAttr(FIRST_MAILBOX)
    _first: "Settings | None" = PrivateAttr(None)

    @field_validator("mailboxes")
    @classmethod
    def _further_mailboxes(cls, given: dict[str, dict[str, Any]], info: ValidationInfo) -> dict[str, dict[str, Any]]:
        if len(info.data) < len(cls.model_fields) - 1:
            return given  # what they would inherit is wrong, and is reported
        return mailboxes.checked(given, info.data, cls.model_validate)

    def check_paths(self) -> None:
        """For commands that use them. A reviewer's machine need not have the docs."""
        if self.docs and not self.docs.is_dir():
            raise SettingsError(f"TRIAGE_DOCS is wrong: {self.docs} is not a folder. Name the help articles' folder.")
        self.check_ca_file()

    @property
    def ours(self) -> Ours:
        others = [box for box in self.each_mailbox() if box.mailbox_name != self.mailbox_name]
        return Ours(
            self._addresses,
            self.form_senders,
            self.trusted_mail_servers,
            self.colleagues,
            self.not_colleagues,
            tuple(address for box in others for address in box._addresses),
            self.automatic_notice,
            tuple(texts.automatic_notice for texts in self.voice.in_every_language()),
        )

    @property
    def mailbox_name(self) -> str:
        """Of the mailbox that these settings describe."""
        return self._mailbox_name

    @property
    def mailbox_names(self) -> list[str]:
        return [FIRST_MAILBOX, *self.mailboxes]

    def each_mailbox(self) -> list["Settings"]:
        return [self.of_mailbox(name) for name in self.mailbox_names]

    @property
    def sharing_articles(self) -> frozenset[str]:
        """The mailboxes that have this one's articles. They share saved answers and lessons; another brand must not."""
        folder = self.articles_folder
        return frozenset(box.mailbox_name for box in self.each_mailbox() if box.articles_folder == folder)

    @property
    def all_in_shadow(self) -> bool:
        """Then nothing is changed on the bug tracker, which they share."""
        return all(box.mode == "shadow" for box in self.each_mailbox())

    @property
    def sends_alerts(self) -> bool:
        return any(box.alert_urls for box in self.each_mailbox())

    def for_all(self, changes: dict[str, Any]) -> "Settings":
        """A copy with changes that every mailbox inherits."""
        return self.of_mailbox(FIRST_MAILBOX).model_copy(update=changes).of_mailbox(self.mailbox_name)

    def in_its_terms(self, remedy: str) -> str:
        """Remedies name the first mailbox's variables, which would send people to the wrong place for another."""
        return remedy if self.mailbox_name == FIRST_MAILBOX else mailboxes.renamed(remedy, self.mailbox_name)

    def chosen(self, mailbox: str | None) -> "Settings":
        """As a person names it: by its name or its address. Without one, the first."""
        typed = (mailbox or FIRST_MAILBOX).strip().lower()
        owner = (box for box in self.each_mailbox() if typed in map(str.lower, box._addresses))
        return next(owner, None) or self.of_mailbox(typed)

    def nearest_to(self, name: str) -> "Settings":
        """For showing or deciding a case. A reviewer's machine need not know every mailbox; only workers send."""
        return self.of_mailbox(name if name in self.mailboxes else FIRST_MAILBOX)

    def of_mailbox(self, name: str) -> "Settings":
        """The settings as that mailbox has them."""
        first = self._first or self
        if name == FIRST_MAILBOX:
            return first
        if name not in self.mailboxes:
            raise SettingsError(f"There is no mailbox called {name!r}. Choose from {', '.join(self.mailbox_names)}.")
        own = first.model_copy(update=mailboxes.NOT_INHERITED | self.mailboxes[name])
        own._mailbox_name, own._first = name, first
        return own

    def revealed(self) -> dict[str, Any]:
        """As JSON values, secrets included. Only for handing to our own child processes, through a pipe."""
        values: dict[str, Any] = self.model_dump(mode="json") | _secrets(dict(self))
        for name, own in self.mailboxes.items():
            values["mailboxes"][name] |= _secrets(own)
        return values


def _secrets(values: dict[str, Any]) -> dict[str, str]:
    return {name: value.get_secret_value() for name, value in values.items() if isinstance(value, SecretStr)}
