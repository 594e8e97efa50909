"""Score the semantic model from photos alone, with unknown counted as wrong.

    python -m benchmarks.semantic_accuracy DATA [--split test] [--only hm] [--limit 20]

Prompts and thresholds were chosen on the `tune` half. `encode/semantic/MODEL_CARD.md` has results.
"""

import argparse
import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

from benchmarks import semantic_data as datasets
from benchmarks import semantic_labels as labels
from benchmarks.semantic_results import Result, predict_results
from detect.boxes import compute_ious
from detect.yolo import YoloDetector
from encode.autoencoder import Autoencoder
from encode.inference import InferencePipeline
from encode.semantic.attributes import AttributeClassifier
from encode.semantic.model import load_model
from encode.semantic.search import PRODUCT_TEXT_SCHEMA, SearchIndex
from encode.semantic.vocabulary import load_vocabulary
from encode.shapes import EMBEDDING_SIZE
from warehouse.privacy import disable_telemetry
from warehouse.records import Detection
from warehouse.settings import DEFAULT_SEMANTIC_MODEL
from warehouse.taxonomy import CATEGORIES

type Samples = list[datasets.Sample]


@dataclass(frozen=True)
class Predictor:
    """The product's models."""

    pipeline: InferencePipeline
    classifier: AttributeClassifier

    def predict_products(self, samples: Samples) -> list[Result]:
        """Return the most prominent item of each photo."""
        photos = (self.pipeline.process_photo(sample.decode_pixels()) for sample in samples)
        return predict_results(self.classifier, [next(iter(items), None) for items in photos])

    def predict_crops(self, samples: Samples) -> list[Result]:
        """Use DeepFashion's boxes. Its only category is dress, so the rest count as tops."""
        garments = []
        for sample in samples:
            pixels, row = sample.decode_pixels(), sample.labels
            edges = np.array([float(row[edge]) for edge in ("x1", "y1", "x2", "y2")])
            box = tuple((edges / (pixels.shape[1::-1] * 2)).tolist())
            category = "top" if row["length"] == "no_dress" else "dress"
            garments.append(self.pipeline.encode_garment(pixels, Detection(category, 1, box)))
        return predict_results(self.classifier, garments)


def print_figure(name: str, value: float, count: int, target: float | None = None) -> None:
    suffix = f"  target {target}" if target else ""
    print(f"{name:<66}{value:.3f}  (n = {count:,}){suffix}", flush=True)


def print_mean(name: str, hits: list, target: float | None = None) -> None:
    if len(hits):
        print_figure(name, np.mean(hits), len(hits), target)


def print_balanced(name: str, pairs: list[tuple[str, str | None]], target: float | None = None):
    """Print the mean recall over the expected values of (expected, predicted) pairs."""
    values = {expected for expected, _ in pairs}
    recalls = [np.mean([p == value for e, p in pairs if e == value]) for value in values]
    if pairs:
        print_figure(name, np.mean(recalls), len(pairs), target)


def print_calibration(name: str, outcomes: list[tuple[float, bool]]) -> None:
    if not outcomes:
        return
    confidences, hits = np.array(outcomes).T
    bins = np.minimum(confidences * 10, 9).astype(int)
    error = np.abs(np.bincount(bins, confidences - hits)).sum() / len(hits)
    print_figure(f"  {name}: expected calibration error", error, len(hits))


