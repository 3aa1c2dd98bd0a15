-- Times are Unix milliseconds.

-- One row. On PostgreSQL its lock is the writer's lock.
CREATE TABLE installation (
    code_key   {{.Blob}} NOT NULL,
    next_id    BIGINT NOT NULL,
    change_seq BIGINT NOT NULL,
    -- Changes whenever the store may have gone back in time.
    epoch      BIGINT NOT NULL,
    -- The history that was last written to, since which start, and when.
    timeline   TEXT NOT NULL DEFAULT '',
    start      BIGINT NOT NULL DEFAULT 0,
    written_at BIGINT NOT NULL DEFAULT 0,
    -- PostgreSQL: a partition known to exist.
    room       BIGINT NOT NULL DEFAULT -1
);

CREATE TABLE accounts (
    id           {{.Key}},
    name         {{.Name}} NOT NULL UNIQUE,
    verified     BOOLEAN NOT NULL DEFAULT FALSE,
    suspended    BOOLEAN NOT NULL DEFAULT FALSE,
    unvetted     BOOLEAN NOT NULL DEFAULT FALSE,
    rate_limit   BIGINT NOT NULL DEFAULT 0,
    daily_quota  BIGINT NOT NULL DEFAULT 0,
    destinations TEXT NOT NULL DEFAULT '[]',
    created_at   BIGINT NOT NULL
);

-- The default domain's address comes from the settings, so that it can move.
CREATE TABLE domains (
    id            {{.Key}},
    account_id    BIGINT NOT NULL,
    host          {{.Name}} NOT NULL UNIQUE,
    base_url      TEXT NOT NULL,
    root_url      TEXT NOT NULL DEFAULT '',
    not_found_url TEXT NOT NULL DEFAULT '',
    prefixes      TEXT NOT NULL DEFAULT '{}'
);

CREATE TABLE api_keys (
    id           {{.Key}},
    account_id   BIGINT NOT NULL,
    name         TEXT NOT NULL,
    role         TEXT NOT NULL,
    hash         {{.Blob}} NOT NULL UNIQUE,
    created_at   BIGINT NOT NULL,
    expires_at   BIGINT NOT NULL DEFAULT 0,
    last_used_at BIGINT NOT NULL DEFAULT 0
);

-- A row is never removed: a deleted link keeps its id and name out of use.
CREATE TABLE links (
    id          {{.Key}},
    account_id  BIGINT NOT NULL,
    domain_id   BIGINT NOT NULL,
    url         TEXT NOT NULL,
    url_key     BIGINT NOT NULL,
    created_at  BIGINT NOT NULL,
    expires_at  BIGINT NOT NULL DEFAULT 0,
    kind        SMALLINT NOT NULL DEFAULT 0,
    name        TEXT NOT NULL DEFAULT '',
    extras      TEXT NOT NULL DEFAULT '',
    blocks      SMALLINT NOT NULL DEFAULT 0,
    deleted     BOOLEAN NOT NULL DEFAULT FALSE,
    campaign_id BIGINT NOT NULL DEFAULT 0,
    version     INTEGER NOT NULL DEFAULT 0
){{if .Postgres}} PARTITION BY RANGE (id){{end}};
CREATE INDEX links_by_url ON links (url_key);
-- The operator lists everyone's links, so its own need no entries here.
CREATE INDEX links_by_account ON links (account_id, id) WHERE account_id <> 1;

-- spelling is empty for an alias, which matches in any case.
CREATE TABLE names (
    domain_id BIGINT NOT NULL,
    fold      {{.Name}} NOT NULL,
    spelling  {{.Name}} NOT NULL,
    link_id   BIGINT NOT NULL,
    PRIMARY KEY (domain_id, fold, spelling)
) {{.Clustered}};

-- Ids whose codes are in use as names, for the counter to step over.
CREATE TABLE parked_ids (
    id {{.Key}}
);

-- Ids that the counter passed over at a start, in case the database was a snapshot.
CREATE TABLE skipped_ids (
    first_id {{.Key}},
    end_id   BIGINT NOT NULL
);

CREATE TABLE campaigns (
    id         {{.Key}},
    account_id BIGINT NOT NULL,
    domain_id  BIGINT NOT NULL,
    name       {{.Name}} NOT NULL,
    template   TEXT NOT NULL,
    prefix     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL DEFAULT 0,
    extras     TEXT NOT NULL DEFAULT '',
    blocks     SMALLINT NOT NULL DEFAULT 0,
    purged     BOOLEAN NOT NULL DEFAULT FALSE,
    ref_column TEXT NOT NULL DEFAULT '',
    ref_at     INTEGER NOT NULL DEFAULT 0,
    links      BIGINT NOT NULL DEFAULT 0,
    warm_until BIGINT NOT NULL DEFAULT 0,
    UNIQUE (account_id, name)
);

-- The links of a campaign, 64 to a row; id is the run's number.
CREATE TABLE runs (
    id          {{.Key}},
    campaign_id BIGINT NOT NULL,
    edited      BIGINT NOT NULL DEFAULT 0,
    packed      {{.Blob}} NOT NULL
){{if .Postgres}} PARTITION BY RANGE (id){{end}};

CREATE TABLE changes (
    seq        {{.Key}},
    at         BIGINT NOT NULL,
    actor      TEXT NOT NULL,
    account_id BIGINT NOT NULL,
    action     TEXT NOT NULL,
    subject    TEXT NOT NULL,
    detail     TEXT NOT NULL,
    stale      TEXT NOT NULL
);

-- What each creation with an idempotency key came to.
CREATE TABLE receipts (
    account_id  BIGINT NOT NULL,
    once_key    {{.Name}} NOT NULL,
    fingerprint {{.Blob}} NOT NULL,
    outcomes    TEXT NOT NULL,
    created_at  BIGINT NOT NULL,
    PRIMARY KEY (account_id, once_key)
);
CREATE INDEX receipts_by_age ON receipts (created_at);

-- The search index, derived from links. The segments in use cover the ids from 0 on.
CREATE TABLE search_segments (
    id       {{.Key}},
    first_id BIGINT NOT NULL,
    end_id   BIGINT NOT NULL,
    size     BIGINT NOT NULL,
    blocks   INTEGER NOT NULL,
    in_use   BOOLEAN NOT NULL
);
CREATE INDEX search_segments_in_order ON search_segments (first_id);

CREATE TABLE search_blocks (
    id   {{.Key}},
    data {{.Blob}} NOT NULL
);
{{if .Postgres}}ALTER TABLE search_blocks ALTER data SET STORAGE EXTERNAL;{{end}}

CREATE TABLE search_stale (
    link_id {{.Key}},
    version BIGINT NOT NULL,
    since   BIGINT NOT NULL
);

INSERT INTO installation (code_key, next_id, change_seq, epoch) VALUES ({{.NewCodeKey}}, 1, 0, 0);
INSERT INTO accounts (id, name, verified, created_at) VALUES (1, 'operator', TRUE, {{.Now}});
INSERT INTO domains (id, account_id, host, base_url) VALUES (1, 0, '', '');
