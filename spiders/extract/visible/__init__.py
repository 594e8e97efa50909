"""Heuristics over a page's visible text, for fields that its structured data lacks."""
