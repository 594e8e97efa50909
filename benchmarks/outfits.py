"""Trains the starter weights, and times the queries among 100,000 garments.

python -m benchmarks.outfits starter CFPD CCP   # writes recommend/outfits/starter.npz
python -m benchmarks.outfits speed WORKSPACE    # any workspace; its pieces are multiplied
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from detect.datasets.examples import read_yolo_dataset
from detect.yolo import YoloDetector
from encode.autoencoder import Autoencoder
from encode.inference import InferencePipeline
from recommend.outfits import queries
from recommend.outfits.candidates import Piece, get_candidates
from recommend.outfits.embeddings import Look, embed_looks
from recommend.outfits.fill_in_blank import QuestionSet, generate_questions
from recommend.outfits.lookup import detect_pieces
from recommend.outfits.model import STARTER_PATH, VICS, OutfitModel, serialise_model
from recommend.outfits.scoring import OutfitScorer
from warehouse.database import connect
from warehouse.photo_store import open_photo_store
from warehouse.privacy import disable_telemetry
from warehouse.publication import open_publication
from warehouse.scope import Scope
from warehouse.taxonomy import CATEGORIES
from warehouse.workspace import Workspace
lazy from recommend.outfits.fitting import REGULARIZED_CONFIG
lazy from recommend.outfits.training import fit_siamese

_GARMENT_COUNT = 100_000


def read_street_looks(directories: Sequence[str], split: str) -> list[Look]:
    looks = []
    for directory in directories:
        for example in read_yolo_dataset(Path(directory), split):
            boxes = example.boxes / (example.pixels.shape[1::-1] * 2)
            categories = [CATEGORIES[index] for index in example.classes]
            if len(categories) > 1:
                looks.append(Look(lambda pixels=example.pixels: pixels, categories, boxes))
    return looks


def train_starter(*directories: str) -> None:
    autoencoder = Autoencoder()
    pipeline = InferencePipeline(YoloDetector(), autoencoder)
    pieces, looks = embed_looks(pipeline, read_street_looks(directories, "train"))
    weights = fit_siamese(pieces, looks, [], REGULARIZED_CONFIG)
    networks = {VICS: {part: array.astype(np.float16) for part, array in weights.items()}}
    model = OutfitModel(encoder_version=autoencoder.version, networks=networks, is_starter=True)
    size = STARTER_PATH.write_bytes(serialise_model(model))
    print(f"{len(looks):,} looks, {len(pieces):,} garments, {size:,} bytes")
    pieces, looks = embed_looks(pipeline, read_street_looks(directories, "test"))
    questions = QuestionSet(OutfitScorer(model, pieces, []), generate_questions(looks, pieces, 1))
    for row in questions.evaluate_models({}):
        print(f"{row.model:20} {row.accuracy:.3f} of {row.questions:,} test blanks")


def time_queries(root: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        original, workspace = Workspace(Path(root)), Workspace(Path(directory))
        shutil.copy(original.published_path, workspace.published_path)
        _replicate_pieces(workspace)
        with open_publication(workspace) as publication:
            started = time.perf_counter()
            candidates = get_candidates(publication)
            print(
                f"{len(candidates.pieces):,} pieces read in {time.perf_counter() - started:.2f} s"
            )
            [piece] = candidates.build_pieces(Piece, candidates.rows_by_slot["top"][:1])
            name, scope = piece.piece_id, Scope()
            look = [result.piece_id for result in queries.complete_look(publication, [name], scope)]
            photo = open_photo_store(original).read(piece.photo_id)

            def query_photo() -> object:
                return queries.list_complements(
                    publication, detect_pieces(workspace, publication, photo)[0], scope
                )

            def query_duckdb() -> object:
                return publication.database.connection.execute(
                    "SELECT slot, max_by(piece_id, array_inner_product(vector, $1::FLOAT[64]), 5) "
                    "FROM pieces GROUP BY slot",
                    [candidates.vectors[0].tolist()],
                ).fetchall()

            _print_timing(
                "complements of a garment",
                lambda: queries.list_complements(publication, name, scope),
            )
            _print_timing("the same search in DuckDB", query_duckdb)
            _print_timing("complements of a new photo", query_photo)
            _print_timing(
                "complete the look", lambda: queries.complete_look(publication, [name], scope)
            )
            _print_timing("score and swap", lambda: queries.score_outfit(publication, look, scope))


def _replicate_pieces(workspace: Workspace) -> None:
    """Copy the pieces under new ids, with noise added to their vectors."""
    with connect(workspace.published_path) as connection:
        connection.execute(f"""
            CREATE TABLE data.many AS
            SELECT p.* REPLACE (
                piece_id || coalesce('~' || nullif(n, 0), '') AS piece_id,
                family_id || n AS family_id
            ), is_offered,
            list_transform(vector, lambda x: x + (random() - 0.5) / 50)::FLOAT[64] AS vector
            FROM data.pieces AS p JOIN data.complement_vectors USING (piece_id),
                range((SELECT {_GARMENT_COUNT} // count(*) + 1 FROM data.pieces)) AS copies(n);
            CREATE OR REPLACE TABLE data.complement_vectors AS
            SELECT piece_id, vector, is_offered FROM data.many;
            CREATE OR REPLACE VIEW data.pieces AS SELECT * EXCLUDE (vector, is_offered)
            FROM data.many;
        """)


def _print_timing(label: str, function: Callable[[], object]) -> None:
    function()
    seconds, cpu = [], time.process_time()
    for _ in range(20):
        started = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - started)
    cpu = (time.process_time() - cpu) / 20
    print(f"{label:28} {1000 * np.median(seconds):6.1f} ms ({1000 * cpu:.1f} ms of CPU)")


if __name__ == "__main__":
    disable_telemetry()
    {"starter": train_starter, "speed": time_queries}[sys.argv[1]](*sys.argv[2:])
