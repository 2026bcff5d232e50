"""The team's own words in replies."""

from pydantic import BaseModel, Field


class WordingSettings(BaseModel):
    signature: str = "Kind regards,\nThe support team"
    automatic_notice: str = (
        "This reply was sent automatically. If it does not help, write back and a person will read it."
    )
    bug_acknowledgement: str = "Thank you for reporting this, and sorry for the trouble."
    feature_acknowledgement: str = "Thank you for the suggestion. We have received it."
    receipt: str = Field("", max_length=5000)
    tone: str = Field("", max_length=200)
    guidance: str = Field("", max_length=1000)
    fixed_notice: str = Field("The problem that you reported, {ticket}, is now fixed.", min_length=1)
