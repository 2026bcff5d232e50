"""What a reviewer gets back when they ask for another draft, and when there is none to give."""

import json

import pytest

from cases.errors import Refused
from cases.model import Case, Mail, Status
from cases.storage.answers import SavedAnswer, SavedAnswers
from cases.upgrading import upgraded
from desk.actions import Sending
from desk.frames import frame_for
from embedded import sample
from tests.support.basics import QUESTION, UNDOCUMENTED, make_mail

LAWYER = ("Lawyer", "I will sue you. My lawyer will write.")


@pytest.fixture
def parked(office):
    office.restart(mode="review")
    return office.handle(make_mail(QUESTION))


def not_suggested(case):
    return min({path.name for path in sample.DOCS.glob("*.md")} - {source.article for source in case.suggestions})


def test_any_article_or_saved_answer_is_quoted_without_the_model(office, ollama, parked):
    office.restart(tone="warm", model_profile="capable", consult_model=True, rephrase_searches=1)
    SavedAnswers(office.redis).add(saved := SavedAnswer(title="Parking", text="Guests park behind the hall.", by="bo"))
    case, asked = parked, len(ollama.requests)
    for name in (not_suggested(parked), saved.name):
        case = office.settle(office.reviewer().redraft(case, "", article=name))
        assert (case.status, case.sources[0].article) == ("parked", name) and case.sources[0].text in case.draft
    assert len(ollama.requests) == asked


def test_an_unknown_article_is_refused_or_else_the_worker_says_so(office, parked):
    name, ann = not_suggested(parked), office.reviewer()
    with pytest.raises(Refused, match=f"has no article.*Did you mean {name}"):
        ann.redraft(parked, "", article=name.removesuffix(".md"))
    with pytest.raises(Refused, match="has no saved answer"):
        ann.redraft(parked, "", article="answer:gone")
    ann.settings = ann.settings.model_copy(update={"docs": None})
    case = office.settle(ann.redraft(parked, "", article="gone.md"))
    assert case.draft == parked.draft and "gone.md" in case.holds["no_such_article"]
    assert "no_such_article" not in office.settle(ann.redraft(case, "Be brief.")).holds


@pytest.mark.parametrize(("answer", "hold"), [(404, "model_unavailable"), ("not json", "model_nonsense")])
def test_a_redraft_that_the_model_fails_brings_the_earlier_draft_back(office, ollama, smtp, answer, hold):
    ann = office.reviewer()
    written = office.settle(ann.redraft(office.handle(make_mail(UNDOCUMENTED)), "Say that Ann will call."))
    ollama.answer = lambda request: answer
    case = office.settle(ann.redraft(written, "Be brief."))
    assert "Ann will call" in case.draft and case.draft == written.draft and "earlier draft" in case.holds[hold]
    case = office.settle(ann.approve(case))
    assert [(draft.writer, draft.outcome) for draft in case.drafts] == [("model", "redrafted"), ("model", "sent")]


def test_with_the_model_down_a_chosen_article_is_still_quoted(office, ollama, parked):
    ollama.answer = lambda request: 404
    case = office.settle(office.reviewer().redraft(parked, "Be brief.", article=not_suggested(parked)))
    assert "model_unavailable" in case.holds and case.sources[0].text in case.draft != parked.draft


def test_the_article_is_quoted_though_the_model_fails_when_it_is_consulted(office, ollama, smtp, monkeypatch):
    monkeypatch.setattr("graph.nodes.preparing._worth_consulting", lambda *_: True)
    ollama.answer = lambda request: 404
    case = office.handle(make_mail(QUESTION))
    assert (list(case.holds), smtp.mails) == (["model_unavailable"], []) and "Export CSV" in case.draft


def test_a_case_that_was_kept_open_or_reopened_can_be_redrafted(office, smtp, parked):
    ann = office.reviewer()
    kept = office.settle(ann.reply(parked, "One moment.", how=Sending(keep_open=True)))
    case = office.settle(ann.redraft(kept, "", article=not_suggested(parked)))
    assert case.status == "parked" and case.draft not in ("", parked.draft)
    reopened = ann.reopen(office.settle(ann.approve(case)))
    case = office.settle(ann.redraft(reopened, "Say that Ann will call."))
    assert (case.status, len(smtp.mails)) == ("parked", 2) and "Ann will call" in case.draft


def test_with_nothing_to_say_there_is_no_draft_and_the_frame_alone_is_not_sent(office):
    case, ann = office.handle(make_mail(LAWYER)), office.reviewer()
    frame = frame_for(case, office.settings)
    assert (case.draft, frame) == ("", "Hello Maya,\n\n\n\nKind regards,\nThe support team")
    with pytest.raises(Refused, match="no draft to approve"):
        ann.approve(case)
    for text in (frame, frame.replace("\n", "\r\n"), frame.replace("Hello Maya", "Dear Ms Lind"), "Hello Maya,"):
        with pytest.raises(Refused, match="only a greeting and a signature"):
            ann.reply(case, text)
    assert office.settle(ann.reply(case, frame.replace("\n\n", "\n\nNo.", 1))).status == "sent"


@pytest.mark.parametrize(
    ("body", "stays"), [("Thank you for writing. We are looking into this.", False), ("Open Reports.", True)]
)
def test_an_empty_draft_that_the_released_version_parked_is_not_offered(body, stays):
    case = Case(mails=[Mail(key="k")], status=Status.PARKED, draft=f"Hello Maya,\n\n{body}\n\nKind regards")
    assert bool(upgraded(json.loads(case.model_dump_json(exclude={"drafts"}))).draft) == stays
