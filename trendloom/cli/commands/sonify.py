"""`sonify`, `import shipments` and `evaluate qap`."""

from dataclasses import asdict, astuple, fields
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from trendloom.cli.output import (
    print_csv,
    print_dataclass_csv,
    print_json,
    print_line,
    print_message,
    print_table,
)
from trendloom.cli.parameters import (
    NO_OVERLAP,
    CsvFlag,
    DateOrder,
    Encoding,
    InjectedWorkspace,
    OverlapOptions,
    define_bounds,
    define_exclusive_group,
)
from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace
lazy from sonify.composition import CompositionRequest, compose_pieces, validate_request
lazy from sonify.decoding import DecodedMusic, decode_midi
lazy from sonify.pieces import MappingFiles, MusicPiece, PieceMapping
lazy from sonify.qaplib import solve_files
lazy from sonify.sequences import list_sequences, select_sequences
lazy from sonify.shipments import import_shipments
lazy from trendloom.cli.flow_session import compose_and_publish, publish_changes
lazy from warehouse.csv_export import get_row_values
lazy from warehouse.formatting import SIMULATED_CAVEAT, format_count

_MAX_EXAMPLE_COUNT = 5
_COST_COLUMNS = ("cost_before", "cost_by_frequency", "cost")
_SEQUENCE = define_exclusive_group("Sequence")
_MODE = define_exclusive_group("Mode")
_SECONDS = define_bounds(float, 0.001, 3600, "a number of seconds from 0.001 to 3600")


def sonify_sequences(
    *,
    client: Annotated[str | None, _SEQUENCE] = None,
    magazine: Annotated[str | None, _SEQUENCE] = None,
    market: Annotated[bool, _SEQUENCE] = False,
    no_publish: Annotated[bool, _MODE] = False,
    list_only: Annotated[bool, _MODE, Parameter(name="--list")] = False,
    backwards: Annotated[Path | None, _MODE] = None,
    mapping: Literal["histogram", "association", "transition"] | None = None,
    music: Path | None = None,
    out: Path | None = None,
    csv: CsvFlag = False,
    workspace: InjectedWorkspace,
) -> None:
    """Set shipments, magazine looks or the market's weeks to music.

    Example: trendloom sonify --market --music tune.mid

    Args:
        client: Only this client's shipments.
        magazine: Only this source's looks.
        market: Only each week's leading styles.
        no_publish: Compose, but leave the SQL views to the next run.
        list_only: List the sequences instead.
        backwards: Decode this MIDI file into outfits instead.
        mapping: The mapping for --backwards. Default: the file's own, else association.
        music: The reference MIDI file. Default: a built-in tune.
        out: The output directory. Default: exports/music in the workspace.
    """
    if mapping and not backwards:
        raise TrendloomError("--mapping goes with --backwards. Composing writes all three.")
    if client is not None:
        request = CompositionRequest("client", client, music, out)
    elif magazine is not None:
        request = CompositionRequest("magazine", magazine, music, out)
    else:
        request = CompositionRequest("market" if market else None, None, music, out)

    if list_only:
        _print_sequences(workspace, as_csv=csv)
    elif backwards:
        _print_decoded_music(decode_midi(workspace, backwards, request, mapping), as_csv=csv)
    elif no_publish:
        _print_pieces(compose_pieces(workspace, request), as_csv=csv)
    else:
        validate_request(workspace, request)  # Before the workspace is locked or migrated.
        pieces, report = compose_and_publish(workspace, request)
        _print_pieces(pieces, as_csv=csv)
        print_message(*report.notes)


