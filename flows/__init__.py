"""Orchestration of the pipeline's stages with Prefect.

`pipeline` lists the stages, `context` opens a workspace for them, `runs` defines the commands'
flows and `scheduled` the unattended ones. `server` provides a Prefect server, and `cluster` runs
crawls and inference on Dask.
"""
