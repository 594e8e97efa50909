"""`score`."""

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
    truncate_name,
    warn_if_simulated,
)
from trendloom.cli.parameters import (
    NO_SCOPE,
    ExclusiveCsvFlag,
    ExclusiveJsonFlag,
    InjectedWorkspace,
    ScopeOptions,
    define_bounds,
)
from warehouse.csv_export import get_row_values
from warehouse.taxonomy import CATEGORIES
lazy from encode.inference import NoGarmentError
lazy from rank.popularity.photo_scoring import GarmentScore, score_photo
lazy from rank.popularity.queries import format_demand, format_star_interval
lazy from rank.styles.look_alikes import LookAlike
lazy from warehouse.formatting import format_price
lazy from warehouse.photos import UnreadablePhotoError, list_photo_files
lazy from warehouse.publication import open_publication

_GARMENT_COLUMNS = ("category", "colour", "box", "confidence", "verdict")
_PREDICTION_COLUMNS = ("popularity", "popularity_low", "popularity_high")
_DEMAND_COLUMNS = ("demand", "demand_low", "demand_high")
_LOOK_ALIKE_COLUMNS = (
    "likeness", "product_id", "source", "name", "url", "price", "currency", "rating",
    "rating_count",
)  # fmt: skip
_CSV_HEADER = (
    "file",
    *_GARMENT_COLUMNS,
    *_PREDICTION_COLUMNS,
    "style_id",
    "style",
    *(f"look_alike_{column}" for column in _LOOK_ALIKE_COLUMNS),
    *_DEMAND_COLUMNS,
)


def score_designs(
    photos: list[str],
    /,
    *,
    category: Annotated[str | None, Parameter(choices=CATEGORIES)] = None,
    limit: Annotated[int, define_bounds(int, 1, 100, "a whole number from 1 to 100")] = 5,
    json: ExclusiveJsonFlag = False,
    csv: ExclusiveCsvFlag = False,
    scope: ScopeOptions = NO_SCOPE,
    workspace: InjectedWorkspace,
) -> int:
    """Predict a design's popularity, and find its style and look-alikes.

    Example: trendloom score sketch.png --category dress

    Args:
        photos: Photos, sketches, or directories of them. One that fails does not stop the others.
        category: What they show. Default: as detected.
        limit: How many look-alikes to list.
    """
    status = 0
    csv_rows: list[list[object]] = []
    files = [
        file for name in photos for file in [*map(str, list_photo_files(Path(name)))] or [name]
    ]
    with open_publication(workspace) as publication:
        warn_if_simulated(publication)
        for file in files:
            try:
                garments = score_photo(
                    workspace, publication, Path(file), scope.to_scope(), limit, category
                )
            except NoGarmentError:
                print_message(f"{file}: no garment")
                continue
            except UnreadablePhotoError as error:
                print_message(f"{file}: {error}")
                status = 1
                continue
            for garment in garments:
                if json:
                    print_json({"file": file, **asdict(garment)})
                elif csv:
                    csv_rows += _build_csv_rows(file, garment)
                else:
                    _print_score(file, garment)
    if csv:
        print_csv(_CSV_HEADER, csv_rows)
    return status


def _build_csv_rows(file: str, garment: GarmentScore) -> list[list[object]]:
    """Return one row for each look-alike, or a single row if there is none."""
    garment_cells = [
        file,
        *get_row_values(garment, _GARMENT_COLUMNS),
        *get_row_values(garment.prediction or {}, _PREDICTION_COLUMNS),
        *get_row_values(garment.style or {}, ("style_id", "name")),
    ]
    demand_cells = get_row_values(garment.demand or {}, _DEMAND_COLUMNS)
    return [
        [*garment_cells, *get_row_values(look_alike, _LOOK_ALIKE_COLUMNS), *demand_cells]
        for look_alike in list[object](garment.look_alikes) or [{}]
    ]


def _print_score(file: str, garment: GarmentScore) -> None:
    detection = (
        f"confidence {garment.confidence:.2f}"
        if garment.confidence
        else "not detected, so the whole picture was read as one garment"
    )
    print_line(f"{file}: {garment.colour} {garment.category} ({detection})")
    if prediction := garment.prediction:
        stars, interval = 1 + 4 * prediction.popularity, format_star_interval(prediction)
        print(f"Predicted: {stars:.2f} stars in the average shop (95%: {interval}).")
    if garment.demand:
        print(f"Predicted demand: {format_demand(garment.demand)} a typical product's.")
    elif not prediction:
        print("No prediction.")
    print(garment.verdict)
    if style := garment.style:
        print_line(f"Nearest style: {style.name} (id {style.style_id})")
    if (rivals := garment.near_identical).products:
        print(
            f"Near-identical products at rivals: {rivals.products:,}, of which "
            f"{rivals.marked_down:,} marked down. {rivals.describe_age()}"
        )
    if garment.look_alikes:
        header = ("Likeness", "Look-alike", "Source", "Price", "Stars", "Ratings")
        numeric_columns = ("Likeness", "Price", "Stars", "Ratings")
        print_table(header, map(_format_look_alike, garment.look_alikes), numeric_columns)
    else:
        print(f"No look-alikes: no garment in scope is of the category {garment.category}.")
    print()


def _format_look_alike(look_alike: LookAlike) -> list[str]:
    return [
        f"{look_alike.likeness:.2f}",
        truncate_name(look_alike.name or look_alike.url or f"photo {look_alike.photo_id}"),
        look_alike.source,
        format_price(look_alike.price, look_alike.currency),
        format_optional(look_alike.rating, ".1f"),
        format_optional(look_alike.rating_count, ","),
    ]
