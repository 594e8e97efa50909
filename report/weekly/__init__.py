"""The weekly report: what changed in a period, as HTML or PDF."""
