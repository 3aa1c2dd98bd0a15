-- The visits that links with a click limit have had.
CREATE TABLE link_uses (
    link_id {{.Key}},
    used    BIGINT NOT NULL
);

CREATE TABLE webhooks (
    id         {{.Name}} NOT NULL PRIMARY KEY,
    account_id BIGINT NOT NULL,
    url        TEXT NOT NULL,
    secret     TEXT NOT NULL,
    topics     TEXT NOT NULL,
    paused     BOOLEAN NOT NULL,
    created_at BIGINT NOT NULL,
    -- Its positions in this store's logs, and how delivery is going.
    progress   TEXT NOT NULL
);

-- robots.txt and the files that tie a domain to its apps.
CREATE TABLE domain_files (
    domain_id BIGINT NOT NULL,
    name      {{.Name}} NOT NULL,
    content   TEXT NOT NULL,
    PRIMARY KEY (domain_id, name)
);
