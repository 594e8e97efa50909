-- What was said of each style, once for each day of data.
CREATE TABLE verdicts (
    style_id INTEGER NOT NULL,
    judged_on DATE NOT NULL,
    name VARCHAR NOT NULL,
    status VARCHAR NOT NULL,
    stage VARCHAR NOT NULL,
    share DOUBLE NOT NULL,
    reason VARCHAR NOT NULL
);

CREATE TABLE clustering_scores (
    category VARCHAR NOT NULL,
    method VARCHAR NOT NULL,
    garments INTEGER NOT NULL,
    clusters INTEGER NOT NULL,
    silhouette DOUBLE,
    compared_on DATE NOT NULL
);
