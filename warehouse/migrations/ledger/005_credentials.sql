-- From this format on, no stored URL holds credentials. `warehouse/scrubbing.py` removes them from
-- an older ledger before it is copied to kept/. URLs that differed only in a password or token are
-- then equal, and this keeps the latest row of each.

DELETE FROM photo_origins
WHERE rowid NOT IN (SELECT max(rowid) FROM photo_origins GROUP BY source, origin);

DELETE FROM photo_uses
WHERE rowid NOT IN (
    SELECT arg_max(rowid, (seen_on, run_id)) FROM photo_uses GROUP BY source, holder, origin
);

DELETE FROM dead_photos
WHERE rowid NOT IN (
    SELECT max(rowid) FROM dead_photos AS dead
    WHERE NOT EXISTS (FROM photo_origins WHERE source = dead.source AND origin = dead.origin)
    GROUP BY source, origin
);

DELETE FROM yields
WHERE rowid NOT IN (SELECT max(rowid) FROM yields GROUP BY source, location, run_id);
