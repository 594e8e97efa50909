"""Trend classification of subjects: the sets of products that are followed over time.

`memberships.py` defines the subjects, and `stage.py` stores additive statistics of each shop's
history. `verdict_macros.sql` sums them over any scope, tests them, and classifies each subject.
`subjects.py`, `movements.py`, `history.py` and `queries.py` query the result.
"""
