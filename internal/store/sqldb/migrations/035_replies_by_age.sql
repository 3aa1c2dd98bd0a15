CREATE INDEX replies_by_age ON replies (expires_at);
