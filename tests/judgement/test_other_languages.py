import pytest

from bench import example_vectors, foreign_holds
from bench.holds import DATA, read
from judgement import multilingual
from judgement.holds import find_sensitive, foreign_meaning
from judgement.holds.finding import every_sign, needs_multilingual
from judgement.holds.foreign import written_in
from judgement.holds.pieces import pieces_of
from judgement.requests.foreign import asks_several_things
from judgement.said import what_was_said, why_no_request
from judgement.saved import unpacked


def test_emergencies_are_urgent_and_routine_mail_is_not():
    found = foreign_holds.figures("final")
    assert found["emergencies, urgent"][0] >= 29  # of 31
    assert found["need a person, held"][0] >= 45  # of 46
    assert found["routine, urgent"][0] <= 2  # of 24
    assert found["routine, any hold or doubt"][0] <= 8


def test_the_vector_of_every_example_ships():
    shipped = set(unpacked(multilingual.SHIPPED.read_bytes())["keys"])
    missing = [text for text in example_vectors.texts() if multilingual.key_of(text) not in shipped]
    assert not missing, "Run: python -m bench.example_vectors"


def test_no_mail_of_the_benchmark_is_trained_on():
    taught = [text for text in foreign_meaning.examples() if len(text.encode()) > 40]
    assert not [text for row in read(DATA / "foreign_mail.jsonl") for text in taught if text in row["body"]]


@pytest.mark.parametrize(
    ("text", "code"),
    [("Konto gehackt!!", "de"), ("号被盗了", "zh"), ("Взломали!", "ru"), ("CSV export broken", None), ("Thx", None)],
)
def test_the_language_of_a_few_words(text, code):
    assert written_in("", text) == code


@pytest.mark.parametrize(
    "text",
    [
        "problema di accesso al server di backup",
        "el server no responde",
        "Ho cambiato la password del server come fare per il backup?",
        "Как настроить домен shop.example.com ?",
    ],
)
def test_english_loans_and_addresses_do_not_make_a_short_mail_english(text):
    assert written_in("", text)


def test_plain_russian_is_named():
    assert written_in("", "Как настроить почту?") == "ru"


@pytest.mark.parametrize(
    "text", ["pro rata refund per invoice", "I can't unpack them or delete.", "rename la jolla workspace to del mar"]
)
def test_odd_english_needs_no_other_encoder(text):
    assert not needs_multilingual("", text)


@pytest.mark.parametrize(
    ("text", "several"),
    [
        (
            "Se stampo il turno la pagina esce bianca. Ho reinstallato tutto due volte. Capita anche ad altri?",
            False,
        ),
        ("Wo stelle ich die Schriftgröße ein? Nebenbei, der Kalender zeigt keine Feiertage mehr an.", True),
    ],
)
def test_a_story_is_one_request_and_a_further_fault_is_another(text, several):
    assert asks_several_things(text) == several


def test_foreign_words_above_an_english_error_are_no_signature():
    body = "me robaron la cuenta y cambiaron el correo y la clave\n\nError: your password is not correct"
    assert "security" in find_sensitive("", body)


def test_a_long_sentence_without_spaces_is_cut_and_nothing_is_left_out():
    sentence = "".join(chr(0x4E00 + number) for number in range(200))
    pieces = list(pieces_of(sentence))
    assert max(map(len, pieces)) < 60 and set("".join(pieces)) == set(sentence)


@pytest.mark.parametrize(
    "body",
    [
        "我们用了两年，大家都很喜欢。最近搬了新办公室。请问怎么导出报表？我们的律师会起诉你们。新的颜色很好看。",
        "Hi,\n\nHow do I export the list of bookings? We need it for our meeting.\n\nMi abogado los va a demandar.",
    ],
)
def test_a_buried_threat_is_found(body):
    assert "legal" in find_sensitive("Export", body)


def test_a_language_that_the_encoder_does_not_know_is_held_even_if_it_is_listed():
    signs = every_sign("", "Habari, ninawezaje kubadilisha nenosiri la akaunti yangu leo?", languages=["sw"])
    assert "sw" in [sign.words for sign in signs if sign.hold == "language"]


@pytest.mark.parametrize(
    ("text", "asks"), [("Merci beaucoup, tout fonctionne maintenant.", False), ("Grazie, ma il problema resta.", True)]
)
def test_foreign_thanks_ask_nothing_unless_they_go_on(text, asks):
    assert bool(why_no_request(what_was_said("", text))) != asks
