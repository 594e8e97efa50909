"""Times each stage of the pipeline."""

import time

from flows.context import open_run
from flows.pipeline import analyse_and_publish, call_stage
from warehouse.workspace import Workspace


def time_stages(workspace: Workspace) -> dict[str, float]:
    """Analyse and publish `workspace` without Prefect, and return the seconds by stage name."""
    seconds = {}

    def call_timed(stage, /, *args, **kwargs):
        start = time.perf_counter()
        result = call_stage(stage, *args, **kwargs)
        seconds[stage.__name__] = time.perf_counter() - start
        return result

    with open_run(workspace) as run:
        analyse_and_publish(run, call_timed)
    return seconds
