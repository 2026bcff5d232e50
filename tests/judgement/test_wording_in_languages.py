"""The wording and the check of replies in other languages than English."""

import pytest

from backends.knowledge.blocks import Block, tidy
from backends.knowledge.passages import Passage, cut
from backends.knowledge.sections import sections_of
from cases.model import Source
from judgement.answering.framing import frame, is_only_frame, without_translated_frame
from judgement.answering.voice import ENGLISH, Texts, shipped, shipped_languages
from judgement.answering.wording import Answer, compose, language_of_reply, whole_sentences, without_frame
from judgement.draft_check import check_draft
from judgement.draft_check.risks import risk_faults
from worker.setup.wording_settings import WordingSettings

VOICE = WordingSettings().voice
ARTICLE = "Exports hold up to 1,500 rows and last seven days. See https://help.example/export or ask help@a.example."


def quoted(text, written_in, customers):
    source = Source(article="a.md", title="Export", text=text, url="https://help.example/a", language=written_in)
    return compose([Answer(text, source, quoted=True, language=written_in)], VOICE, name="Maya", language=customers)


@pytest.mark.parametrize("code", shipped_languages())
def test_each_shipped_language_has_every_text_and_knows_its_own_frame(code):
    assert WordingSettings(texts={code: shipped(code)}).texts[code].keys() == set(Texts._fields)
    texts, reply = VOICE.speaking(code), quoted("Click Export.", "en", code)
    assert "{" not in reply and "English" not in reply and texts.article_language.partition("{")[0] in reply
    assert language_of_reply(reply, VOICE, code) == code
    for name in ("Maya", ""):
        empty = frame(texts, name)
        written = empty.replace("\n\n\n\n", "\n\nOK 42.\n\n")
        assert is_only_frame(empty, VOICE) and not is_only_frame(written, VOICE)
        assert without_translated_frame(written, VOICE) == without_frame(written, code) == "OK 42."
    assert "unchecked_steps" not in risk_faults(["."], "", code)


def test_a_reply_names_the_articles_language_only_where_it_is_not_the_customers():
    assert "\n\nDer folgende Hilfeartikel ist auf Englisch.\n\n" in quoted("Click.", "en", "de")
    assert "\n\nThe following help article is in German.\n\n" in quoted("Klicken.", "de", "en")
    assert "folgende" not in quoted("Klicken.", "de", "de")
    assert "following" not in quoted("Click.", "en", None) + quoted("Click.", "en", "sw") + quoted(
        "Click.", "en", "und"
    )


@pytest.mark.parametrize("lines", [["Gehen Sie so vor:"], [f"{n}. {'Klicken Sie hier. ' * 15}" for n in range(1, 20)]])
def test_what_the_search_adds_to_a_cut_section_is_not_left_in_english(lines):
    (section,) = sections_of([Passage("", line) for line in lines])
    reply = quoted(section.text, "de", "de")
    assert "(Der Rest steht im Artikel.)" in reply and "article" not in reply and "steps" not in reply


@pytest.mark.parametrize(
    "text",
    [
        "設定を開きます。「保存しますか？」と表示されます。CSVを選びます。",
        "打开设置。点击导出！文件会下载。",
        "ส่งออกได้ถึง 31 ธ.ค. เปิดการตั้งค่าแล้วกดส่งออก",
        "افتح الإعدادات. هل ظهر الزر؟ اضغط على تصدير.",
    ],
)
def test_a_quotation_keeps_its_script_as_it_is(text):
    assert [section.text for section in sections_of(cut([Block(tidy(text))]))] == [text]


def test_a_wrapped_japanese_line_is_joined_without_a_space():
    assert tidy("設定" * 30 + "\nを開きます。") == "設定" * 30 + "を開きます。"


@pytest.mark.parametrize(
    ("language", "draft", "faults"),
    [
        ("de", "Ein Export hat bis zu 1.500 Zeilen und bleibt 7 Tage erhalten: https://help.example/export", []),
        ("de", "Ein Export hat bis zu 2.500 Zeilen und bleibt lange erhalten.", ["invented_number"]),
        ("de", "Schreiben Sie uns bitte an geld@b.example, dann geht es weiter.", ["invented_contact"]),
        ("de", "Löschen Sie zuerst Ihr Konto und exportieren Sie dann die Daten.", ["risky_step"]),
        ("de", "You can export the rows, and they last for seven days.", ["wrong_language"]),
        ("de", "Um die Daten zu exportieren, gehen Sie bitte so vor:", ["cut_off"]),
        ("ja", "最大１５００行です。詳しくはhttps://help.example/exportをご覧ください。", []),
        ("ja", "詳しくはhttps://other.example/exportをご覧ください。", ["invented_link"]),
        ("ar", "يمكنك تصدير ١٥٠٠ صف في كل مرة.", []),
        ("ar", "يمكنك تصدير ٩٠٠ صف في كل مرة.", ["invented_number"]),
        ("th", "ส่งออกได้สูงสุด 1,500 แถวต่อครั้ง", []),
    ],
)
def test_another_language_is_never_passed_and_its_facts_are_still_checked(language, draft, faults):
    assert list(check_draft(draft, mail="?", sources=[ARTICLE], language=language)) == [*faults, "unchecked_language"]


def test_an_english_draft_from_a_german_article_is_not_passed():
    found = check_draft("Click Export.", mail="How?", sources=["Klicken Sie auf Export."], source_languages=["de"])
    assert list(found) == ["unchecked_language"]


@pytest.mark.parametrize(
    ("step", "language", "mail", "theirs", "faults"),
    [
        ("Löschen Sie den Ordner.", "de", "Der Start dauert lange.", "de", ["risky_step"]),
        ("Löschen Sie den Ordner.", "de", "Wie lösche ich den Ordner?", "de", []),
        ("Löschen Sie den Ordner.", "de", "How do I delete it?", "en", []),
        ("フォルダーを削除します。", "ja", "起動が遅いです。", "ja", ["risky_step"]),
        ("「Delete」を押します。", "ja", "起動が遅いです。", "ja", ["risky_step"]),
        ("Click Delete.", "en", "Mon espace est lent.", "fr", ["risky_step"]),
        ("Click Delete.", "en", "Comment supprimer un dossier ?", "fr", []),
        ("Fungua mipangilio.", "sw", "Habari", "sw", ["unchecked_steps"]),
    ],
)
def test_a_step_that_deletes_must_be_asked_for_in_any_language(step, language, mail, theirs, faults):
    assert list(risk_faults([step], mail, language, theirs)) == faults


def test_a_reply_at_its_length_limit_ends_at_its_own_kind_of_full_stop():
    assert whole_sentences("सेटिंग खोलें। फिर निर्") == "सेटिंग खोलें।"


def test_a_reviewers_english_reply_is_not_called_arabic():
    assert language_of_reply(f"Hello,\n\n{ENGLISH.automatic_notice}", VOICE, "ar") == "en"
