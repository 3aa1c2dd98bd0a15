-- The dashboard's sessions and one-time sign-in links, by the hash of their token.
CREATE TABLE sessions (
    id         {{.Blob}} PRIMARY KEY,
    data       TEXT NOT NULL,
    expires_at BIGINT NOT NULL
) {{.Clustered}};