def score_hm(predictor: Predictor, samples: Samples) -> None:
    results = predictor.predict_products(samples)
    types = np.array([sample.labels["product_type_name"] for sample in samples])
    by_type = list(zip(types, results, strict=True))
    hits = [r.category == labels.HM_CATEGORIES[t] for t, r in by_type if t in labels.HM_CATEGORIES]
    print_mean("H&M: category", hits, 0.96)
    kinds = [(labels.HM_KINDS[t], r) for t, r in by_type if t in labels.HM_KINDS]
    print_mean("H&M: kind", [r.get_value("kind") == kind for kind, r in kinds], 0.82)
    # H&M has no type for sweatshirts, and files them as sweaters.
    accepted = [({kind, kind.replace("sweater", "sweatshirt")}, r) for kind, r in kinds]
    hits = [r.get_value("kind") in values for values, r in accepted]
    print_mean("  with sweatshirt accepted for Sweater", hits)
    known = [(values, label) for values, r in accepted for label in r.attributes.get("kind", ())]
    outcomes = [(label.confidence, label.value in values) for values, label in known]
    print_calibration("kind", outcomes)
    score_hm_patterns(samples, results)
    score_hm_details(samples, results)
    styles = np.zeros((len(results), EMBEDDING_SIZE))
    embeddings = np.zeros((len(results), predictor.pipeline.semantic_model.manifest.dimension))
    for index, result in enumerate(results):
        if result.category in CATEGORIES:
            styles[index] = result.garment.appearance.embedding
            embeddings[index] = result.garment.semantic_embedding
    products = np.array([sample.product for sample in samples])
    cosines = np.where(products[:, None] == products, -2, styles @ styles.T)
    nearest = np.argsort(-cosines, kind="stable")[:, :10]
    print_mean("H&M: ten nearest of the same type", (types == types[nearest].T).mean(0), 0.72)
    categories = np.array([str(result.category) for result in results])
    majority_count = 0
    for category in set(categories):
        members = categories == category
        cluster_count = max(1, round(members.sum() / 10))
        clusters = KMeans(cluster_count, n_init=4, random_state=0).fit_predict(styles[members])
        majority_count += contingency_matrix(clusters, types[members]).max(1).sum()
    print_figure("H&M: style purity by type", majority_count / len(types), len(types), 0.82)
    rows = [{"keywords": list_keywords(r), "category": r.category} for r in results]
    texts = pa.Table.from_pylist(rows, PRODUCT_TEXT_SCHEMA)
    score_hm_search(SearchIndex(predictor.pipeline.semantic_model, texts, embeddings), samples)


def score_hm_patterns(samples: Samples, results: list[Result]) -> None:
    pairs = []
    for sample, result in zip(samples, results, strict=True):
        if expected := labels.HM_PATTERNS.get(sample.labels["graphical_appearance_name"]):
            predicted = result.get_value("pattern")
            is_all_over = expected == "all-over" and predicted in ("floral", "animal", "printed")
            pairs.append((expected, expected if is_all_over else predicted))
    print_balanced("H&M: pattern, balanced over 7 values", pairs, 0.88)
    print_mean("  unbalanced", [expected == predicted for expected, predicted in pairs])


def score_hm_details(samples: Samples, results: list[Result]) -> None:
    expected, predicted = set(), set()
    for index, (sample, result) in enumerate(zip(samples, results, strict=True)):
        for value, pattern in labels.HM_DETAIL_WORDS.items():
            if re.search(pattern, sample.labels["detail_desc"], re.I):
                expected.add((index, value))
            if value in result.list_values("details"):
                predicted.add((index, value))
    print_mean("H&M: details against descriptions, precision", [p in expected for p in predicted])
    print_mean("  recall", [pair in predicted for pair in expected])


def list_keywords(result: Result) -> list[str]:
    if result.garment is None:
        return []
    values = [value for name in result.attributes for value in result.list_values(name)]
    return [result.category, result.garment.appearance.palette[0].name, *values]


def score_hm_search(index: SearchIndex, samples: Samples) -> None:
    for column, language in enumerate(("English", "German")):
        precisions = []
        for query in labels.HM_QUERIES:
            is_relevant = np.array(
                [labels.is_relevant(sample.labels, query[2]) for sample in samples]
            )
            # Half of the set has fewer than ten relevant products for a few queries.
            if limit := min(10, is_relevant.sum()):
                hits = index.search_products(query[column], limit=limit)
                precisions.append(sum(is_relevant[hit.row] for hit in hits) / limit)
        print_mean(f"H&M: search, precision at 10, {language}", precisions, 0.85)


def score_deepfashion(predictor: Predictor, samples: Samples) -> None:
    results = predictor.predict_crops(samples)
    targets = {"pattern": 0.85, "sleeve": 0.88, "length": 0.92, "neckline": 0.8}
    for attribute, mapping in labels.DEEPFASHION_VALUES.items():
        pairs, forced_pairs, outcomes = [], [], []
        for sample, result in zip(samples, results, strict=True):
            if expected := mapping.get(sample.labels[attribute]):
                pairs.append((expected, result.get_value(attribute)))
                known = result.attributes.get(attribute, ())
                outcomes += [(label.confidence, label.value == expected) for label in known]
                values, [probabilities] = predictor.classifier.compute_probabilities(
                    attribute, result.garment.semantic_embedding[None], result.category
                )
                forced = max(mapping.values(), key=lambda v: probabilities[values.index(v)])
                forced_pairs.append((expected, forced))
        print_balanced(f"DeepFashion: {attribute}, balanced", pairs, targets[attribute])
        print_balanced("  choosing among the set's values only", forced_pairs)
        print_calibration(attribute, outcomes)


