-- One file of a campaign; id is the number of its first run. Its links have
-- gone out only if it is published, and a new campaign has no row until then.
CREATE TABLE campaign_parts (
    id          {{.Key}},
    campaign_id BIGINT NOT NULL,
    fingerprint TEXT NOT NULL,
    ranges      TEXT NOT NULL,
    skipped     {{.Blob}},
    published   BOOLEAN NOT NULL DEFAULT FALSE,
    -- When its loader last showed life, or 0 once it has been given up.
    touched_at  BIGINT NOT NULL
);
CREATE INDEX campaign_parts_by_campaign ON campaign_parts (campaign_id, id);
