"""Outfit compatibility: complements of a garment, and scores of whole outfits.

`queries` serves the CLI and the dashboard from `candidates`, `outfits_import` stores outfits, and
`stage` applies the model in every run. `fitting` trains the `networks` (by `training`), `selection`
compares them on `fill_in_blank` questions, and `scoring` blends them with `cooccurrence` counts.
"""