def _print_pieces(pieces: list[MusicPiece], *, as_csv: bool) -> None:
    if any(piece.is_simulated for piece in pieces):
        print_message(SIMULATED_CAVEAT)
    if as_csv:
        columns = ("piece_id", "mapping", *_COST_COLUMNS, "is_optimal")
        rows = (
            [*get_row_values(mapping, columns), *astuple(mapping.files)]
            for piece in pieces
            for mapping in piece.mappings
        )
        print_csv([*columns, *(field.name for field in fields(MappingFiles))], rows)
        return
    header = ("Mapping", "Distance before", "By frequency", "After", "Optimal")
    for piece in pieces:
        chords = format_count(piece.chords, "chord")
        if piece.chords_left_out:
            chords = f"the last {chords} of {piece.chords + piece.chords_left_out:,}"
        print_line(f"{piece.title}: {chords}, {piece.seconds:.0f} s, after {piece.reference}")
        print_table(header, map(_format_mapping, piece.mappings), header[1:4])
        print_line(f"MIDI, WAV and pictures: {piece.directory}")
        print()


def _format_mapping(mapping: PieceMapping) -> list[str]:
    costs = (f"{cost:.3f}" for cost in get_row_values(mapping, _COST_COLUMNS))
    return [mapping.mapping, *costs, "proved" if mapping.is_optimal else "not proved"]


def _print_sequences(workspace: Workspace, *, as_csv: bool) -> None:
    # Without a sequence, `select_sequences` raises an error that names the missing data.
    sequences = list_sequences(workspace) or select_sequences(workspace, None, None)
    if as_csv:
        print_dataclass_csv(sequences)
    else:
        lines = ([str(value or "") for value in astuple(sequence)] for sequence in sequences)
        print_table(("Kind", "Name", "Chords", "From", "To"), lines, ("Chords",))


def _print_decoded_music(result: DecodedMusic, *, as_csv: bool) -> None:
    piece = result.piece
    if piece.is_simulated:
        print_message(SIMULATED_CAVEAT)
    print_message(f"By the {result.mapping} mapping of: {piece.title}, after {piece.reference}")
    if as_csv:
        print_dataclass_csv(result.garments)
    else:
        worn_garments = (garment for garment in result.garments if garment.role != "spare")
        outfits = groupby(worn_garments, lambda garment: (garment.outfit, garment.second))
        lines = (
            [
                str(number),
                f"{second:.2f}",
                ", ".join(f"{garment.name} ({garment.note})" for garment in garments),
            ]
            for (number, second), garments in outfits
        )
        print_table(("#", "Second", "Outfit"), lines, ("#", "Second"))
    if result.skipped_chord_count:
        chords = format_count(result.skipped_chord_count, "chord")
        print_message(f"The limit leaves out the last {chords}.")
    print_message(f"The first outfits are pictured in {result.lookbook_path}")


def import_shipments_file(
    file: Path,
    /,
    *,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    overlap: OverlapOptions = NO_OVERLAP,
    workspace: InjectedWorkspace,
) -> None:
    """Import what each client was sent, and when.

    Example: trendloom import shipments june.csv --add

    Args:
        file: CSV or XLSX, with client, date, and item or style.
    """
    result = import_shipments(workspace, file, date_order, overlap.to_overlap(), encoding)
    clients = format_count(result.client_count, "client")
    print_line(f"Imported {format_count(result.shipment_count, 'shipment')} to {clients}.")
    print_message(*result.notes)
    if styles := result.unknown_styles:
        print_message(
            f"This workspace has no photo for {format_count(len(styles), 'style')}, such as: "
            + ", ".join(styles[:_MAX_EXAMPLE_COUNT])
        )
    publish_changes(workspace)
    print_message("Hear them with `trendloom sonify`.")


def solve_qap_files(
    files: list[str], /, *, seconds: Annotated[float | None, _SECONDS] = None
) -> None:
    """Solve quadratic assignment problems, and print a JSON line for each.

    Example: trendloom evaluate qap nug12.dat --seconds 5

    Args:
        files: Instances in QAPLIB's format.
        seconds: The time limit for each file. Default: the fixed effort that a mapping gets.
    """
    for result in solve_files(files, seconds):
        print_json(asdict(result))
