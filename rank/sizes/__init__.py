"""Size labels, size-level sell-outs and restocks, and each shop's size range."""
