"""The models of popularity: their skill beside a plain ridge regression, their errors, their speed.

python -m benchmarks.prediction skill WORKSPACE   # needs the `train` extra, for MobileNet
python -m benchmarks.prediction chance            # how often skill is claimed on planted markets
python -m benchmarks.prediction speed [COUNT...]  # by default at 10,000 and 100,000 garments
"""

import io
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from PIL import Image
from scipy.stats import spearmanr
from sklearn.linear_model import RidgeCV
lazy import timm
lazy import torch

from encode.shapes import EMBEDDING_SIZE
from flows.context import open_run
from flows.pipeline import analyse_and_publish, call_stage
from rank.popularity.bayesian_ridge import compute_group_means
from rank.popularity.features import load_training_sets, prepare_examples
from rank.popularity.photo_scoring import score_photo
from rank.popularity.prediction_stage import predict_popularity
from rank.popularity.predictor import Examples, fit_model
from rank.popularity.queries import list_predicted_garments
from rank.popularity.validation import FOLD_COUNT, measure_skill
from rank.styles.look_alikes import find_item_look_alikes
from tests.rank.popularity.rated_markets import NO_SIGNAL, simulate_examples
from trendloom.demo.drawing.photos import STUDIO_GREY, Design, draw_packshot
from warehouse.database import Database, Script
from warehouse.photo_store import open_photo_store
from warehouse.publication import open_publication
from warehouse.published import discard_analysis, open_published
from warehouse.scope import Scope
from warehouse.workspace import Workspace

Predictor = Callable[[Examples, np.ndarray], np.ndarray]
"""From the examples outside a mask, (prediction, low, high) for those within it."""

_REPEAT_COUNT = 10
_MARKETS = 200
_INSERT_GARMENTS = """
INSERT INTO data.photos BY NAME SELECT id AS use_id, id AS photo_id, id AS design_id FROM planted;
INSERT INTO data.styles BY NAME SELECT 1 AS style_id, 'top' AS category, 'Tops' AS name;
INSERT INTO data.products BY NAME
SELECT id AS product_id, id AS family_id, source, 'Brand' || n % 700 || ' tee' AS name,
    10 + n % 40 AS price FROM planted;
INSERT INTO data.garments BY NAME
SELECT id AS garment_id, id AS product_id, id AS use_id, id AS photo_id, source, embedding,
    'top' AS category, 1 AS style_id, true AS is_counted, true AS is_current,
    'k' || n % 23 AS kind, 'p' || n % 9 AS pattern, 's' || n % 4 AS sleeve, 'f' || n % 17 AS fabric
FROM planted;
INSERT INTO data.rated_ranking BY NAME
SELECT id AS product_id, id AS family_id, id AS garment_id, source, 'top' AS category, n AS rank,
    round(1 + 4 * true_popularity, 1) AS rating, n % 499 + 1 AS rating_count,
    if(n % 2, true_popularity, NULL) AS popularity
FROM planted;
"""


def predict_with_trendloom(examples: Examples, held_out: np.ndarray) -> np.ndarray:
    training = {name: rows[~held_out] for name, rows in vars(examples).items() if name != "blocks"}
    model, _ = fit_model(replace(examples, **training), repeat_count=1)
    sources = examples.sources[held_out]
    return model.convert_edges(model.predict_edges(examples.features[held_out], sources), sources)


def predict_with_ridge(examples: Examples, held_out: np.ndarray) -> np.ndarray:
    model = RidgeCV(np.geomspace(0.1, 1e5, 13))
    model.fit(examples.features[~held_out], examples.popularity[~held_out])
    return model.predict(examples.features[held_out]) * [[1], [np.nan], [np.nan]]


def extract_mobilenet_features(workspace: Workspace, photo_ids: list[str]) -> np.ndarray:
    network = timm.create_model("mobilenetv3_large_100.ra_in1k", pretrained=True, num_classes=0)
    rows = []
    for photo_id in photo_ids:
        image = Image.fromarray(open_photo_store(workspace).decode(photo_id).pixels)
        pixels = np.asarray(image.resize((224, 224))) / 255
        pixels = (pixels - (0.485, 0.456, 0.406)) / (0.229, 0.224, 0.225)
        with torch.inference_mode():
            rows.append(network.eval()(torch.tensor(pixels).float().permute(2, 0, 1)[None])[0])
    features = np.array(rows, float)
    return (features - features.mean(0)) / features.std(0).clip(1e-9)


def print_scores(label: str, predict: Predictor, examples: Examples) -> None:
    grouping, truth = examples.get_grouping(), examples.popularity
    held_out = np.zeros((3, _REPEAT_COUNT, len(truth)))
    for repeat in range(_REPEAT_COUNT):
        for mask in grouping.assign_folds(repeat) == np.arange(FOLD_COUNT)[:, None]:
            held_out[:, repeat, mask] = predict(examples, mask)
    predictions, low, high = held_out
    pooled = [spearmanr(prediction, truth).statistic for prediction in predictions]
    within = measure_skill(predictions, truth, grouping)
    covered = (
        "" if np.isnan(low).any() else f"covers {((low <= truth) & (truth <= high)).mean():.1%}"
    )
    print(
        f"  {label:<20}pooled {np.mean(pooled):5.2f} sd {np.std(pooled):.2f}   within sources "
        f"{within.spearman:5.2f} sd {within.spread:.2f} (chance {within.chance:.2f})   {covered}"
    )


