package catalog

import (
	"context"
	"fmt"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

const latestSnapshot = "(SELECT * FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1) AS latest"

// Each query finds ids that break a rule. Each is one statement, so writers at work cause no false alarm.
var invariants = []struct{ problem, query string }{
	{"it has %d snapshots", `SELECT count(*) FROM ducklake_snapshot HAVING count(*) = 0`},
	{"snapshot %d has no list of changes", `SELECT snapshot_id FROM ducklake_snapshot s
		WHERE NOT EXISTS (SELECT 1 FROM ducklake_snapshot_changes c WHERE c.snapshot_id = s.snapshot_id)`},
	{"table %d is ahead of the latest snapshot", `SELECT table_id FROM ducklake_table, ` + latestSnapshot + `
		WHERE table_id >= next_catalog_id OR coalesce(end_snapshot, begin_snapshot) > snapshot_id`},
	{"data file %d is ahead of the latest snapshot", `SELECT data_file_id FROM ducklake_data_file, ` + latestSnapshot + `
		WHERE data_file_id >= next_file_id OR coalesce(end_snapshot, begin_snapshot) > snapshot_id`},
	{"table %d shares its name with another", `SELECT min(table_id) FROM ducklake_table
		WHERE end_snapshot IS NULL GROUP BY schema_id, lower(table_name) HAVING count(*) > 1`},
	{"table %d has two columns of one name", `SELECT table_id FROM ducklake_column
		WHERE end_snapshot IS NULL GROUP BY table_id, parent_column, lower(column_name) HAVING count(*) > 1`},
	{"table %d does not match its entry", `SELECT table_id FROM snowducks_entry e WHERE 1 <> (
		SELECT count(*) FROM ducklake_data_file` + fileOwners + `
		WHERE f.table_id = e.table_id AND f.end_snapshot IS NULL AND t.end_snapshot IS NULL AND t.table_name = e.table_name
		AND s.schema_name = CASE WHEN e.complete THEN 'results' ELSE 'samples' END AND ` + filePath + ` = e.file
		AND f.record_count = e.row_count AND f.file_size_bytes = e.file_size AND coalesce(f.footer_size, 0) = e.footer_size)`},
	{"table %d lacks its one row of exact statistics", `SELECT table_id FROM snowducks_entry e WHERE 1 <> (
		SELECT count(*) FROM ducklake_table_stats s
		WHERE s.table_id = e.table_id AND s.record_count = e.row_count AND s.file_size_bytes = e.file_size)`},
	{"table %d lacks its one schema version", `SELECT table_id FROM snowducks_entry e WHERE 1 <> (
		SELECT count(*) FROM ducklake_schema_versions v, ` + latestSnapshot + `
		WHERE v.table_id = e.table_id AND v.schema_version <= latest.schema_version)`},
	{"the columns of table %d are not numbered from 1", `SELECT table_id FROM snowducks_entry e WHERE NOT (
		SELECT count(*) = coalesce(max(column_id), -1) AND min(column_id) = 1 FROM ducklake_column c
		WHERE c.table_id = e.table_id AND end_snapshot IS NULL)`},
	{"table %d was dropped and is still live", `SELECT t.table_id FROM snowducks_dropped d
		JOIN ducklake_table t ON t.table_id = d.table_id WHERE t.end_snapshot IS NULL`},
	{"the file of table %d is scheduled for deletion", `SELECT table_id FROM snowducks_entry
		JOIN ducklake_files_scheduled_for_deletion ON path = file`},
	{"table %d is from an earlier epoch", `SELECT table_id FROM snowducks_entry e, snowducks_state s WHERE e.epoch <> s.epoch`},
}

// Check returns the first way in which the catalog is not a DuckLake that agrees with its entries.
func (c *Catalog) Check(ctx context.Context) error {
	return c.read(ctx, func(t *tx) {
		checkLakeVersion(t)
		if !c.Shared() {
			if verdict := one[string](t, "PRAGMA quick_check(1)"); verdict != "ok" {
				t.fail(damaged(verdict))
			}
		}
		for _, invariant := range invariants {
			var id int64
			if t.row([]any{&id}, invariant.query) {
				t.fail(damaged(fmt.Sprintf(invariant.problem, id)))
			}
		}
		for _, name := range all[string](t, "SELECT DISTINCT column_type FROM ducklake_column c JOIN snowducks_entry e ON e.table_id = c.table_id") {
			if !lakeType.MatchString(name) {
				t.fail(damaged(fmt.Sprintf("%q is not a DuckLake type", name)))
			}
		}
	})
}

func damaged(problem string) error {
	return sqlerr.New(sqlerr.IO, "the catalog is damaged: %s", problem).WithHint(repairHint)
}
