"""Search where the question, the article or both are not in English. It uses the real encoders on a few articles."""

import threading

import pytest

from backends.encoders import inference as encoders
from backends.knowledge import KnowledgeBase, backlog, embeddings
from backends.knowledge.indexer import Indexing
from backends.knowledge.stemming import written_in
from backends.knowledge.words import terms_of
from cases.errors import NeedsPerson
from cases.holds import Hold
from tests.support.basics import eventually
from tests.support.translated import GERMAN, JAPANESE, QUESTIONS, write_articles

EXPORT, PASSWORD = "export-bookings.md", "reset-password.md"
ENGLISH, IN_GERMAN = (f"\n{QUESTIONS[language][5]}" for language in ("en", "de"))


@pytest.fixture
def multilingual(monkeypatch, tmp_path):
    """With an empty cache. Lists the texts that the multilingual encoder is given; `before` runs ahead of each."""

    class Texts(list):
        def before(self):
            pass

    def embed(given, model=encoders.EMBEDDER, *limit):
        if model == encoders.MULTILINGUAL:
            texts.before()
            texts.extend(given)
        return real(given, model, *limit)

    texts, real = Texts(), encoders.embed
    monkeypatch.setattr(embeddings, "_path", lambda: tmp_path / "embeddings.sqlite")
    monkeypatch.setattr(encoders, "embed", embed)
    return texts


def names(found):
    return [source.article for source in found.sources]


def once_indexed(base, question):
    def search():
        try:
            return base.search(question)
        except Indexing:
            return None

    eventually(search)
    return search()


@pytest.mark.parametrize("asked_in", QUESTIONS)
@pytest.mark.parametrize("written", ["en", "de", "ja"])
def test_a_question_in_any_language_finds_its_article_in_any(docs, base, asked_in, written):
    if written != "en":
        write_articles(docs, {"de": GERMAN, "ja": JAPANESE}[written])
    results = [base.search(f"\n{question}") for question in QUESTIONS[asked_in]]
    assert all(name in names(found)[:2] for name, found in zip(GERMAN, results, strict=False))
    drafted = sum(found.answerable and names(found)[0] == name for name, found in zip(GERMAN, results, strict=False))
    assert drafted >= (4 if asked_in == written else 2)  # across languages it is less sure
    assert not any(found.strong for found in results[6 if asked_in == written else 0 :])
    assert {source.language for found in results for source in found.sources} == {written}


@pytest.mark.parametrize("prefix", ["de-", "hilfe/"])
def test_each_customer_gets_their_own_language_and_a_translation_is_no_rival(docs, base, prefix):
    before = base.search(ENGLISH)
    (docs / "hilfe").mkdir()
    write_articles(docs, GERMAN, prefix)
    after, german = base.search(ENGLISH), base.search(IN_GERMAN)
    assert (names(after), after.confidence) == (names(before), pytest.approx(before.confidence))
    assert names(german)[0] == prefix + PASSWORD and german.strong
    assert {source.language for source in german.sources} == {"de"}
    assert names(base.search("\nJ'ai oublié mon mot de passe et je ne peux plus me connecter."))[0] == PASSWORD
    assert names(base.search("Passwort vergessen"))[0] == prefix + PASSWORD
    assert names(base.search(IN_GERMAN, only=PASSWORD)) == [PASSWORD]
    assert names(base.search(ENGLISH, only=prefix + PASSWORD)) == [prefix + PASSWORD]


def test_declared_translations_cost_english_mail_nothing_and_share_their_links(docs, tmp_path, multilingual):
    (tmp_path / "docusaurus.config.js").write_text(
        "export default {i18n: {defaultLocale: 'en', locales: ['en', 'de']}}"
    )
    write_articles(tmp_path / "i18n/de/docusaurus-plugin-content-docs/current", GERMAN)
    base = KnowledgeBase(tmp_path, tmp_path / ".index", url="https://help.fernleaf.example")
    found = base.search(ENGLISH)
    assert names(found)[0] == f"docs/{PASSWORD}" and found.strong and multilingual == []
    assert base.basis_of(f"See {found.sources[0].url}").articles == [f"docs/{PASSWORD}"]
    assert names(base.search(IN_GERMAN))[0].endswith(f"/current/{PASSWORD}")
    assert not any("Forgot password" in text for text in multilingual)


