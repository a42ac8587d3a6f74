package catalog

import (
	"context"
	"strings"
)

const expiryBatch = 500 // tables a transaction, so that a fill never waits long to publish

// Expire removes our superseded snapshots and every row about the tables that we dropped, and schedules
// their files for deletion. Others' snapshots stay, so their tables keep their history.
func (c *Catalog) Expire(ctx context.Context) error {
	for {
		var tables []int64
		err := c.write(ctx, func(t *tx) {
			checkLakeVersion(t)
			if snapshots := all[int64](t, `DELETE FROM ducklake_snapshot_changes
				WHERE author = $1 AND snapshot_id < (SELECT max(snapshot_id) FROM ducklake_snapshot) RETURNING snapshot_id`, author); snapshots != nil {
				t.exec("DELETE FROM ducklake_snapshot WHERE snapshot_id IN "+listedIDs, list(snapshots))
			}
			if tables = all[int64](t, "SELECT table_id FROM snowducks_dropped WHERE expired = FALSE LIMIT $1", expiryBatch); tables != nil {
				expireTables(t, list(tables))
			}
		})
		if err != nil || len(tables) < expiryBatch {
			return err
		}
	}
}

func expireTables(t *tx, tables tuples) {
	t.exec(`INSERT INTO ducklake_files_scheduled_for_deletion
		SELECT (SELECT min(data_file_id) FROM ducklake_data_file f WHERE f.table_id = d.table_id), file, TRUE, $2
		FROM snowducks_dropped d WHERE table_id IN `+listedIDs+`
		AND EXISTS (SELECT 1 FROM ducklake_data_file f WHERE f.table_id = d.table_id)`, tables, lakeTime())
	for _, rows := range tableRows {
		t.exec("DELETE FROM "+rows.table+" WHERE "+rows.key+" IN "+listedIDs, tables)
	}
	t.exec("UPDATE snowducks_dropped SET expired = TRUE WHERE table_id IN "+listedIDs, tables)
}

// Scheduled returns the files of ours that no snapshot needs. Those that DuckDB scheduled are its own to delete.
func (c *Catalog) Scheduled(ctx context.Context) (paths []string, err error) {
	err = c.read(ctx, func(t *tx) {
		paths = all[string](t, "SELECT file FROM snowducks_dropped WHERE expired = TRUE ORDER BY table_id")
	})
	return paths, err
}

// Deleted records that scheduled files are gone.
func (c *Catalog) Deleted(ctx context.Context, paths ...string) error {
	if len(paths) == 0 {
		return nil
	}
	return c.write(ctx, func(t *tx) {
		t.exec("DELETE FROM ducklake_files_scheduled_for_deletion WHERE path IN "+listedTexts, list(paths))
		t.exec("DELETE FROM snowducks_dropped WHERE expired AND file IN "+listedTexts, list(paths))
	})
}

// A file's path is relative to its table's, that to its schema's, and that to the data path, unless one is absolute.
const (
	filePath = `CASE WHEN NOT f.path_is_relative THEN f.path
		WHEN NOT t.path_is_relative THEN t.path || f.path
		ELSE coalesce(s.path, '') || coalesce(t.path, '') || f.path END`
	fileOwners = " f JOIN ducklake_table t ON t.table_id = f.table_id JOIN ducklake_schema s ON s.schema_id = t.schema_id"
)

// Files returns every path under the data path that the lake knows: live, dropped or scheduled, ours or not.
func (c *Catalog) Files(ctx context.Context) (map[string]bool, error) {
	files := map[string]bool{}
	err := c.read(ctx, func(t *tx) {
		var path string
		t.each([]any{&path}, func() {
			if relative := strings.TrimPrefix(path, c.dataPath); !strings.HasPrefix(relative, "/") && !strings.Contains(relative, "://") {
				files[relative] = true
			}
		}, "SELECT "+filePath+" FROM ducklake_data_file"+fileOwners+
			" UNION ALL SELECT "+filePath+" FROM ducklake_delete_file"+fileOwners+
			" UNION ALL SELECT path FROM ducklake_files_scheduled_for_deletion")
	})
	return files, err
}
