"""The stage that estimates the demand for each product."""

from dataclasses import fields
from pathlib import Path

import numpy as np
import pyarrow as pa

from rank.demand.model import (
    DemandEstimate,
    DemandEvidence,
    compute_prior_scores,
    estimate_posterior,
)
from warehouse.arrays import to_numpy_columns
from warehouse.database import Database, load_script

_SALES_WEIGHTS = load_script(__file__, "sales_weights")
_EVIDENCE = load_script(__file__, "evidence")
_STORE_DEMAND = load_script(__file__, "store_demand")
_VIEWS = load_script(Path(__file__).with_name("views.sql"))

_EVIDENCE_COLUMNS = [field.name for field in fields(DemandEvidence)]
_ESTIMATE_COLUMNS = [*DemandEstimate._fields, "measured_demand"]


def estimate_demand(staging: Database) -> None:
    """Write `data.demand` for each product's last 13 weeks, and `data.recent_demand` for 4 weeks.

    `measured_demand` has no prior from the listing, so a model that learns from it cannot gain
    skill by rediscovering that prior.
    """
    staging.execute(_SALES_WEIGHTS)
    table = staging.fetch_arrow(_EVIDENCE)
    columns = to_numpy_columns(table.select(_EVIDENCE_COLUMNS))
    groups = table["group_index"].to_numpy()
    estimates = np.empty((len(_ESTIMATE_COLUMNS), len(table)))
    for group in np.unique(groups):
        rows = slice(*np.searchsorted(groups, [group, group + 1]))
        evidence = DemandEvidence(**{name: column[rows] for name, column in columns.items()})
        estimates[:-1, rows] = estimate_posterior(evidence, compute_prior_scores(evidence))
        estimates[-1, rows] = estimate_posterior(evidence, 0).demand
    names = [*table.column_names, *_ESTIMATE_COLUMNS]
    staging.execute(_STORE_DEMAND, estimates=pa.table([*table.columns, *estimates], names))
    staging.execute(_VIEWS)
