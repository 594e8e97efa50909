"""Environment settings that disable libraries' telemetry, auto-install and unsafe unpickling."""

import atexit
import os
import shutil
import tempfile
from functools import cache

_ENVIRONMENT = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "STREAMLIT_BROWSER_GATHER_USAGE_STATS": "false",
    "ULTRALYTICS_SAFE_LOAD": "true",
    "YOLO_AUTOINSTALL": "false",
    "YOLO_OFFLINE": "true",
    "YOLO_VERBOSE": "false",
}


@cache
def disable_telemetry() -> None:
    """Configure this process and its children. Call it before the libraries are imported.

    The user's own settings for those libraries are neither read nor changed.
    """
    config_directory = tempfile.mkdtemp(prefix="trendloom-")
    atexit.register(shutil.rmtree, config_directory, ignore_errors=True)
    os.environ.update(_ENVIRONMENT, MPLCONFIGDIR=config_directory, YOLO_CONFIG_DIR=config_directory)


def bypass_proxy(address: str) -> None:
    """Add `address` to `no_proxy`, so that requests to our own servers skip the user's proxy."""
    addresses = os.getenv("no_proxy") or os.getenv("NO_PROXY")
    os.environ["no_proxy"] = f"{addresses},{address}" if addresses else address
