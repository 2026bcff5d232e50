"""The real client against a loopback server that misbehaves as the named provider does."""

import time
from email.utils import formatdate

import pytest

from backends.language_model import THINKING_TOKENS, Declined
from cases.errors import NeedsPerson, SettingsError, Transient
from judgement.answering.prompts import Draft
from tests.support.loopback import CLOSED_PORT
from tests.support.scripted_openai import Raw, ScriptedOpenAI, completion, error
from worker.setup.models import open_model
from worker.setup.settings_file import validated

KEY = "sk-proj-Zebra0123456789"
MAIL = "My landlord Quentin cannot export the bookings."
GOOD = '{"reply": "Click Export."}'


@pytest.fixture
def server():
    with ScriptedOpenAI(KEY) as server:
        server.answer = lambda request: GOOD
        yield server


def model_of(server, **values):
    return open_model(validated(server.settings | values))


def ask(model):
    return model.ask([("system", "Answer in JSON."), ("user", MAIL)], Draft, 100).reply


def failure_of(model):
    with pytest.raises(NeedsPerson) as caught:
        ask(model)
    return caught.value


def in_turn(server, *answers):
    waiting = list(answers)
    server.answer = lambda request: waiting.pop(0) if waiting else GOOD


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_the_address_and_key_work_as_people_paste_them(server, path):
    url = server.url.removesuffix("/v1") + path
    assert ask(model_of(server, openai_url=url, openai_key=f'"Bearer {KEY}"\n')) == "Click Export."
    [request] = server.requests
    assert (request["model"], request["max_tokens"], request["temperature"]) == ("Org/Scripted Model@q4", 100, 0)
    assert request["response_format"]["json_schema"]["schema"]["required"] == ["reply"]


@pytest.mark.parametrize(
    "wrong",
    [{"openai_url": f"host/{KEY}"}, {"openai_url": f"https://x.example?key={KEY}"}, {"openai_key": f"{KEY}\nx"}],
)
def test_a_wrong_setting_is_named_and_not_repeated(wrong):
    with pytest.raises(SettingsError, match=f"TRIAGE_{next(iter(wrong)).upper()}") as caught:
        validated(wrong)
    assert KEY not in str(caught.value)


def test_variables_meant_for_other_programs_are_not_used(server, monkeypatch):
    server.key = ""
    with ScriptedOpenAI() as other:
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE", "OPENAI_PROXY", "HTTP_PROXY", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
            monkeypatch.setenv(name, "foreign")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: foreign\nAuthorization: foreign\nUser-Agent: foreign")
        assert ask(model_of(server, openai_key="")) == "Click Export."
    assert not other.requests and "foreign" not in str(server.headers[0]) and "Authorization" not in server.headers[0]


def test_a_redirect_does_not_take_the_mail_elsewhere(server):
    with ScriptedOpenAI() as other:
        server.answer = lambda request: Raw(307, "", {"Location": f"{other.url}/chat/completions"})
        assert "307" in str(failure_of(model_of(server))) and not other.requests


@pytest.mark.parametrize(
    ("answer", "hold", "words"),
    [
        (error(401, f"Incorrect API key provided: {KEY}"), "model_unavailable", "TRIAGE_OPENAI_KEY"),
        (error(403, f"{KEY} and sk-proj-Ze****6789 may not use it"), "model_unavailable", "may not use it"),
        (error(403, f"{KEY[:12]}...{KEY[-4:]} is disabled"), "model_unavailable", "is disabled"),
        (Raw(400, [error(400, "API key not valid.").body]), "model_unavailable", "TRIAGE_OPENAI_KEY"),
        (Raw(407, ""), "model_unavailable", "no reason given"),
        (error(529, "Overloaded", {"Retry-After": "600"}), "model_unavailable", "is busy, and asked for a pause"),
        (completion(None, "content_filter: OTHER"), "model_nonsense", "content filter"),
        (error(404, "The model does not exist", code="model_not_found"), "model_unavailable", "TRIAGE_MODEL"),
        (error(404, f"No route for input {MAIL}"), "model_unavailable", "left out"),
        (error(429, "You exceeded your quota", code="insufficient_quota"), "model_unavailable", "quota is spent"),
        (error(402, "Payment required"), "model_unavailable", "quota is spent"),
        (error(400, "Reduce the length", code="context_length_exceeded"), "too_long", "context"),
        (error(400, "The request exceeds the available context size"), "too_long", "context"),
        (error(400, "The response was filtered", code="content_filter"), "model_nonsense", "content filter"),
        (completion(GOOD, "content_filter"), "model_nonsense", "content filter"),
        (completion(None, refusal="I cannot help with that."), "model_nonsense", "refused"),
    ],
)
def test_a_final_failure_is_explained_at_once_without_the_key_or_the_mail(server, answer, hold, words):
    server.answer = lambda request: answer
    failure = failure_of(model_of(server))
    assert (failure.hold, len(server.requests), isinstance(failure, Transient)) == (hold, 1, False)
    said = str(failure).replace(f":{server.port}", "")  # a random port may have any digits
    assert words in said and not any(secret in said for secret in ("sk-proj", "6789", "Quentin"))
    assert isinstance(failure, Declined) == (hold == "model_nonsense")


