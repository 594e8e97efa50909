"""Queries for twins and recommendations. Each folds in the user's latest ratings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa

from recommend.twins.catalog import Catalog, Item, SimilarItem, get_catalog
from recommend.twins.features import Entities
from recommend.twins.model_store import get_model_path
from recommend.twins.ordinal_thresholds import predict_mean_levels, predict_median_levels
from recommend.twins.recommender import RATING_SCHEMA, FittedUsers
from recommend.twins.similarity import select_diverse_rows
from warehouse.database import Database, load_script
from warehouse.errors import TrendloomError
from warehouse.scope import Scope
from warehouse.user_data import read_user_data
from warehouse.workspace import Workspace

_ANY_RATING = load_script(__file__, "any_rating")
_USER_STARS = load_script(__file__, "user_stars")
_USER_ATTRIBUTES = load_script(__file__, "user_attributes")
_STARS_BY_USER = load_script(__file__, "stars_by_user")
_DASHBOARD_RATERS = load_script(__file__, "dashboard_raters")
_TWIN_LIKENESSES = load_script(__file__, "twin_likenesses")

_NEUTRAL_STARS = 3
_IMPORT_HINT = "Add some with `trendloom import ratings FILE`, or rate garments in the dashboard."


@dataclass(frozen=True, slots=True)
class RatedItem(Item):
    """An item with the user's rating."""

    own_stars: int


@dataclass(frozen=True, slots=True)
class AgreedItem(RatedItem):
    """An item that a user and a twin both like, both dislike or both rate neutrally."""

    twin_stars: int


@dataclass(frozen=True, slots=True)
class PredictedItem(Item):
    """An item with its median and mean predicted rating, and the user's own if there is one."""

    stars: int
    expected_stars: float
    own_stars: int | None


@dataclass(frozen=True, slots=True)
class Twin:
    """A user with similar taste. The field names are CSV headers."""

    user_id: str
    likeness: float
    ratings: int
    rated_by_both: int
    agreed: list[AgreedItem]
    """The highest rated first."""


@dataclass(frozen=True, slots=True)
class ModelSkill:
    """Whether the model beats the median rating. If not, predictions must show `description`."""

    has_skill: bool
    description: str


@dataclass(frozen=True)
class UserProfile:
    """One user, folded in from the current ratings."""

    catalog: Catalog
    stars_by_item: dict[str, int]
    parameters: FittedUsers

    def predict_stars(self, item_vectors: np.ndarray) -> tuple[list[int], list[float]]:
        """Return the median and the mean predicted stars of each item."""
        gaps = (item_vectors @ self.parameters.vectors[0])[:, None] - self.parameters.thresholds
        means = [round(level + 1, 2) for level in predict_mean_levels(gaps).tolist()]
        return (predict_median_levels(gaps) + 1).tolist(), means

    def predict_rows(self, rows: np.ndarray) -> list[PredictedItem]:
        """Return the catalog's `rows` with their predictions."""
        medians, means = self.predict_stars(self.catalog.vectors[rows])
        own_stars = list(map(self.stars_by_item.get, self.catalog.item_ids.take(rows).to_pylist()))
        return self.catalog.build_items(
            PredictedItem, rows, stars=medians, expected_stars=means, own_stars=own_stars
        )


def require_ratings(workspace: Workspace) -> None:
    """Raise `TrendloomError` if the workspace has no ratings."""
    if workspace.user_data_path.exists():
        with read_user_data(workspace) as user_data:
            if user_data.fetch_column(_ANY_RATING):
                return
    raise TrendloomError(f"There are no ratings yet. {_IMPORT_HINT}")


def load_profile(workspace: Workspace, user: str) -> UserProfile:
    """Fold in `user`, or raise `TrendloomError` if the user has no ratings."""
    with _open_profile(workspace, user) as (profile, _):
        return profile


@contextmanager
def _open_profile(workspace: Workspace, user: str) -> Iterator[tuple[UserProfile, Database]]:
    if not get_model_path(workspace).exists():
        require_ratings(workspace)
    catalog, user = get_catalog(workspace), user.strip()
    with read_user_data(workspace) as user_data:
        stars = user_data.fetch_mapping(_USER_STARS, user_id=user)
        if not stars:
            raise TrendloomError(f"There are no ratings by {user!r}. {_IMPORT_HINT}")
        parameters = _fold_in_users(catalog, user_data, {user: stars})
        yield UserProfile(catalog, stars, parameters), user_data


def _fold_in_users(
    catalog: Catalog, user_data: Database, stars_by_user: dict[str, dict[str, int]]
) -> FittedUsers:
    ratings = [
        {"user_id": user, "item_id": item_id, "level": value - 1}
        for user, stars in stars_by_user.items()
        for item_id, value in stars.items()
    ]
    user_ids = list(stars_by_user)
    rows = catalog.get_rows(dict.fromkeys(chain(*stars_by_user.values())))
    return catalog.recommender.fold_in(
        pa.Table.from_pylist(ratings, RATING_SCHEMA),
        Entities(pa.array(user_ids), user_data.fetch_arrow(_USER_ATTRIBUTES, user_ids=user_ids)),
        catalog.item_ids.take(rows),
        catalog.vectors[rows],
    )


def list_dashboard_raters(workspace: Workspace) -> list[str]:
    """Return the names under which ratings were given in the dashboard, sorted."""
    with read_user_data(workspace) as user_data:
        return user_data.fetch_column(_DASHBOARD_RATERS)


