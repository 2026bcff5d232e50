"""The faults, and the order in which they are looked for: the cheap ones first."""

from collections.abc import Sequence

from backends.language import detect_language
from basics.language_names import main_code
from judgement.draft_check.claims import claim_faults, reports_ticket
from judgement.draft_check.courtesy import statement
from judgement.draft_check.facts import fact_faults
from judgement.draft_check.form import form_faults
from judgement.draft_check.other_languages import faults_in_any_language
from judgement.draft_check.risks import risk_faults
from judgement.draft_check.support import Evidence
from judgement.draft_check.text import parts_of, without_links

MAX_CHARACTERS = 6000  # bounds the time spent on a model that runs on
MAIL_CHARACTERS = 20_000

FAULTS = {
    "empty": "The reply is empty.",
    "too_long": "The reply is too long.",
    "placeholder": "The reply holds a placeholder that was not filled in.",
    "markup": "The reply holds remains of JSON or chat markup.",
    "assistant_talk": "The reply holds reasoning or talk about the task, not words for the customer.",
    "echo": "The reply repeats the customer's mail or the instructions.",
    "repetition": "The reply repeats itself.",
    "cut_off": "The reply stops before its end.",
    "wrong_language": "The reply is not in the customer's language.",
    "invented_link": "This link is not in the help articles.",
    "invented_contact": "This mail address or phone number is not in the help articles.",
    "invented_ticket": "No ticket with this id was filed.",
    "invented_date": "This date or day is not in the help articles.",
    "invented_number": "The help articles do not give this number with this unit.",
    "claimed_action": "The reply claims something that was not done.",
    "promise": "The reply promises something that nobody has agreed to.",
    "asks_secret": "The reply asks for a password, a code or card details.",
    "risky_step": "The reply tells the customer to delete or overwrite something that they did not ask about.",
    "no_answer": "The reply is polite but answers nothing.",
    "contradiction": "The help articles say something different.",
    "dropped_condition": "The help articles say this only with a condition that the reply leaves out.",
    "unsupported": "The help articles do not say this.",
    "unchecked_language": (
        "A model wrote this in or from another language than English, "
        "so nothing has checked that the help articles say it. Compare the two."
    ),
    "unchecked_steps": "In this article's language we cannot tell whether a step deletes something.",
    "note_not_followed": (
        "A small model writes only in and from English, so your note was not followed. Edit the reply yourself."
    ),
}


# These say what was not done. Another try would change nothing.
LIMITS = ("unchecked_language", "unchecked_steps", "note_not_followed")


def check_draft(
    draft: str,
    *,
    mail: str,
    sources: Sequence[str],
    ticket: str | None = None,
    language: str | None = None,
    source_languages: Sequence[str] = (),
) -> dict[str, str]:
    """Fault name -> the offending part of the draft ("" where there is none). Empty when the draft is sound.

    `ticket` is the only recorded action. Meaning is judged only once the cheap checks pass, and only in English.
    `language` is the customer's, if it is known.
    """
    if not any(character.isalpha() for character in draft):
        return {"empty": ""}
    if len(draft) > MAX_CHARACTERS:
        return {"too_long": draft[MAX_CHARACTERS:]}
    mail, known = mail[:MAIL_CHARACTERS], "\n\n".join(sources)
    parts = parts_of(draft)
    theirs = language or detect_language(mail)
    written = detect_language(without_links(draft)) or main_code(theirs)
    if {written, main_code(theirs), *map(main_code, source_languages)} != {"en"}:
        faults = faults_in_any_language(draft, mail, known, ticket, theirs or written)
        faults |= claim_faults(parts, known, ticket) if written == "en" else {}
        return faults | risk_faults(parts, mail, written, theirs) | {"unchecked_language": ""}
    faults = form_faults(draft, mail, known) | fact_faults(parts, mail, known, ticket)
    faults |= claim_faults(parts, known, ticket) | risk_faults(parts, mail)
    if faults:
        return faults
    claims = [(part, claim) for part in parts if (claim := statement(part, draft, mail))]
    if ticket:
        claims = [(part, claim) for part, claim in claims if not reports_ticket(claim, mail, ticket)]
    if not claims:
        return {"no_answer": draft.strip()} if known.strip() and not ticket else {}
    return Evidence(sources, mail).faults(claims)