def score_mango(predictor: Predictor, samples: Samples) -> None:
    results = zip(samples, predictor.predict_products(samples), strict=True)
    pairs = [(sample.labels["family"], result.category) for sample, result in results]
    accessories = [c for family, c in pairs if family in ("Jewellery", "Belts and Ties")]
    hits = [category not in CATEGORIES for category in accessories]
    print_mean("MANGO: jewellery and belts kept out of garment styles", hits, 0.95)
    hits = [category in ("jewellery", "belt", "tie") for category in accessories]
    print_mean("  called jewellery, belt or tie", hits)
    garments = [(labels.MANGO_CATEGORIES[f], c) for f, c in pairs if f in labels.MANGO_CATEGORIES]
    print_mean("MANGO: category of garments", [expected == c for expected, c in garments])
    print_mean("  wrongly kept out of styles", [c not in CATEGORIES for _, c in garments])
    print_mean("MANGO: swimwear", [c == "swimwear" for family, c in pairs if family == "Swimwear"])
    others = [c for family, c in pairs if family in ("Fragances", "Bedding", "Deco Textiles")]
    print_mean("MANGO: perfume and home textiles rejected", [c is None for c in others])


def count_matches(detections: list[Detection], truth: np.ndarray) -> int:
    """Count detections that match a distinct row of YOLO labels, at an IoU of 0.5."""
    boxes = np.hstack([truth[:, 1:3] - truth[:, 3:] / 2, truth[:, 1:3] + truth[:, 3:] / 2])
    categories = np.array(CATEGORIES)[truth[:, 0].astype(int)]
    is_free = np.ones(len(truth), bool)
    for detection in sorted(detections, key=lambda detection: -detection.confidence):
        ious = compute_ious(np.array([detection.box]), boxes)[0]
        ious *= is_free & (categories == detection.category)
        if ious.max(initial=0) >= 0.5:
            is_free[ious.argmax()] = False
    return int((~is_free).sum())


def score_street(predictor: Predictor, samples: Samples) -> None:
    pipelines = {
        "without the model": replace(predictor.pipeline, semantic_model=None),
        "with the model": predictor.pipeline,
    }
    counts = {name: np.zeros(3, int) for name in pipelines}
    for sample in samples:
        pixels = sample.decode_pixels()
        truth = np.array(sample.labels["boxes"].split(), float).reshape(-1, 5)
        for name, pipeline in pipelines.items():
            items = [garment.detection for garment in pipeline.process_photo(pixels)]
            detections = [item for item in items if item.category in CATEGORIES]
            counts[name] += count_matches(detections, truth), len(detections), len(truth)
    for name, (match_count, detection_count, truth_count) in counts.items():
        print_figure(f"Street, {name}: recall", match_count / truth_count, truth_count, 0.85)
        print_figure("  precision", match_count / detection_count, detection_count)


BENCHMARKS = {
    "hm": (datasets.read_hm, score_hm),
    "deepfashion": (datasets.read_deepfashion, score_deepfashion),
    "mango": (datasets.read_mango, score_mango),
    "street": (datasets.read_street, score_street),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=("tune", "test"), default="test")
    parser.add_argument("--only", choices=BENCHMARKS, action="append")
    parser.add_argument("--limit", type=int, help="the number of photos of each set")
    parser.add_argument("--model", default=DEFAULT_SEMANTIC_MODEL)
    parser.add_argument("--cache", default=":memory:", help="an SQLite file for image embeddings")
    arguments = parser.parse_args()
    disable_telemetry()
    model = datasets.CachedModel(load_model(arguments.model), arguments.cache)
    pipeline = InferencePipeline(YoloDetector(), Autoencoder(), model)
    predictor = Predictor(pipeline, AttributeClassifier(model, load_vocabulary()))
    for name in arguments.only or BENCHMARKS:
        read_samples, score_samples = BENCHMARKS[name]
        score_samples(predictor, read_samples(arguments.data, arguments.split)[: arguments.limit])


if __name__ == "__main__":
    main()
