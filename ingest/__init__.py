"""Collection of sources into the ledger, and the readers of users' files.

- Selecting sources: `sources`, `uploads`, `duplicate_sources`, `simulation`, `rename`.
- The collection stage: `collect`, with `context`, `local_files` and `photo_intake`.
- Writing the ledger: `storage`, `product_ids`, `checkpoints`.
- Delisting: `presence` (queries) and `absence` (the classifier).
- Users' files: `tables` (parsers), `imports` (sales and shipments), `product_lookup`.
"""
