-- A recipient is referred to by name. Its URL holds credentials, and stays in the settings.
CREATE TABLE deliveries (
    delivery_id INTEGER NOT NULL,
    kind VARCHAR NOT NULL,
    recipient VARCHAR NOT NULL,
    title VARCHAR NOT NULL,
    body VARCHAR NOT NULL,
    attachment VARCHAR, -- a path relative to the workspace
    queued_at TIMESTAMP NOT NULL,
    status VARCHAR NOT NULL DEFAULT 'pending', -- or sent, expired, cancelled
    attempts INTEGER NOT NULL DEFAULT 0,
    attempted_at TIMESTAMP,
    error VARCHAR,
    accepted_addresses VARCHAR NOT NULL DEFAULT '' -- mail addresses, separated by spaces
);

-- The reports, sales and undercuts for which a message has been queued.
CREATE TABLE announced_events (kind VARCHAR NOT NULL, source VARCHAR NOT NULL, key VARCHAR NOT NULL);

-- The status of each tracker and shortlisted style when alerts were last checked.
CREATE TABLE announced_verdicts (subject VARCHAR NOT NULL, status VARCHAR NOT NULL);
