import pytest
from hypothesis import given
from hypothesis import strategies as st

from warehouse.errors import TrendloomError
from warehouse.settings import Source, load_settings
from warehouse.settings_editor import save_sources


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("verticles = []", "verticles: no such setting"),
        ('verticals = ["tshirts"]', "'tshirts' is none of top"),
        ("[crawl]\ndelay = -1", "crawl.delay"),
        ('\n\nverticals = ["top]\n', "line 3"),
        ('[[sources]]\nname = "a"\nlocation = []', "sources.1.location: no such setting"),
        ('[[sources]]\nname = "a"\nlocations = []\n' * 2, "two sources are named 'a'"),
    ],
)
def test_invalid_settings_error_names_the_key_or_line(tmp_path, text, expected_message):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(TrendloomError, match=expected_message):
        load_settings(tmp_path / "t.toml")


@pytest.mark.parametrize(
    "sources_toml",
    [
        '[[sources]]\nname = "a"\nlocations = ["x"]\n',
        'sources = [{name = "a", locations = ["x"]}]\n',
    ],
)
def test_save_sources_preserves_comments_and_other_tables(tmp_path, sources_toml):
    path = tmp_path / "t.toml"
    path.write_text(f"# Mine\n{sources_toml}\n[crawl]\ndelay = 3  # Gently\n")
    sources = (Source(name="a", locations=("x", "y")), Source(name="b", locations=("z",), own=True))
    save_sources(path, sources)
    assert load_settings(path).sources == sources
    assert "# Mine" in path.read_text() and "delay = 3  # Gently" in path.read_text()


@given(st.text(min_size=1), st.text())
def test_any_name_and_location_round_trip(tmp_path_factory, name, location):
    path, source = tmp_path_factory.mktemp("s") / "t.toml", Source(name=name, locations=(location,))
    save_sources(path, [source])
    assert load_settings(path).sources == (source,)


def test_column_overrides_are_saved_inline_and_can_be_removed(tmp_path):
    path = tmp_path / "trendloom.toml"
    for columns in ({"price": "VK", "list_price": ""}, {"price": 'Preis "neu"'}, {}):
        sources = (
            Source(name="a", locations=("a.csv",), columns=columns, encoding="cp1250"),
            Source(name="b", locations=("b.csv",)),
        )
        save_sources(path, sources)
        assert load_settings(path).sources == sources


@pytest.mark.parametrize(
    ("line", "cause"),
    [("columns = {prise = 'VK'}", "'prise' is none of"), ("encoding = 'zip'", "no text encoding")],
)
def test_unknown_column_name_or_encoding_is_an_error(tmp_path, line, cause):
    path = tmp_path / "trendloom.toml"
    path.write_text(f"[[sources]]\nname = 'a'\nlocations = []\n{line}\n")
    with pytest.raises(TrendloomError, match=cause):
        load_settings(path)


def test_settings_with_credentials_are_private(tmp_path):
    path = tmp_path / "trendloom.toml"
    save_sources(path, [Source(name="a", locations=("https://ann:secret@shop.example/",))])
    assert path.stat().st_mode & 0o077 == 0
