"""Structured data: JSON-LD, microdata, RDFa, OpenGraph and embedded application state."""
