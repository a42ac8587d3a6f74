-- Our own tables. Times and durations are nanoseconds, times since 1970.

CREATE TABLE snowducks_state (format_version BIGINT NOT NULL, epoch BIGINT NOT NULL, home VARCHAR NOT NULL);
INSERT INTO snowducks_state VALUES (0, 0, '');

CREATE TABLE snowducks_entry (
  table_id BIGINT PRIMARY KEY, table_name VARCHAR NOT NULL UNIQUE,
  hash VARCHAR NOT NULL, scope VARCHAR, role VARCHAR, sql VARCHAR, params VARCHAR, context VARCHAR,
  complete BOOLEAN, row_count BIGINT, file VARCHAR NOT NULL UNIQUE, file_size BIGINT, footer_size BIGINT, checksum BIGINT,
  fetched_at BIGINT, valid_until BIGINT, last_used BIGINT, hits BIGINT, epoch BIGINT, volatile BOOLEAN,
  source_tables VARCHAR, query_id VARCHAR, warehouse_time BIGINT, result_columns VARCHAR);

-- A dropped table of ours stays listed until its file is deleted. Nothing else is ever cleaned up.
CREATE TABLE snowducks_dropped (table_id BIGINT PRIMARY KEY, file VARCHAR NOT NULL UNIQUE, expired BOOLEAN NOT NULL);
CREATE INDEX snowducks_dropped_by_stage ON snowducks_dropped (expired);

CREATE TABLE snowducks_remembered (digest VARCHAR PRIMARY KEY, key VARCHAR, value VARCHAR, written BIGINT NOT NULL UNIQUE);

CREATE TABLE snowducks_usage (day VARCHAR, user_name VARCHAR, row_count BIGINT, byte_count BIGINT, PRIMARY KEY (day, user_name));

CREATE TABLE snowducks_query_log (
  id BIGSERIAL PRIMARY KEY, logged_at BIGINT NOT NULL,
  user_name VARCHAR, team VARCHAR, tag VARCHAR, role VARCHAR, scope VARCHAR, sql VARCHAR, hash VARCHAR,
  outcome VARCHAR, reason VARCHAR, query_id VARCHAR, error VARCHAR, warehouse_size VARCHAR,
  calls BIGINT, row_count BIGINT, byte_count BIGINT, elapsed BIGINT, warehouse_time BIGINT, avoided_time BIGINT);
CREATE INDEX snowducks_query_log_by_time ON snowducks_query_log (logged_at, id);

CREATE TABLE snowducks_deletion_log (
  id BIGSERIAL PRIMARY KEY, deleted_at BIGINT, user_name VARCHAR, value_hash VARCHAR, column_name VARCHAR,
  entries BIGINT, log_rows BIGINT);

-- DuckLake has no indexes of its own, and without these each commit would read every table's rows.
CREATE INDEX snowducks_tables_by_id ON ducklake_table (table_id);
CREATE INDEX snowducks_tables_by_name ON ducklake_table (table_name);
CREATE INDEX snowducks_columns_by_table ON ducklake_column (table_id);
CREATE INDEX snowducks_files_by_table ON ducklake_data_file (table_id);
CREATE INDEX snowducks_tags_by_table ON ducklake_tag (object_id);
CREATE INDEX snowducks_stats_by_table ON ducklake_table_stats (table_id);
CREATE INDEX snowducks_versions_by_table ON ducklake_schema_versions (table_id);
CREATE INDEX snowducks_scheduled_by_path ON ducklake_files_scheduled_for_deletion (path);
