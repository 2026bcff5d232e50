"""What a model may read and write."""

from dataclasses import dataclass

from backends.language_model import CONTEXT_TOKENS
from basics.language_names import main_code
from judgement.answering import prompts
from judgement.holds.rules import Message


@dataclass(frozen=True)
class Profile:
    writes_replies: bool  # else code quotes the article, and the model writes a reply only to a reviewer's note
    context_tokens: int
    mail_bytes: int
    reply: type[prompts.Draft]
    reply_characters: int
    reply_tokens: int

    def writes(self, note: str) -> bool:
        return self.writes_replies or bool(note)

    def knows(self, language: str | None) -> bool:
        return self.writes_replies or main_code(language) == "en"


PROFILES = {
    "small": Profile(
        False, CONTEXT_TOKENS, prompts.MAIL_BYTES, prompts.Draft, prompts.REPLY_CHARACTERS, prompts.DRAFT_TOKENS
    ),
    "capable": Profile(True, 16_384, 12_000, prompts.LongDraft, prompts.LONG_REPLY_CHARACTERS, 1500),
}


def too_long_for_model(message: Message, profile: str) -> bool:
    """A quotation is found from all of it, but so long a mail seldom asks only what one section answers."""
    return not prompts.fits(message, PROFILES[profile].mail_bytes)