def compare_skill(root: str) -> None:
    workspace = Workspace(Path(root))
    with open_published(workspace) as database:
        prepare_examples(database)
        listings, designs = load_training_sets(database, "rating")
        query = "SELECT garment_id, photo_id FROM garments"
        photos = dict(database.connection.execute(query).fetchall())
    table, photo = designs.table.to_pydict(), designs.build_examples()
    mobilenet = extract_mobilenet_features(workspace, [photos[key] for key in table["garment_id"]])
    methods: dict[str, tuple[Predictor, Examples]] = {
        "ridge, MobileNet": (predict_with_ridge, replace(photo, features=mobilenet)),
        "ridge, code": (
            predict_with_ridge,
            replace(photo, features=photo.features[:, :EMBEDDING_SIZE]),
        ),
        "Trendloom, photo": (predict_with_trendloom, photo),
        "Trendloom, listing": (
            predict_with_trendloom,
            replace(listings, table=designs.table).build_examples(),
        ),
    }
    stars, counts = np.array(table["rating"]), np.array(table["ratings"])
    flipkart = stars * (15 + counts) / (counts + 5 * stars) / 5
    for name, outcomes in (("popularity", photo.popularity), ("flipkart_popularity", flipkart)):
        alone = spearmanr(compute_group_means(photo.sources, outcomes), outcomes).statistic
        print(f"{name}, {len(designs)} designs; the source's mean alone gives {alone:.2f}")
        for label, (predict, examples) in methods.items():
            print_scores(label, predict, replace(examples, popularity=outcomes))


def measure_false_positives() -> None:
    for label, options in {**NO_SIGNAL, "a look explains 15%": {"signal": 0.15}}.items():
        claims = [
            fit_model(simulate_examples(seed, **options))[1].is_significant
            for seed in range(_MARKETS)
        ]
        print(f"{label:<40}skill claimed in {np.mean(claims):.1%} of {_MARKETS} markets")


def generate_garments(count: int) -> pa.Table:
    """Half are rated, and their embeddings partly explain the ratings."""
    rng = np.random.default_rng(0)
    embeddings = rng.standard_normal((count, EMBEDDING_SIZE), np.float32)
    true_popularity = 0.75 + 0.02 * embeddings[:, 0] + rng.normal(0, 0.04, count)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    numbers = np.arange(count)
    return pa.table(
        {
            "n": numbers,
            "id": numbers.astype(str),
            "source": (numbers % 5).astype(str),
            "embedding": pa.FixedSizeListArray.from_arrays(embeddings.ravel(), EMBEDDING_SIZE),
            "true_popularity": true_popularity,
        }
    )


def time_call(label: str, function: Callable[[], object]) -> None:
    wall, cpu = time.perf_counter(), time.process_time()
    function()
    print(
        f"  {label:<28}{time.perf_counter() - wall:6.2f} s, CPU {time.process_time() - cpu:.2f} s"
    )


def call_with_garments(
    label: str, count: int, stage: Callable[..., Any], /, *args: Any, **kwargs: Any
) -> Any:
    """Call a stage. Insert `count` garments before the prediction stage, and time that stage."""
    if stage is not predict_popularity:
        return call_stage(stage, *args, **kwargs)
    Database(args[0].connection).execute(Script(_INSERT_GARMENTS), planted=generate_garments(count))
    return time_call(label, partial(call_stage, stage, *args, **kwargs))


def measure_speed(*garment_counts: str) -> None:
    photo = io.BytesIO()
    tee = draw_packshot(Design("t-shirt", "plain", (190, 35, 40)), STUDIO_GREY)
    Image.fromarray(tee.pixels).save(photo, "JPEG")
    for count in map(int, garment_counts or (10_000, 100_000)):
        print(f"{count:,} garments")
        with tempfile.TemporaryDirectory() as scratch:
            workspace = Workspace(Path(scratch))
            for label in ("stage, fitting", "stage, nothing new"):
                discard_analysis(workspace)  # The stage must run, and load its cached model.
                with open_run(workspace) as run:
                    analyse_and_publish(run, partial(call_with_garments, label, count))
            for state in ("first", "warm"):
                with open_publication(workspace) as publication:
                    score = partial(score_photo, workspace, publication, photo.getvalue(), Scope())
                    time_call(f"score a photo, {state}", score)
                    time_call(
                        "look-alikes", partial(find_item_look_alikes, publication, "7", Scope(), 12)
                    )
                    time_call(
                        "predicted garments",
                        partial(list_predicted_garments, publication, Scope(), 24),
                    )


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    {"skill": compare_skill, "chance": measure_false_positives, "speed": measure_speed}[command](
        *arguments
    )
