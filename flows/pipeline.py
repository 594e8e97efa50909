"""The stages of a run after collection, in order, with the inputs and outputs of each.

`flows/runs.py` runs them as Prefect tasks. This module does not import Prefect, so tests and
benchmarks can run the same sequence without a server.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any, Protocol

from encode.inference import InferencePipeline
from encode.semantic.vocabulary import Vocabulary, load_vocabulary
from encode.stage import load_semantic_model, run_inference
from flows.context import RunContext
from flows.stage_cache import StageCache
from rank.catalog.run_log import copy_runs, set_run_id
from warehouse.database import Database
from warehouse.publication import get_file_signature
from warehouse.published import (
    acquire_publication_lock,
    close_staging_database,
    discard_analysis,
    publish_database,
)
from warehouse.records import Problem
from warehouse.scrubbing import finish_scrubbing
from warehouse.user_data import copy_user_data
lazy from encode.description import describe_garments
lazy from encode.garment_keys import assign_garment_keys
lazy from rank.catalog.core_tables import build_core_tables
lazy from rank.catalog.products import stage_products
lazy from rank.demand.stage import estimate_demand
lazy from rank.forecast.stage import forecast_styles
lazy from rank.market.stage import compute_market_stats
lazy from rank.matching.stage import match_rival_products
lazy from rank.momentum.stage import classify_trends
lazy from rank.popularity.estimation import estimate_popularity
lazy from rank.popularity.prediction_stage import predict_popularity
lazy from rank.pricing.stage import build_prices
lazy from rank.rivals.stage import compare_shops
lazy from rank.sizes.stage import track_sizes
lazy from rank.styles.naming import name_styles
lazy from rank.styles.preview import prepare_preview
lazy from rank.styles.stage import assign_styles
lazy from rank.trackers.stage import match_trackers
lazy from recommend.outfits.stage import match_outfits
lazy from recommend.twins.stage import match_twins
lazy from sonify.stage import publish_music


class StageRunner(Protocol):
    """Calls a stage, for example as a Prefect task or under a timer."""

    def __call__[**P, R](self, stage: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        """Return the stage's result."""


def call_stage[**P, R](stage: Callable[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Call a stage with database sessions of its own, so that its temporary tables end with it."""
    with ExitStack() as stack:
        isolated_args: Any = [
            stack.enter_context(arg.open_session()) if isinstance(arg, Database) else arg
            for arg in args
        ]
        return stage(*isolated_args, **kwargs)


def analyse_and_publish(
    run: RunContext, call: StageRunner = call_stage
) -> tuple[list[Problem], list[str], list[str]]:
    """Fill the staging database from the ledger and the user data, then publish it.

    Returns:
        The stored photos that could not be decoded, the publication's warnings, and notices.
    """
    workspace, ledger, staging = run.workspace, run.ledger, run.staging
    cache = StageCache(run)
    vocabulary = load_vocabulary(workspace.vocabulary_path)
    user_data_signature = get_file_signature(workspace.user_data_path)
    user_tables = call(copy_user_data, workspace, staging)
    inference, notices = call(load_semantic_model, workspace, run.settings, ledger, run.inference)
    unreadable_photos = call(run_inference, ledger, inference, run.photos, run.inference_executor)

    try:
        copy_runs(ledger)
        if cache.compare_inputs(inference.version, user_tables):
            notices += _analyse(run, partial(cache.call_if_changed, call), inference, vocabulary)
        set_run_id(staging, run.run_id)
    except Exception:
        discard_analysis(workspace)  # The copy of the last analysis may be the cause.
        raise
    with acquire_publication_lock(workspace):
        # Corrections made during the run are already shown, and must not disappear.
        is_current = user_data_signature == get_file_signature(workspace.user_data_path)
        preview = None if is_current else prepare_preview(workspace, staging)
        staging.connection.close()
        signature = close_staging_database(workspace, ledger)
        warnings = call(publish_database, workspace, ledger, run.run_id, preview)
        cache.save(signature)
    return unreadable_photos, warnings + finish_scrubbing(workspace), notices


def _analyse(
    run: RunContext, call: StageRunner, inference: InferencePipeline, vocabulary: Vocabulary
) -> list[str]:
    """Run the stages that depend only on the ledger and the user data, and return notices."""
    workspace, ledger, staging = run.workspace, run.ledger, run.staging
    encoder_version, method = inference.embedding_version, run.settings.clustering

    call(stage_products, ledger)
    call(assign_garment_keys, workspace, ledger)
    descriptions = call(describe_garments, ledger, vocabulary, inference.semantic_model)
    styles = call(
        assign_styles, ledger, descriptions.garments, method, inference.version, run.today
    )
    popularity = call(estimate_popularity, ledger)
    call(build_core_tables, ledger, staging, descriptions, styles, popularity, inference)
    call(name_styles, ledger, staging, descriptions.garments, inference.version)

    call(build_prices, staging, run.settings)
    call(track_sizes, staging)
    call(estimate_demand, staging)
    notices = call(match_trackers, staging, workspace)
    call(classify_trends, staging)
    call(forecast_styles, staging)
    call(compute_market_stats, staging)
    call(compare_shops, staging)
    call(match_rival_products, staging, inference.semantic_model)
    call(
        predict_popularity,
        staging,
        workspace.cache_directory,
        encoder_version,
        refit="prediction" in run.refit,
    )

    call(publish_music, staging)
    call(match_twins, staging, workspace, encoder_version, refit="twins" in run.refit)
    call(match_outfits, staging, workspace, inference, run.photos, refit=run.refit)
    return notices
