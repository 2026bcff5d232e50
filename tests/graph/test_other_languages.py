import shutil
import threading

import pytest

from backends.encoders import files, inference
from backends.encoders.files import MULTILINGUAL
from cases.errors import NeedsPerson
from cases.holds import Hold
from cases.model import Case
from cases.storage.examples import Examples
from desk import views
from desk.unlearning import call_needless
from embedded import sample
from judgement import fetching
from judgement.intent import Classifier, Example
from mail.reading.parse import parse_mail
from tests.support.basics import QUESTION, make_mail, text_of
from tests.support.translated import GERMAN, JAPANESE

EXPORT = ("Buchungen exportieren", "Guten Tag,\n\nwie kann ich meine Buchungen als CSV-Datei exportieren?")
TAKEOVER = ("助けてください", "誰かが私のアカウントに入り、パスワードを変更しました。ログインできません！")


def test_a_foreign_question_is_held_for_its_language_alone_until_that_is_listed(office):
    case = office.handle(make_mail(EXPORT))
    assert (views.details(case)["language"], case.intent, case.holds["language"]) == ("de", "question", '"de"')
    assert case.suggestions and not {"no_request", "maybe_bug", "unsure"} & case.holds.keys()
    office.restart(languages="German")
    assert "language" not in office.handle(make_mail(EXPORT, "b@x.example")).holds


def test_with_translated_articles_only_what_one_of_them_fully_answers_goes_out(office, smtp, ollama, tmp_path):
    docs = shutil.copytree(sample.DOCS, tmp_path / "docs")
    for code, articles in (("de", GERMAN), ("ja", JAPANESE)):
        (docs / code).mkdir()
        for name, (title, text) in articles.items():
            (docs / code / name).write_text(f"# {title}\n\n{text}\n")
    office.restart(docs=docs, languages="de,ja")
    mails = {
        "routine": (EXPORT[0], f"{EXPORT[1]} Wir sind eine kleine Praxis in Köln.\n\nViele Grüße\nMaya"),
        "japanese": ("パスワード", "パスワードを忘れました。再設定の方法を教えてください。"),
        "opposite": ("Buchungen importieren", "Wie kann ich Buchungen aus einer Excel-Datei importieren?"),
        "removal": ("Kollegen entfernen", "Wie kann ich einen Kollegen aus unserem Team entfernen?"),
        "two": (EXPORT[0], f"{EXPORT[1]} Außerdem möchte ich unser Logo ändern."),
        "two_japanese": (
            "質問",
            "予約をエクスポートする方法を教えてください。また、ロゴを変更するにはどうすればいいですか。",
        ),
        "unlisted": ("Boekingen exporteren", "Hoe kan ik mijn boekingen naar Excel exporteren?"),
    }
    cases = {name: office.handle(make_mail(mail, f"Maya <{name}@x.example>")) for name, mail in mails.items()}
    assert {name: set(case.holds) for name, case in cases.items()} == {
        **dict.fromkeys(("routine", "japanese"), frozenset()),
        **dict.fromkeys(("opposite", "removal"), frozenset({"weak_match"})),
        **dict.fromkeys(("two", "two_japanese"), frozenset({"complex"})),
        "unlisted": {"language", "weak_match"},
    }
    german, japanese = map(text_of, smtp.mails)
    assert german.startswith("Guten Tag Maya,") and GERMAN["export-bookings.md"][1] in german
    assert JAPANESE["reset-password.md"][1] in japanese and ollama.requests == []
    assert "Engels" in cases["unlisted"].draft and cases["unlisted"].suggestions[0].article == "export-bookings.md"


def test_a_listed_language_does_not_cover_a_paragraph_in_another(office):
    office.restart(languages="de")
    french = "Nous aimerions aussi savoir comment imprimer la liste des élèves pour chaque classe de notre école."
    body = f"{EXPORT[1]} Wir brauchen sie für die Buchhaltung und haben in den Einstellungen nichts gefunden."
    assert office.handle(make_mail((EXPORT[0], f"{body}\n\n{french}"))).holds["language"] == '"fr"'


def test_an_emergency_in_a_listed_language_is_held_and_urgent(office, smtp):
    office.restart(languages="ja")
    case = office.handle(make_mail(TAKEOVER))
    assert "security" in case.holds and case.urgency in ("high", "critical") and smtp.mails == []


def test_two_questions_in_a_listed_language_are_held(office):
    office.restart(languages="de")
    two = (EXPORT[0], f"{EXPORT[1]} Und wie lade ich ein neues Logo hoch?")
    assert "several things" in office.handle(make_mail(two)).holds["complex"]
    one = (EXPORT[0], f"{EXPORT[1]} Können Sie mir da helfen?")
    assert "complex" not in office.handle(make_mail(one, "b@x.example")).holds


def test_a_foreign_bug_report_is_filed_only_by_a_person(office):
    office.restart(languages="es")
    case = office.handle(make_mail(("Error", "La aplicación se cierra con un error cada vez que pulso imprimir.")))
    assert (case.intent, case.ticket) == ("bug", None) and "maybe_bug" in case.holds