@pytest.mark.parametrize(
    "answer",
    [
        error(503, "Loading model"),
        error(429, "Slow down"),
        Raw(200, {"error": {"message": "Upstream failed", "code": 502}}),
        Raw(200, "<html>Welcome</html>", {"Content-Type": "text/html"}),
        Raw(200, {"choices": []}),
        completion(GOOD, "error"),
    ],
)
def test_a_blip_may_be_retried(server, answer):
    in_turn(server, answer)
    assert isinstance(failure_of(model := model_of(server)), Transient) and ask(model) == "Click Export."


def test_a_server_that_is_down_or_never_finishes_is_named(server):
    assert "cannot be reached" in str(failure_of(model_of(server, openai_url=f"http://127.0.0.1:{CLOSED_PORT}")))
    server.answer = lambda request: None
    model = model_of(server, model_timeout=0.5)
    assert all("TRIAGE_MODEL_TIMEOUT" in str(failure_of(model)) for _ in range(2)) and len(server.requests) == 1


@pytest.mark.parametrize("header", [{"Retry-After": "0.3"}, {"retry-after-ms": "300", "Retry-After": "600"}])
def test_a_short_rate_limit_is_waited_out(server, header):
    moments = []

    def limited(request):
        moments.append(time.monotonic())
        return GOOD if moments[1:] else error(429, "Rate limit reached", header)

    server.answer = limited
    assert ask(model_of(server)) == "Click Export." and moments[1] - moments[0] >= 0.3


@pytest.mark.parametrize("as_date", [False, True])
def test_during_a_long_rate_limit_mail_is_parked_and_the_server_is_left_alone(server, as_date):
    pause = formatdate(time.time() + 600, usegmt=True) if as_date else "600"
    in_turn(server, error(429, "Rate limit reached", {"Retry-After": pause}))
    model = model_of(server)
    assert all("rate limit" in str(failure_of(model)) for _ in range(2)) and len(server.requests) == 1


def test_a_rate_limit_that_is_always_about_to_end_is_given_up_on(server):
    server.answer = lambda request: error(429, "Rate limit reached", {"Retry-After": "0"})
    assert "rate limit" in str(failure_of(model_of(server))) and len(server.requests) == 4


@pytest.mark.parametrize(
    "answer",
    [
        *(completion(GOOD, why) for why in ("length", "MAX_TOKENS", "abort")),
        '{"reply": "We will not ref',
        f"{GOOD} or {GOOD}",
        f"<think>{GOOD}",
        "",
    ],
)
def test_an_answer_that_is_not_whole_is_never_mended(server, answer):
    server.answer = lambda request: answer
    assert failure_of(model_of(server)).hold == "model_nonsense" and len(server.requests) == 2


@pytest.mark.parametrize(
    "answer",
    [
        f'<think>Perhaps {{"reply": "A refund"}}?</think>\n{GOOD}',
        f'Perhaps {{"reply": "A refund"}}?\n</think>\n\n```json\n{GOOD}\n```',
        f"Here you are:\n{GOOD}",
        completion(GOOD, reasoning_content="Perhaps a refund?"),
        completion(GOOD, None),
    ],
)
def test_thoughts_and_wrapping_are_left_out(server, answer):
    server.answer = lambda request: answer
    assert ask(model_of(server)) == "Click Export." and len(server.requests) == 1


def kind_of(request):
    return request.get("response_format", {}).get("type")


def llama_cpp_python(request):
    if kind_of(request) == "json_schema":
        return error(500, "1 validation error: ('body', 'response_format', 'type') should be 'text' or 'json_object'")
    return GOOD if "schema" in request["response_format"] else "Click."


def ignores_the_format(request):
    return GOOD if '"reply" (at most' in request["messages"][-1]["content"] else "Click Export."


def refuses_any_format_without_saying_why(request):
    return Raw(422, {"detail": "Bad request"}) if kind_of(request) else ignores_the_format(request)


def openai_reasoning_model(request):
    if "max_tokens" in request:
        return error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'.", param="max_tokens")
    for name in ("temperature", "chat_template_kwargs"):
        if name in request:
            return error(400, f"Unsupported parameter: '{name}'.", param=name)
    assert kind_of(request) == "json_schema"
    return GOOD if request["max_completion_tokens"] > THINKING_TOKENS else completion("", "length")


def vllm_with_gemma(request):
    return error(400, "System role not supported") if request["messages"][0]["role"] == "system" else GOOD


@pytest.mark.parametrize(
    "provider",
    [
        llama_cpp_python,
        ignores_the_format,
        refuses_any_format_without_saying_why,
        openai_reasoning_model,
        vllm_with_gemma,
    ],
)
def test_what_a_server_needs_is_found_out_once(server, provider):
    server.answer, model = provider, model_of(server)
    assert ask(model) == "Click Export." and len(server.requests) > 1
    server.requests.clear()
    assert ask(model) == "Click Export." and len(server.requests) == 1
    assert "Answer in JSON." in server.requests[0]["messages"][0]["content"]


def test_a_passing_refusal_does_not_cost_the_schema(server):
    in_turn(server, *[error(400, "No models loaded")] * 4)
    assert "No models loaded" in str(failure_of(model := model_of(server)))
    assert ask(model) == "Click Export." and kind_of(server.requests[-1]) == "json_schema"
