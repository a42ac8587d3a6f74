-- A second checksum, of the file's first row group and its footer. Zero rows means that there is none.

ALTER TABLE snowducks_entry ADD COLUMN head_rows BIGINT NOT NULL DEFAULT 0;
ALTER TABLE snowducks_entry ADD COLUMN head_size BIGINT NOT NULL DEFAULT 0;
ALTER TABLE snowducks_entry ADD COLUMN head_checksum BIGINT NOT NULL DEFAULT 0;

-- A write that may be running in the warehouse. If its process dies, the row holds until the warehouse must have ended it.
CREATE TABLE snowducks_write (id VARCHAR PRIMARY KEY, writer VARCHAR NOT NULL, ends_by BIGINT NOT NULL);

-- In format 1, a forget left the entries that it spared in their old epoch.
UPDATE snowducks_entry SET epoch = (SELECT epoch FROM snowducks_state);
