"""The storage layer, on which every other package builds.

- Layout and configuration: `workspace`, `settings`, `settings_editor`, `locks`, `identity`.
- DuckDB files: `database` (typed queries), `ledger` (observations), `user_data`, `published`
  (staging and publication), `migration`, `maintenance`.
- Photos: `photos` (decoding), `photo_store`, `thumbnails`, `letterbox`, `archives`.
- Administration: `backup`, `backup_snapshots`, `removal`.
- Credentials and telemetry: `redaction`, `url_tokens`, `stored_urls`, `scrubbing`, `privacy`.
- Types that stages share: `records`, `taxonomy`, `errors`.
"""
