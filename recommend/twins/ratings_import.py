"""Stores ratings in the user data, from a file or one at a time."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import pyarrow as pa

from ingest.product_lookup import ProductIndex, check_items_exist
from ingest.tables.records import Records
from recommend.twins.model import STARS
from recommend.twins.sentiment import DEFAULT_SENTIMENT_MODEL, predict_review_stars
from recommend.twins.tables import (
    extract_attributes,
    parse_rating_times,
    read_items,
    read_ratings,
    read_users,
)
from warehouse import progress
from warehouse.database import Database, load_query, load_script
from warehouse.errors import TrendloomError
from warehouse.published import discard_analysis, open_published
from warehouse.settings import DateOrder
from warehouse.user_data import open_user_data
from warehouse.workspace import Workspace

_DELETE_IMPORTS = load_script(__file__, "delete_imports")
_STORE_DECLARED_ITEMS = load_script(__file__, "store_declared_items")
_COUNT_RATED = load_script(__file__, "count_rated")
_STORE_ATTRIBUTES = load_script(__file__, "store_attributes")
_DECLARED_ITEM_IDS = load_script(__file__, "declared_item_ids")
_IS_ITEM = load_script(__file__, "is_item")
_SET_RATING = load_script(__file__, "set_rating")

_NUMBER_PATTERN = re.compile(r"\d[\d\s.,/]*")
_RATING_COLUMN_HINT = "Stars belong in a column named rating."


@dataclass(frozen=True, slots=True)
class _RatingCounts:
    rating_count: int
    """Of distinct (user, item) pairs."""
    user_count: int
    item_count: int
    review_count: int
    """Ratings predicted from review text."""
    superseded_count: int
    """Ratings overridden by a newer or more direct one of the same pair."""


@dataclass(frozen=True, slots=True)
class ImportedRatings(_RatingCounts):
    """A summary of an imported file, with messages on its unused data."""

    notes: list[str]


_STORE_RATINGS = load_query(__file__, "store_ratings", _RatingCounts)


def import_ratings(
    workspace: Workspace,
    path: Path,
    users: Path | None = None,
    items: Path | None = None,
    *,
    out_of: int | None = None,
    replace: bool = False,
    sentiment_model: str | None = None,
    date_order: DateOrder | None = None,
    encoding: str | None = None,
) -> ImportedRatings:
    """Store all of the files in one transaction. The flow `trendloom-twins` fits the model."""
    records = read_ratings(path, encoding)
    stars = [_parse_stars(records, index, out_of) for index in range(len(records.row_numbers))]
    user_records = read_users(users, encoding) if users else None
    item_records = read_items(items, encoding) if items else None
    resolver = _ItemResolver(workspace, keep_declared=not replace)
    declared = resolver.declare_items(item_records) if item_records else None
    item_ids = resolver.resolve_ids(records)
    times = parse_rating_times(records, item_ids, date_order)
    known_times = list(filter(None, times))
    is_newest_first = bool(known_times) and known_times[0] > known_times[-1]
    origins = ["review" if value is None else "file" for value in stars]
    _fill_from_reviews(stars, records.columns["review"], sentiment_model or DEFAULT_SENTIMENT_MODEL)
    new_ratings = pa.table(
        {
            "row_index": range(len(stars))[:: -1 if is_newest_first else 1],
            "user_id": records.columns["user"],
            "item_id": item_ids,
            "stars": stars,
            "origin": origins,
            "rated_at": pa.array(times, pa.timestamp("us")),
        }
    )
    unused_titles = list(records.other_columns)
    if "date" in records.titles and not known_times:
        unused_titles.append(records.titles["date"])
    notes = records.describe_unused(unused_titles)
    with open_user_data(workspace) as user_data:
        if replace:
            user_data.execute(_DELETE_IMPORTS)
            discard_analysis(workspace)
        counts = user_data.fetch_one(_STORE_RATINGS, new_ratings=new_ratings)
        if user_records:
            notes += _store_features(user_data, "user", user_records, user_records.columns["user"])
        if item_records:
            notes += _store_features(
                user_data, "item", item_records, resolver.resolve_ids(item_records)
            )
            user_data.execute(_STORE_DECLARED_ITEMS, new_items=declared)
    return ImportedRatings(**asdict(counts), notes=notes)


def _store_features(user_data: Database, side: str, records: Records, ids: list[str]) -> list[str]:
    """Store the file given by --users or --items, and return notes on its unused sheets."""
    if user_data.fetch_value(_COUNT_RATED, side=side, feature_ids=pa.table({"id": ids})) == 0:
        raise TrendloomError(
            f"{records.label}: no {side} in its column {records.titles[side]!r} has a rating "
            f"(the first is {records.columns[side][0]!r}). "
            f"The file given by --{side}s must use the same ids as the ratings."
        )
    user_data.execute(_STORE_ATTRIBUTES, side=side, new_attributes=extract_attributes(records, ids))
    return records.describe_unused(())


def _parse_stars(records: Records, index: int, out_of: int | None) -> int | None:
    rating = records.columns["rating"][index]
    if rating is None:
        if (review := records.columns["review"][index]) is None:
            raise records.create_row_error(
                index, f"it has neither a rating nor a review. {_RATING_COLUMN_HINT}"
            )
        if _NUMBER_PATTERN.fullmatch(review):
            raise records.create_row_error(
                index, f"the review is a number, {review}. {_RATING_COLUMN_HINT}"
            )
        return None
    if out_of is None and rating not in STARS:
        cause = f"{rating:g} is not a rating of 1 to 5 whole stars. Give another scale by --out-of."
        raise records.create_row_error(index, cause)
    if not 0 <= rating <= (maximum := out_of or len(STARS)):
        raise records.create_row_error(index, f"{rating:g} is not a rating out of {maximum}.")
    return max(1, math.ceil(rating * len(STARS) / maximum))


def _fill_from_reviews(stars: list[int | None], reviews: Sequence[str], model: str) -> None:
    if unrated := [index for index, value in enumerate(stars) if value is None]:
        predictions = predict_review_stars([reviews[index] for index in unrated], model)
        progress_items = progress.track_progress("Reading reviews", predictions, len(unrated))
        for index, value in zip(unrated, progress_items, strict=True):
            stars[index] = value


class _ItemResolver:
    """Resolves a name to an item declared by --items, else to a product of the workspace."""

    def __init__(self, workspace: Workspace, *, keep_declared: bool) -> None:
        self._products, self._declared = None, set()
        if workspace.published_path.exists():
            with open_published(workspace) as published:
                self._products = ProductIndex(published)
        if keep_declared and workspace.user_data_path.exists():
            with open_user_data(workspace) as user_data:
                self._declared = set(user_data.fetch_column(_DECLARED_ITEM_IDS))

    def declare_items(self, items: Records) -> pa.Table:
        """Declare the rows that are not products as items, and return their ids and resolver."""
        keys, products = items.columns["item"], self._find_product_ids(items)
        declared_names = {
            key: name
            for key, name, product in zip(keys, items.columns["name"], products, strict=True)
            if key in self._declared or not product
        }
        self._declared.update(declared_names)
        schema = pa.schema({"item_id": pa.string(), "name": pa.string()})
        return pa.table([list(declared_names), list(declared_names.values())], schema=schema)

    def resolve_ids(self, records: Records) -> list[str]:
        """Return the id of each row's item."""
        product_ids = self._find_product_ids(records)
        remedy = "list it in a table given by --items"
        check_items_exist(records, product_ids, self._declared, remedy)
        return [
            key if key in self._declared else product_id or key
            for key, product_id in zip(records.columns["item"], product_ids, strict=True)
        ]

    def _find_product_ids(self, records: Records) -> Sequence[str | None]:
        if self._products is None:
            return [None] * len(records.row_numbers)
        return self._products.find_product_ids(records, must_exist=False)


def set_rating(workspace: Workspace, user: str, product_id: str, stars: int | None) -> None:
    """Override the user's rating of a product. None withdraws it, restoring an imported one."""
    if not user.strip():
        raise TrendloomError("A rating needs the name of whoever gives it.")
    if stars is not None and stars not in STARS:
        raise TrendloomError(f"{stars!r} is not a rating of 1 to 5 whole stars.")
    with open_published(workspace) as published:
        if not published.fetch_column(_IS_ITEM, item_id=product_id):
            raise TrendloomError(f"There is no product {product_id!r}.")
    with open_user_data(workspace) as user_data:
        user_data.execute(_SET_RATING, user_id=user.strip(), item_id=product_id, stars=stars)
