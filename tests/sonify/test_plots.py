import pytest
from matplotlib import get_data_path
from matplotlib.font_manager import fontManager

from sonify import fonts
from sonify.plots import Card, plot_legend, save_figure


@pytest.fixture(autouse=True)
def use_bundled_fonts(monkeypatch):
    """Hide the system's fonts, which differ between machines."""
    bundled = [entry for entry in fontManager.ttflist if entry.fname.startswith(get_data_path())]
    monkeypatch.setattr(fontManager, "ttflist", bundled)
    yield
    fonts.fit_text.cache_clear()
    fonts._find_font_family.cache_clear()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Жанна Ζωή Işıl محمد", "Жанна Ζωή Işıl محمد"),  # noqa: RUF001
        ("Zoë 深圳", "Zoë ShenZhen"),
        ("भारत\na\x07b", "bhart ab"),
    ],
)
def test_only_words_without_glyphs_are_transliterated(text, expected):
    assert fonts.fit_text(text, 12, 1000)[0] == expected


def test_glyph_missing_from_the_default_font_uses_a_fallback():
    text, font = fonts.fit_text("\N{HIRAGANA LETTER NO}", 12, 1000)
    assert text == "\N{HIRAGANA LETTER NO}" and len(font.get_family()) == 2


@pytest.mark.filterwarnings("error")
def test_user_text_is_drawn_literally_and_within_the_figure(tmp_path):
    name = r"$\frac$ 深圳"
    figure = plot_legend([Card(None, 60, name, None)], name + "W" * 300)
    save_figure(figure, tmp_path / "legend.png")
    assert figure.texts[-1].get_text() == r"$\frac$ ShenZhen"
    assert figure.texts[0].get_window_extent().x1 < figure.bbox.width