def test_an_article_that_exists_in_one_language_only_is_found_from_the_other(docs, base):
    (docs / PASSWORD).unlink()
    write_articles(docs, {name: article for name, article in GERMAN.items() if name != EXPORT}, "de-")
    assert names(base.search(f"\n{QUESTIONS['de'][0]}"))[0] == EXPORT
    found = base.search(ENGLISH)
    assert names(found)[0] == f"de-{PASSWORD}" and found.answerable and not found.strong


def test_english_mail_and_articles_never_need_the_multilingual_encoder(base, multilingual):
    for question in [*QUESTIONS["en"], "CSV", "Zoë Müller\nexport"]:
        assert base.search(question).sources
    assert multilingual == []


def test_the_vectors_are_made_once_and_follow_an_edit(docs, base, multilingual, tmp_path):
    base.search(IN_GERMAN)
    multilingual.clear()
    (docs / PASSWORD).write_text("# Forgotten password\n\nIf you forgot your password, ask the owner for a new one.")
    assert "ask the owner" in KnowledgeBase(docs, tmp_path / "index").search(IN_GERMAN).sections[0]
    assert "ask the owner" in base.search(IN_GERMAN).sections[0]
    assert len([text for text in multilingual if text != IN_GERMAN.strip()]) == 1


def test_a_worker_leaves_the_vectors_to_a_thread_and_serves_english_meanwhile(docs, base, multilingual, monkeypatch):
    write_articles(docs, GERMAN, "de-")
    base.refresh()
    base.index_apart()
    monkeypatch.setattr(backlog, "_FEW", 2)
    multilingual.before = lambda: go.wait(30)
    go = threading.Event()
    try:
        for _ in range(2):
            assert names(base.search(ENGLISH))[0] == PASSWORD
            with pytest.raises(Indexing):
                base.search(IN_GERMAN)
        assert multilingual == []
    finally:
        go.set()
    assert names(once_indexed(base, IN_GERMAN))[0] == f"de-{PASSWORD}"


def test_an_encoder_that_cannot_be_fetched_is_named_and_stops_no_english_mail(docs, base, multilingual, monkeypatch):
    def fail():
        raise NeedsPerson(Hold.MODEL_UNAVAILABLE, "Could not fetch it.")

    write_articles(docs, GERMAN, "de-")
    multilingual.before = fail
    assert names(base.search(ENGLISH))[0] == PASSWORD
    base.index_apart()
    monkeypatch.setattr(backlog, "_FEW", 2)
    with pytest.raises(NeedsPerson, match="Could not fetch"):
        once_indexed(base, IN_GERMAN)


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("de", "die Rechnungen", "eine Rechnung"),
        ("ru", "пароля", "паролем"),
        ("fr", "re\u0301servations", "réservation"),
        ("hi", "किताबें", "किताब"),
        ("zh", "如何导出预订", "导出"),
        ("ja", "ﾊﾟｽﾜｰﾄﾞを忘れた", "パスワード"),
        ("ko", "비밀번호를", "비밀번호"),
        ("th", "ฉันลืมรหัสผ่าน", "รหัสผ่าน"),
    ],
)
def test_words_meet_in_their_other_forms_and_without_spaces(language, one, other):
    assert set(terms_of(one, language)) & set(terms_of(other, language))


def test_an_article_is_in_the_language_of_its_text_whatever_its_theme_declares():
    assert written_in(GERMAN[EXPORT][1], "en") == "de"
    assert written_in("This page has not been translated yet, and so it is in English.", "de") == "en"
    assert written_in("PDF", "pt-br") == "pt"