def test_a_short_follow_up_keeps_the_language_of_its_case(office):
    first = make_mail(EXPORT)
    case = office.handle(first)
    parent = parse_mail(first, office.settings.ours).message_id
    later = office.handle(make_mail((f"Re: {EXPORT[0]}", "Any news on this?"), in_reply_to=parent))
    assert (later.id, len(later.mails), later.language) == (case.id, 2, "de")


@pytest.mark.parametrize(("mail", "code"), [(EXPORT, "de"), (QUESTION, "en"), (("", "?"), "en")])
def test_a_case_that_was_stored_without_a_language_shows_one(office, mail, code):
    stored = Case(mails=[parse_mail(make_mail(mail), office.settings.ours)]).model_dump_json(exclude={"language"})
    assert views.summary(Case.model_validate_json(stored))["language"] == code


def test_a_correction_carries_over_to_the_same_foreign_mail_in_other_words(office):
    redis = office.redis
    reworded = ("Export der Buchungen", "Hallo, wie exportiere ich meine Buchungen in eine CSV-Datei?")
    assert Classifier(redis).judge(*reworded).intent == "question"
    Examples(redis).add([Example(*EXPORT, "feature", sender="a@x.example")])
    assert Classifier(redis).judge(*reworded).intent == "feature"
    assert Classifier(redis).judge("Logo", "Wie lade ich ein neues Logo hoch?").intent == "question"


def test_a_needless_hold_is_unlearned_for_a_rewording_but_not_for_an_emergency(office):
    gone = "Alle meine alten Testbuchungen sind gelöscht. Wie exportiere ich die neuen Buchungen?"
    case = office.handle(make_mail(("Testbuchungen", gone)))
    assert "data_loss" in call_needless(office.store, office.settings, case, "ann").holds
    again = office.handle(make_mail(("Testbuchungen", gone.replace("Alle meine", "Alle unsere")), "b@x.example"))
    worse = office.handle(make_mail(("Testbuchungen", f"{gone} Unser Konto wurde gehackt."), "c@x.example"))
    assert "data_loss" not in again.holds and "security" in worse.holds


@pytest.fixture
def encoders_used(monkeypatch):
    used, load = set(), inference.load
    monkeypatch.setattr(inference, "load", lambda name: used.add(name) or load(name))
    return used


@pytest.mark.parametrize(
    "mail",
    [
        ("test", "asdkjh askdjh qweoiu zxcmnb lkjasd poiqwe mnbzxc"),
        ("logs", "Dec 12 10:01:02 srv kernel: usb usbcore xhci hcd nvme ata sda ext4 fsck"),
        ("no sms", "no sms no email no reminder"),
    ],
)
def test_noise_and_bare_keywords_need_no_other_encoder(office, encoders_used, mail):
    case = office.handle(make_mail(mail))
    assert "language" not in case.holds and MULTILINGUAL not in encoders_used


@pytest.mark.parametrize(
    "signature",
    [
        "Mit freundlichen Grüßen / Kind regards\nHans\n\nWir machen Ihre Feier zu einem Fest, das Sie nie vergessen.",
        "山田太郎\n株式会社みどり 営業部 第二営業課\n東京都千代田区丸の内一丁目一番一号",
        "Иван Петров\nруководитель отдела продаж и маркетинга",
    ],
)
def test_english_mail_with_a_foreign_signature_needs_no_other_encoder(office, encoders_used, signature):
    case = office.handle(make_mail((QUESTION[0], f"{QUESTION[1]}\n\n{signature}")))
    assert (case.language, case.intent) == ("en", "question") and MULTILINGUAL not in encoders_used


@pytest.fixture
def slow_download(monkeypatch):
    """It fails once it is let go."""
    let_go = threading.Event()

    def fetch(repository):
        let_go.wait(30)
        raise NeedsPerson(Hold.MODEL_UNAVAILABLE, "The hub is down.")

    for module in ("judgement.fetching", "graph.nodes.classifying"):
        monkeypatch.setattr(f"{module}.is_fetched", lambda name: name != MULTILINGUAL and files.is_fetched(name))
    monkeypatch.setattr(fetching, "encoder_folder", fetch)
    monkeypatch.setattr(fetching.download, "in_background", True)
    monkeypatch.setattr(fetching.download, "_attempt", None)
    yield let_go
    let_go.set()


def test_other_mail_goes_on_during_the_download_and_a_failed_one_holds_the_mail(office, slow_download):
    office.restart(languages="de")
    case = office.handle(make_mail(EXPORT))
    assert case.status == "queued" and office.handle(make_mail(QUESTION, "b@x.example")).status == "sent"
    slow_download.set()
    fetching.download._attempt.exception()
    office.skip_back_off(case)
    case = office.settle(case)
    assert case.status == "parked" and "The hub is down." in case.holds["model_unavailable"]
