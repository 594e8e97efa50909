"""Composition from a shop, magazine looks and shipments, and decoding of the result."""

import csv
import json
import re
import shutil
from datetime import date

import pytest
from PIL import Image

from flows.context import open_run
from ingest.imports.reconciliation import Overlap
from sonify.composition import CompositionRequest, compose_pieces
from sonify.decoding import decode_midi
from sonify.midi import read_midi, write_midi
from sonify.notes import Note, group_chords
from sonify.pieces import list_pieces
from sonify.sequences import list_sequences, load_history
from sonify.shipments import import_shipments
from tests.support.commands import call_main
from tests.support.fixtures import save_photo, save_table
from tests.support.pipeline import run_stages
from tests.support.workspaces import query_published
from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace

CLIENT = "../Zoë's <b>"
SHIPMENTS = {
    "2026-01-01": ["red tee 0", "jeans 0"],
    "2026-01-08": ["dress 0"],
    "2026-01-15": ["red tee 1", "jeans 1"],
    "2026-01-29": ["red tee 2"],
}
STARS = {"red tee": 4.8, "jeans": 2.5, "dress": 3.8}


def save_shipments(path, sent, column="item"):
    rows = [{"client": CLIENT, "date": day, column: name} for day in sent for name in sent[day]]
    return save_table(path, rows)


@pytest.fixture(scope="module")
def source_workspace(tmp_path_factory):
    """A shop read in three weeks, two looks, and one client."""
    directory = tmp_path_factory.mktemp("music")
    rows = [
        {
            "date": day,
            "sku": f"{look} {seed}",
            "image": save_photo(directory, look, seed).name,
            "rating": stars,
            "rating_count": 90 + seed,
        }
        for day in ("2026-01-05", "2026-01-12", "2026-01-19")
        for look, stars in STARS.items()
        for seed in range(3)
    ]
    for look in ("red tee", "dress"):
        save_photo(directory / "looks", look, 7)
    workspace = Workspace(directory / "workspace")
    run_stages(workspace, save_table(directory / "shop.csv", rows), directory / "looks")
    import_shipments(workspace, save_shipments(directory / "sent.csv", SHIPMENTS))
    return workspace


@pytest.fixture
def workspace(source_workspace, tmp_path):
    return Workspace(shutil.copytree(source_workspace.root, tmp_path / "moved"))


def test_command_composes_every_kind_and_later_runs_keep_the_mappings(workspace, run):
    result = call_main(workspace, "sonify", "--csv")
    assert result.returncode == 0, result.stderr
    printed = list(csv.DictReader(result.stdout.splitlines()))
    assert len(printed) == 9
    for row in printed:
        assert row["wav"].startswith(str(workspace.export_directory / "music" / row["piece_id"]))
        assert read_midi(workspace.root / row["midi"])
        for picture in ("piano_roll", "matrices", "legend"):
            assert len(Image.open(row[picture]).getcolors(10**6)) > 20
    costs = sorted((row["piece_id"], row["mapping"], float(row["cost"])) for row in printed)
    query = "SELECT piece_id, mapping, cost FROM music_mappings ORDER BY ALL"
    assert query_published(workspace, query) == costs
    run()
    assert query_published(workspace, query) == costs
    assert query_published(workspace, "SELECT count(*), count(style_id) FROM shipments") == [(6, 6)]
    assert query_published(workspace, "SELECT DISTINCT len(box) FROM music_keys") == [(4,)]


def test_shipments_round_trip_through_midi_while_the_workspace_is_locked(workspace):
    with open_run(workspace):
        [piece] = compose_pieces(workspace, CompositionRequest("client", CLIENT))
    assert piece.directory.parent == workspace.export_directory / "music"
    compose_pieces(workspace, CompositionRequest("magazine"))  # The latest piece is now another.
    for mapping in piece.mappings:
        midi = mapping.files.midi
        category = {key.pitch: key.category for key in mapping.legend}
        chords = group_chords(read_midi(midi))
        assert [chord.start for chord in chords] == pytest.approx([0, 1, 2, 4])
        expected = [{"top", "trousers"}, {"dress"}, {"top", "trousers"}, {"top"}]
        assert [{category[pitch] for pitch in chord.onsets} for chord in chords] == expected
        by_loudness = sorted(read_midi(midi), key=lambda note: note.velocity)
        assert [category[n.pitch] for n in by_loudness] == [
            *["trousers"] * 2,
            "dress",
            *["top"] * 3,
        ]

        decoded = decode_midi(workspace, midi, CompositionRequest())
        assert (decoded.piece, decoded.mapping) == (piece, mapping.mapping)
        decoded_garments = decoded.garments
        assert [
            {g.category for g in decoded_garments if g.outfit == number and g.role == "worn"}
            for number in (1, 2, 3, 4)
        ] == expected


def test_external_midi_is_decoded_by_a_new_piece_and_then_by_the_latest(
    workspace, tmp_path, run_flow
):
    from flows.runs import run_dress  # noqa: PLC0415

    write_midi([Note(0, 1, 60)], song := tmp_path / "song.mid")
    decoded = decode_midi(workspace, song, CompositionRequest())
    assert list_pieces(workspace) == [decoded.piece]
    assert decoded.lookbook_path == decoded.piece.directory / "association-outfits.png"
    assert run_dress(workspace, song, "histogram").piece == decoded.piece


