"""Disk usage per photo and per garment.

python -m benchmarks.costs PHOTOS
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from encode.stage import run_inference
from flows.context import open_run
from ingest.collect import collect_source
from ingest.sources import select_sources
from warehouse.photos import list_photo_files
from warehouse.privacy import disable_telemetry
from warehouse.workspace import Workspace


def measure_disk_usage(directory: Path) -> None:
    with tempfile.TemporaryDirectory() as root:
        workspace = Workspace(Path(root))
        [selection] = select_sources(workspace, [str(directory)], {})
        with open_run(workspace) as run:
            collect_source(run, selection, None)
            run_inference(run.ledger, run.inference, run.photos)
            [(garment_count,)] = run.ledger.connection.sql(
                "SELECT count(*) FROM seen.garments"
            ).fetchall()
        sizes = [path.stat().st_size for path in list_photo_files(workspace.photo_directory)]
        print(f"{np.mean(sizes) / 1000:.0f} kB a stored photo, over {len(sizes):,}")
        cache_size = workspace.inference_cache_path.stat().st_size
        print(f"{cache_size / garment_count / 1000:.1f} kB a garment, over {garment_count:,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    disable_telemetry()
    measure_disk_usage(parser.parse_args().photos)
