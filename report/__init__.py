"""Files that are exported or sent."""
