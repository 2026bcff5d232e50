import pytest

from basics.sentences import sentences


@pytest.mark.parametrize(
    "cut",
    [
        "It broke.| can you look?| Thanks!",
        "Ask Dr. Lee, e.g. at 9 a.m. on Monday.| She knows.",
        "1. Open Reports.| 2. Pick one.",
        "It costs 5.| Is that right?",
        'It says "Saved."| Then it hangs.',
        'Click "Sure?" and wait.',
        "Save the file.|Then close it.",
        "Import System.Data from example.com first.",
        "A wrapped\nline|\n\nAnother paragraph",
        "壊れた。|助けて。",
        "怎么办?|账号被盗了!|请打开 文件.pdf",
        "खाता नहीं खुल रहा।| मदद करें।",
        "أين ملفاتي؟| ساعدوني",
    ],
)
def test_text_is_cut_at_the_bars(cut):
    assert sentences(cut.replace("|", "")) == [part.strip() for part in cut.split("|")]
