"""The `trendloom` command, the demo and the installation checks."""
