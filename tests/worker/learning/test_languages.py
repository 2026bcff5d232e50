"""What English mail has taught, and the saved answers, serve other languages too."""

from cases.model import now
from cases.storage import keys
from cases.storage.answers import SavedAnswer, SavedAnswers
from cases.storage.lessons import Lessons
from judgement.learned.experience import Experience
from judgement.learned.teaching import Exchange, lesson_from
from tests.worker.learning.test_daily import ACCOUNTANT, EXPORT, LINK, first, teach
from worker.setup.services import open_docs
from worker.upkeep.forgetting import forget

DUTCH = "Jaarafsluiting\nOnze accountant wil de cijfers van vorig jaar voor de belastingaangifte. Waar vind ik die?"


def test_english_lessons_answer_dutch_mail_until_they_are_removed(office):
    docs = office.services.docs
    before = docs.search(DUTCH)
    teach(office, ACCOUNTANT, LINK, ["al"])
    assert not before.answerable and first(office, DUTCH) == (EXPORT, False)
    teach(office, ACCOUNTANT, LINK, ["ed", "jo"])
    assert docs.search(DUTCH).vouched and office.redis.hlen(keys.LESSON_VECTORS) == 3
    forget(office.redis, office.settings, "al@customer.example")
    assert office.redis.hlen(keys.LESSON_VECTORS) == 2
    lessons = Lessons(office.redis)
    lessons.remove(ids := lessons.ids())
    lessons.keep_multilingual_vector(ids[0], b"made while it was being removed")
    assert not office.redis.exists(keys.LESSON_VECTORS)
    assert docs.search(DUTCH).confidence == before.confidence


def test_english_mail_leaves_no_multilingual_vectors(office):
    teach(office, ACCOUNTANT, LINK, ["al", "ed", "jo"])
    assert first(office)[0] == EXPORT and not office.redis.exists(keys.LESSON_VECTORS)


def test_lessons_that_are_only_in_memory_count_too(office):
    docs = open_docs(office.settings)
    docs.voters = Experience(None)
    for sender in "abc":
        docs.voters.add(lesson_from(Exchange(*ACCOUNTANT, LINK, now(), sender), docs))
    assert (found := docs.search(DUTCH)).vouched and found.sources[0].article == EXPORT


def test_a_reviewer_s_translation_of_our_draft_does_not_count_against_its_article(office):
    answer = "Open Rapporten, kies een periode en klik op de knop om het bestand te downloaden."
    lesson = lesson_from(Exchange(*DUTCH.split("\n"), answer, now()), office.services.docs, "edited", offered=[EXPORT])
    assert lesson.gist.unfit == []


def test_a_saved_answer_is_found_from_another_language_and_in_the_customer_s_own_first(office):
    answers, docs = SavedAnswers(office.redis), office.services.docs
    german = "\nKann ich meinen Kunden auch Geschenkgutscheine verkaufen?"
    text = "You can sell gift vouchers to your clients: open Sales and choose Vouchers."
    answers.add(original := SavedAnswer(title="Selling gift vouchers", text=text))
    found = docs.search(german)
    assert found.answerable and (found.sources[0].article, found.sources[0].language) == (original.name, "en")
    text = "Sie können Ihren Kunden Geschenkgutscheine verkaufen: Öffnen Sie den Verkauf und wählen Sie Gutscheine."
    answers.add(SavedAnswer(title="Geschenkgutscheine verkaufen", text=text))
    assert (found := docs.search(german)).answerable and found.sections == (text,)
    found = docs.search("\nCan I sell gift vouchers to my clients?")
    assert found.answerable and found.sources[0].article == original.name