def test_recomposing_gives_identical_bytes_and_one_piece(workspace, tmp_path):
    write_midi([Note(0, 1, 60), Note(1, 2, 63), Note(1, 2, 67)], tmp_path / "minor.mid")
    contents = []
    for out in (None, tmp_path / "elsewhere"):
        [piece] = compose_pieces(
            workspace,
            CompositionRequest(
                "market", reference_path=tmp_path / "minor.mid", output_directory=out
            ),
        )
        contents.append({file.name: file.read_bytes() for file in piece.directory.iterdir()})
    assert contents[0] == contents[1] and len(contents[0]) == 15
    assert list_pieces(workspace) == [piece]
    assert {key.pitch for key in piece.mappings[1].legend} == {60, 63, 67}


def test_import_replaces_its_days_and_an_invalid_one_changes_nothing(workspace, tmp_path):
    before = load_history(workspace, "client", CLIENT)
    import_shipments(workspace, save_shipments(tmp_path / "again.csv", SHIPMENTS))
    invalid_path = save_shipments(tmp_path / "bad.csv", {"2026-01-01": ["dress 0", "cape 9"]})
    with pytest.raises(TrendloomError, match="row 3: there is no product 'cape 9'"):
        import_shipments(workspace, invalid_path)
    assert load_history(workspace, "client", CLIENT) == before
    corrected = save_shipments(tmp_path / "new.csv", {"2026-01-01": ["dress 0"]})
    import_shipments(workspace, corrected, overlap=Overlap(updates=["again.csv"]))
    first, second, *rest = load_history(workspace, "client", CLIENT).sequences[CLIENT]
    assert first.popularity == second.popularity and len(rest) == 2


def test_style_is_resolved_by_id_or_name_or_kept_as_a_label(workspace, tmp_path):
    [(style_id, name)] = query_published(
        workspace, "SELECT style_id, name FROM styles WHERE category = 'dress'"
    )
    sent = {"2026-03-01": [style_id], "2026-03-02": [name.upper()], "2026-03-03": ["Ankle boots"]}
    result = import_shipments(workspace, save_shipments(tmp_path / "styles.csv", sent, "style"))
    assert result.unknown_styles == ["Ankle boots"]
    history = load_history(workspace, "client", CLIENT)
    last = [
        history.styles[min(style_set.popularity)] for style_set in history.sequences[CLIENT][-3:]
    ]
    assert [(s.style_id, s.category) for s in last] == [
        (style_id, "dress"),
        (style_id, "dress"),
        (None, "shoes"),
    ]
    ids_path = save_shipments(tmp_path / "codes.csv", {"2026-03-01": [style_id, 70412]}, "style")
    assert len(import_shipments(workspace, ids_path).unknown_styles) == 2


def test_sequences_are_listed_and_an_unknown_name_lists_the_longest(source_workspace):
    assert [(row.kind, row.chords, row.last_on) for row in list_sequences(source_workspace)] == [
        ("client", 4, date(2026, 1, 29)),
        ("magazine", 2, None),
        ("market", 3, date(2026, 1, 19)),
    ]
    with pytest.raises(TrendloomError, match=r"no client 'Ann'.*longest are.*Zo"):
        compose_pieces(source_workspace, CompositionRequest("client", "Ann"))


def test_empty_workspace_names_the_requirements_and_shipments_suffice(run_flow, tmp_path):
    from flows.runs import run_analysis  # noqa: PLC0415

    bare = Workspace(tmp_path / "bare")
    run_analysis(bare)
    with pytest.raises(TrendloomError, match=r"no sequence.*import shipments"):
        compose_pieces(bare, CompositionRequest())
    sent = {"2026-03-01": ["jeans", "knits"], "2026-03-09": ["Jeans"]}
    import_shipments(bare, save_shipments(tmp_path / "sent.csv", sent, "style"))
    [piece] = compose_pieces(bare, CompositionRequest())
    legend = piece.mappings[0].legend
    assert {key.name: key.plays for key in legend} == {"Jeans": 2, "knits": 1}


def test_command_rejects_a_file_that_is_not_midi(source_workspace):
    result = call_main(source_workspace, "sonify", "--music", source_workspace.settings_path)
    assert (result.returncode, result.stderr) == (
        1,
        f"Error: {source_workspace.settings_path} is not a MIDI file.\n",
    )


def test_evaluate_qap_prints_the_cost_of_its_permutation(tmp_path):
    path = tmp_path / "three.dat"
    path.write_text("3\n\n0 5 0\n0 0 1\n0 0 0\n\n0 9 9\n9 0 2\n1 9 0\n")
    result = call_main(Workspace(tmp_path), "evaluate", "qap", path, "--seconds", "0.1")
    answer = {"file": str(path), "cost": 11, "permutation": [1, 2, 0], "is_optimal": True}
    assert json.loads(result.stdout) == answer


def test_planted_rising_styles_come_to_lead_the_market(demo):
    history = load_history(demo[0], "market", "Market")
    rising_pattern = re.compile("Yellow|Burgundy bomber|Green floral|.*Breton|Wide-leg")
    weeks = [
        [bool(rising_pattern.match(history.styles[style].name)) for style in week.popularity]
        for week in history.sequences["Market"]
    ]
    assert [len(week) for week in weeks] == [5] * 17
    assert sum(weeks[0]) == 0 and sum(weeks[-1]) >= 2


def test_market_sequence_has_the_largest_shares_of_any_category(demo):
    history = load_history(demo[0], "market", "Market")
    rows = query_published(demo[0], "SELECT week, style_id, share FROM style_weeks")
    for week in history.sequences["Market"]:
        shares = {style: share for day, style, share in rows if day == week.day}
        sequence_shares = [shares[history.styles[style].style_id] for style in week.popularity]
        assert sorted(sequence_shares) == pytest.approx(sorted(shares.values())[-5:])