def list_twins(workspace: Workspace, user: str, limit: int = 10) -> list[Twin]:
    """Return the users with a positive likeness to `user`, the most similar first."""
    with _open_profile(workspace, user) as (profile, user_data):
        tastes = [profile.catalog.recommender.users]
        # Their ratings may be newer than the model.
        if raters := user_data.fetch_column(_DASHBOARD_RATERS):
            stars_by_rater = user_data.fetch_mapping(_STARS_BY_USER, user_ids=raters)
            tastes.append(_fold_in_users(profile.catalog, user_data, stars_by_rater))
        own_taste = profile.parameters.taste_embeddings[0]
        similarities = pa.concat_tables(
            pa.table(
                {
                    "user_id": users.ids,
                    "similarity": (users.taste_embeddings @ own_taste).astype(float),
                    "recency": np.full(len(users.ids), recency),
                }
            )
            for recency, users in enumerate(tastes)
        )
        likenesses = user_data.fetch_mapping(
            _TWIN_LIKENESSES,
            similarities=similarities,
            user_id=user.strip(),
            limit=limit,
            has_skill=_assess_skill(profile.catalog).has_skill,
        )
        stars_by_user = user_data.fetch_mapping(_STARS_BY_USER, user_ids=list(likenesses))
    return [
        _build_twin(profile, user_id, likeness, stars_by_user[user_id])
        for user_id, likeness in likenesses.items()
    ]


def _build_twin(
    profile: UserProfile, user_id: str, similarity: float, stars: dict[str, int]
) -> Twin:
    catalog, own_stars = profile.catalog, profile.stars_by_item
    common_ids = [key for key in stars if key in own_stars and key in catalog.rows_by_id]
    agreed_ids = [
        key
        for key in common_ids
        if np.sign(own_stars[key] - _NEUTRAL_STARS) == np.sign(stars[key] - _NEUTRAL_STARS)
    ]
    agreed_ids.sort(key=lambda key: (-own_stars[key] - stars[key], key))
    agreed = catalog.build_items(
        AgreedItem,
        catalog.get_rows(agreed_ids),
        own_stars=[own_stars[key] for key in agreed_ids],
        twin_stars=[stars[key] for key in agreed_ids],
    )
    return Twin(user_id, similarity, len(stars), len(common_ids), agreed)


def list_recommendations(
    workspace: Workspace, user: str, limit: int = 10, scope: Scope | None = None
) -> list[PredictedItem]:
    """Return the highest-scoring items on sale that `user` has not rated."""
    profile = load_profile(workspace, user)
    catalog = profile.catalog
    mask = catalog.match_available(scope, excluded_ids=profile.stars_by_item)
    scores = catalog.vectors @ profile.parameters.vectors[0]
    return profile.predict_rows(catalog.select_top_rows(scores, limit, mask))


def predict_ratings(
    workspace: Workspace, user: str, items: Sequence[str], scope: Scope | None = None
) -> list[PredictedItem]:
    """Predict the rating of `user` for each of `items` that a non-empty `scope` includes."""
    profile = load_profile(workspace, user)
    rows = profile.catalog.resolve_names(items)
    if scope and not scope.is_empty:
        rows = rows[profile.catalog.match_scope(scope)[rows]]
    return profile.predict_rows(rows)


def list_similar_items(
    workspace: Workspace, item: str, limit: int = 10, scope: Scope | None = None
) -> list[SimilarItem]:
    """Return the items of other families that are nearest to `item` in content and audience."""
    catalog = get_catalog(workspace)
    [row] = catalog.resolve_names([item])
    mask = catalog.match_available(scope) & (catalog.family_indexes != catalog.family_indexes[row])
    return catalog.find_similar(catalog.similarity_embeddings[row], limit, mask)


def list_items_to_rate(
    workspace: Workspace, user: str, limit: int = 12, scope: Scope | None = None
) -> list[Item]:
    """Return diverse items with photos, unlike any that `user` has rated. The user may be new."""
    catalog = get_catalog(workspace)
    with read_user_data(workspace) as user_data:
        rated_ids = user_data.fetch_column(_USER_STARS, user_id=user.strip())
    has_photo = np.asarray(catalog.table["photo_id"].is_valid())
    rows = np.flatnonzero(catalog.match_available(scope, excluded_ids=rated_ids) & has_photo)
    embeddings = catalog.similarity_embeddings
    covered = embeddings[catalog.get_rows(rated_ids)]
    return catalog.build_items(Item, select_diverse_rows(embeddings, rows, limit, covered))


def list_own_ratings(workspace: Workspace, user: str) -> list[RatedItem]:
    """Return the items that `user` has rated, the highest rated first."""
    catalog = get_catalog(workspace)
    with read_user_data(workspace) as user_data:
        stars = user_data.fetch_mapping(_USER_STARS, user_id=user.strip())
    own_stars = [value for item_id, value in stars.items() if item_id in catalog.rows_by_id]
    return catalog.build_items(RatedItem, catalog.get_rows(stars), own_stars=own_stars)


def get_model_skill(workspace: Workspace) -> ModelSkill:
    """Compare the model's held-out error with that of the median rating."""
    return _assess_skill(get_catalog(workspace))


def _assess_skill(catalog: Catalog) -> ModelSkill:
    if (validation := catalog.recommender.validation) is None:
        return ModelSkill(
            False, "The model had too few ratings to be tested: its answers are guesses."
        )
    has_skill = validation.error < validation.baseline_error
    return ModelSkill(
        has_skill,
        f"On held-out ratings the model misses by {validation.error:.2f} stars, which is "
        f"{'' if has_skill else 'no '}better than always giving the median "
        f"({validation.baseline_error:.2f}).",
    )
