"""Which replies may go out unseen, and which wait for a person."""

import re
from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from cases.holds import Hold, Trait
from cases.model import Mode
from mail.reading.headers import is_address
from worker.setup.setting_types import Addresses, AnyCase, Names, Phrases, Share


class HoldSettings(BaseModel):
    mode: Annotated[Mode, AnyCase] = "auto"
    earned_target: Share = Field(0.95, ge=0.5, le=0.999)
    earned_confidence: Share = Field(0.9, ge=0.5, le=0.999)
    spot_check_share: Share = Field(0.05, ge=0, le=1)

    hold_senders: Addresses = ()
    hold_domains: Names = ()
    hold_phrases: Phrases = ()
    hold_tiers: Phrases = ()
    holds_off: Phrases = ()

    auto_replies_per_sender: int = Field(5, ge=0)
    auto_replies_per_hour: int = Field(200, ge=0)

    @field_validator("hold_domains")
    @classmethod
    def _domain_list(cls, domains: tuple[str, ...]) -> tuple[str, ...]:
        domains = tuple(domain.strip().lstrip("*@.") for domain in domains)
        if not all(is_address(f"anyone@{domain}") for domain in domains):
            raise ValueError("it must list domains, such as example.com, example.org")
        return domains

    @field_validator("holds_off")
    @classmethod
    def _optional_holds(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        optional = [hold.value for hold in Hold if Trait.OPTIONAL in hold.traits]
        # A space may part two names, or stand for the underscore in one.
        names = re.findall(r"data[ _-]loss|\S+", " ".join(given).lower())
        names = [re.sub("[ -]", "_", name) for name in names]
        for name in names:
            if name not in optional:
                problem = f"{name} cannot be switched off" if name in list(Hold) else "it has a name that is no hold"
                raise ValueError(f"{problem}. Choose from {', '.join(optional)}")
        return tuple(names)
