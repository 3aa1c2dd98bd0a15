-- For Store.Edits, which must not wade through creations.
CREATE INDEX changes_that_edit ON changes (seq) WHERE action NOT LIKE '%.create';

-- How far each CDN has been purged.
CREATE TABLE cdn_cursors (
    name  {{.Name}} PRIMARY KEY,
    epoch BIGINT NOT NULL,
    seq   BIGINT NOT NULL
);
