-- How many products or stories each URL, file or folder gave at its last few readings.
CREATE TABLE yields (
    source VARCHAR NOT NULL,
    location VARCHAR NOT NULL,
    run_id INTEGER NOT NULL,
    items INTEGER NOT NULL
);

-- Photo URLs of tables and saved pages that could not be fetched.
CREATE TABLE dead_photos (
    source VARCHAR NOT NULL,
    origin VARCHAR NOT NULL,
    cause VARCHAR NOT NULL,
    dead_since DATE NOT NULL,
    tried_on DATE NOT NULL
);
