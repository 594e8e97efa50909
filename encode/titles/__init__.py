"""Understand product titles and shop categories, in any language."""
