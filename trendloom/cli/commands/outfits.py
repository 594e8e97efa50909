"""`recommend complements` and `recommend outfit`."""

import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from trendloom.cli.output import (
    format_optional,
    print_csv,
    print_json,
    print_line,
    print_message,
    print_table,
    warn_if_simulated,
)
from trendloom.cli.parameters import (
    NO_SCOPE,
    Count,
    ExclusiveCsvFlag,
    ExclusiveJsonFlag,
    InjectedWorkspace,
    ScopeOptions,
    define_exclusive_group,
)
from warehouse.errors import TrendloomError
from warehouse.workspace import Workspace
lazy from recommend.outfits import queries
lazy from recommend.outfits.candidates import Piece
lazy from recommend.outfits.lookup import PieceReference, detect_pieces
lazy from warehouse.csv_export import get_row_values
lazy from warehouse.formatting import format_price
lazy from warehouse.publication import Publication, open_publication

_PIECE_COLUMNS = (
    "piece_id", "product_id", "name", "source", "category", "department", "url", "price", "currency"
)  # fmt: skip
_SCORE_FORMATS = {"affinity": ".2f", "standing": ".0%"}
_NO_SUGGESTION = "There is nothing to suggest: no other such piece is in scope."
_UNTIL_NEXT_OPTION = Parameter(consume_multiple=1, allow_leading_hyphen=False)
_ADDITION = define_exclusive_group("What to add")


def recommend_complements(
    piece: str,
    /,
    *,
    limit: Count = 3,
    json: ExclusiveJsonFlag = False,
    csv: ExclusiveCsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """List what goes with a garment, by default from its own department.

    Example: trendloom recommend complements jacket.jpg --price mid

    Args:
        piece: A garment's, product's or imported item's id, a SKU, a URL, a name, or a photo.
        limit: How many pieces to list per category.
    """
    csv_rows: list[list[object]] = []
    with open_publication(workspace) as publication:
        for reference in _resolve_pieces(workspace, publication, [piece]):
            subject, matches = queries.list_complements(
                publication, reference, scope.to_scope(), limit
            )
            if csv:
                csv_rows += [_list_csv_cells(row, row.affinity, subject.name) for row in matches]
            elif json:
                _print_piece_json(matches, {"with": subject.name})
            else:
                print_line(f"With {subject.name} ({subject.category}):")
                _print_piece_table(matches, "affinity")
        if csv:
            print_csv((*_PIECE_COLUMNS, "affinity", "with"), csv_rows)
        _print_caveats(publication, for_complements=True)


def recommend_outfit(
    pieces: list[str],
    /,
    *,
    fill: Annotated[str | None, _ADDITION, Parameter(metavar="CATEGORY")] = None,
    choices: Annotated[list[str] | None, _ADDITION, _UNTIL_NEXT_OPTION] = None,
    complete: Annotated[bool, _ADDITION] = False,
    limit: Count = 3,
    json: ExclusiveJsonFlag = False,
    csv: ExclusiveCsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> None:
    """Score an outfit and swap its weakest piece, or find what to add to it.

    Example: trendloom recommend outfit shirt.jpg jeans.jpg --fill shoes

    Args:
        pieces: Each is an id, a SKU, a URL, a name, or a photo.
        fill: Find the best pieces of this category, by default from the outfit's department.
        choices: Rank these pieces.
        complete: Add every part that the outfit lacks.
        limit: How many pieces to list per category.
    """
    with open_publication(workspace) as publication:
        outfit = _resolve_pieces(workspace, publication, pieces)
        if complete:
            look = queries.complete_look(publication, outfit, scope.to_scope())
            if len(look) < 2:
                raise TrendloomError(
                    "There is nothing to add: no other part of a look is in scope."
                )
            if missing_parts := queries.describe_missing_parts(look):
                print_message(missing_parts)
            outfit += [piece.piece_id for piece in look[len(outfit) :] if piece.piece_id]
        if fill or choices:
            additions = queries.fill_blank(
                publication,
                outfit,
                scope.to_scope(),
                category=fill,
                choices=_resolve_pieces(workspace, publication, choices or []),
                limit=limit,
            )
            if csv:
                print_csv((*_PIECE_COLUMNS, "standing"), additions)
            elif json:
                _print_piece_json(additions, {})
            else:
                _print_piece_table(additions, "standing")
        else:
            result = queries.score_outfit(publication, outfit, scope.to_scope(), limit)
            if csv:
                _print_score_csv(result)
            elif json:
                print_json(asdict(result))
            else:
                _print_score_text(result)
        _print_caveats(publication, for_complements=False)


def _resolve_pieces(
    workspace: Workspace, publication: Publication, names: list[str]
) -> list[PieceReference]:
    """Return `names` with each photo's path replaced by the garments detected in it."""
    references: list[PieceReference] = []
    for name in names:
        if not os.path.isfile(name):  # noqa: PTH113 - Path raises on a long URL.
            references.append(name)
            continue
        try:
            references += detect_pieces(workspace, publication, Path(name))
        except TrendloomError as error:
            raise TrendloomError(f"{name}: {error}") from error
    return references


def _print_caveats(publication: Publication, *, for_complements: bool) -> None:
    print_message(queries.describe_model(publication, for_complements=for_complements))
    warn_if_simulated(publication)


def _list_csv_cells(piece: Piece, *extra_cells: object) -> list[object]:
    return [*get_row_values(piece, _PIECE_COLUMNS), *extra_cells]


def _print_score_csv(result: queries.OutfitScore) -> None:
    rows = [
        _list_csv_cells(piece, piece.standing, "weakest" if piece is result.weakest else "piece")
        for piece in result.pieces
    ]
    rows += [_list_csv_cells(piece, piece.standing, "swap") for piece in result.swaps]
    print_csv((*_PIECE_COLUMNS, "standing", "role"), rows)


def _print_score_text(result: queries.OutfitScore) -> None:
    _print_piece_table(result.pieces, "standing")
    if result.score is None or not result.weakest:
        print("\nNo score: there is nothing in these categories to compare the pieces with.")
        return
    print(f"\nScore: {100 * result.score:.0f} of 100, where a blind pick gets 50.")
    print_line(f"Weakest piece: {result.weakest.name}")
    print("Better in its place:" if result.swaps else "Nothing would do better in its place.")
    if result.swaps:
        _print_piece_table(result.swaps, "standing")


def _print_piece_json(pieces: Sequence[Piece], leading_fields: dict[str, object]) -> None:
    if not pieces:
        print_message(_NO_SUGGESTION)
    for piece in pieces:
        print_json(leading_fields | asdict(piece))


def _print_piece_table(pieces: Sequence[Piece], score_field: str) -> None:
    if not pieces:
        print_message(_NO_SUGGESTION)
        return
    header = ("Category", "Piece", "Id", "Source", "Price", score_field.title())
    lines = (
        [
            *map(format_optional, (piece.category, piece.name, piece.piece_id, piece.source)),
            format_price(piece.price, piece.currency),
            format_optional(getattr(piece, score_field), _SCORE_FORMATS[score_field]),
        ]
        for piece in pieces
    )
    print_table(header, lines, header[-2:])
