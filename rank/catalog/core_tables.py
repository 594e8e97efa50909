"""The stage that joins garments, styles and popularity into the core tables and views."""

from pathlib import Path

import pyarrow as pa

from detect.networks.runtime import get_precision
from encode.description import Descriptions
from encode.inference import InferencePipeline
from warehouse import progress
from warehouse.database import Database, load_script
from warehouse.taxonomy import COLOUR_FAMILIES

_CORE_TABLES = load_script(__file__)
_CORE_VIEWS = load_script(Path(__file__).with_name("core_views.sql"))
_MACROS = load_script(Path(__file__).with_name("macros.sql"))


def build_core_tables(
    ledger: Database,
    staging: Database,
    descriptions: Descriptions,
    assignments: pa.Table,
    posteriors: pa.Table,
    inference: InferencePipeline,
) -> None:
    """Write `data.products`, `data.garments`, `data.rated_ranking` and the core views."""
    progress.report_progress("Building tables")
    model = inference.semantic_model
    ledger.execute(
        _CORE_TABLES,
        titles=descriptions.titles,
        title_attributes=descriptions.title_attributes,
        title_embeddings=descriptions.title_embeddings,
        garments=descriptions.garments,
        assignments=assignments,
        posteriors=posteriors,
        colours=list(COLOUR_FAMILIES),
        detector=inference.detector.version,
        encoder=inference.embedding_version,
        semantic_model=model.name if model else None,
        semantic_revision=model.revision if model else None,
        precision=get_precision(),
    )
    staging.execute(_CORE_VIEWS)
    staging.execute(_MACROS)
    progress.report_progress("Building tables", 1, 1, "done")
