-- What visitors have reported and the operator has not dealt with yet. One row
-- for each link, so that a flood of reports takes no more room than one.
CREATE TABLE abuse_reports (
    link_id  {{.Key}},
    reports  BIGINT NOT NULL,
    notes    TEXT NOT NULL,
    first_at BIGINT NOT NULL,
    last_at  BIGINT NOT NULL
);
CREATE INDEX abuse_reports_by_age ON abuse_reports (first_at, link_id);

-- How far each kind of sweep has got.
CREATE TABLE sweeps (
    name     {{.Name}} PRIMARY KEY,
    progress TEXT NOT NULL
);

-- Replies to calls that had an idempotency key, other than those in receipts.
-- sealed is empty while the first call runs.
CREATE TABLE replies (
    account_id  BIGINT NOT NULL,
    once_key    {{.Blob}} NOT NULL,
    sealed      {{.Blob}} NOT NULL,
    expires_at  BIGINT NOT NULL,
    PRIMARY KEY (account_id, once_key)
);

-- Most links and changes are in none of these.
CREATE INDEX links_in_doubt ON links (id) WHERE extras LIKE '%"screening":%';
CREATE INDEX links_by_domain ON links (domain_id) WHERE domain_id <> 1;
CREATE INDEX changes_by_account ON changes (account_id, seq) WHERE account_id <> 1;
