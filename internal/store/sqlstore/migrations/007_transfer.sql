-- One row. An imported code's id is in parked_ids only if it is below the horizon.
CREATE TABLE parking (
    horizon BIGINT NOT NULL
);
INSERT INTO parking VALUES (0);
