package catalog

import (
	"fmt"
	"strings"

	"github.com/google/uuid"

	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
)

const (
	resultsSchema = "results"
	samplesSchema = "samples"
	author        = "snowducks" // marks the snapshots that are ours to expire
)

// snapshot is a DuckLake commit in the making. Every change that we make is one of schema.
type snapshot struct {
	*tx
	id, schemaVersion, nextCatalogID, nextFileID int64
	changes                                      []string
}

// nextSnapshot claims the id after the latest at once. If another writer has it, the primary key
// refuses us here; if not, that writer has to wait for us. Either way what we read next is current.
func nextSnapshot(t *tx) *snapshot {
	checkLakeVersion(t)
	s := &snapshot{tx: t}
	if !t.row([]any{&s.id, &s.schemaVersion, &s.nextCatalogID, &s.nextFileID}, `INSERT INTO ducklake_snapshot
		SELECT snapshot_id + 1, snapshot_time, schema_version + 1, next_catalog_id, next_file_id
		FROM ducklake_snapshot ORDER BY snapshot_id DESC LIMIT 1
		RETURNING snapshot_id, schema_version, next_catalog_id, next_file_id`) {
		t.fail(damaged("it has no snapshot"))
	}
	return s
}

// commit completes the snapshot, or gives its id back if nothing changed.
func (s *snapshot) commit() {
	s.exec("DELETE FROM ducklake_snapshot WHERE snapshot_id = $1", s.id)
	if len(s.changes) > 0 {
		s.exec("INSERT INTO ducklake_snapshot VALUES ($1, $2, $3, $4, $5)", s.id, lakeTime(), s.schemaVersion, s.nextCatalogID, s.nextFileID)
		s.exec("INSERT INTO ducklake_snapshot_changes VALUES ($1, $2, $3, NULL, NULL)", s.id, strings.Join(s.changes, ","), author)
	}
}

func (s *snapshot) changed(kind string, subject any) {
	s.changes = append(s.changes, fmt.Sprintf("%s:%v", kind, subject))
}

func take(counter *int64) int64 {
	*counter++
	return *counter - 1
}

// schema returns the id of the named schema, which it creates if need be.
func (s *snapshot) schema(name string) (id int64) {
	if !s.row([]any{&id}, "SELECT schema_id FROM ducklake_schema WHERE schema_name = $1 AND end_snapshot IS NULL", name) {
		id = take(&s.nextCatalogID)
		s.exec("INSERT INTO ducklake_schema VALUES ($1, $2, $3, NULL, $4, $5, TRUE)", id, uuid.NewString(), s.id, name, name+"/")
		s.changed("created_schema", sqltext.QuoteName(name))
	}
	return id
}

// create adds the entry and its table. It writes no column statistics: readers trust them blindly, and do well without.
func (s *snapshot) create(e *Entry) {
	schema, name := s.schema(e.schema()), tableName(e.Hash)
	if one[bool](s.tx, "SELECT count(*) > 0 FROM ducklake_table WHERE table_name = $1 AND schema_id = $2 AND end_snapshot IS NULL", name, schema) {
		s.fail(sqlerr.New(sqlerr.IO, "the lake has a table %s.%s that snowducks did not make", e.schema(), name).WithHint("Rename or drop it with DuckDB."))
	}
	table := take(&s.nextCatalogID)
	lakeColumns, ownColumns := make(tuples, len(e.Columns)), make(tuples, len(e.Columns))
	for i, column := range e.Columns {
		lakeColumns[i] = []any{i + 1, column.StoredName, column.Type}
		ownColumns[i] = []any{column.Name, column.StoredName, column.Type, column.Mark}
	}
	s.exec("INSERT INTO ducklake_table VALUES ($1, $2, $3, NULL, $4, $5, $6, TRUE)", table, uuid.NewString(), s.id, schema, name, e.Scope+"/")
	s.exec(`INSERT INTO ducklake_column
		SELECT CAST(value->>0 AS BIGINT), $2, NULL, $3, CAST(value->>0 AS BIGINT), value->>1, value->>2, NULL, 'NULL', TRUE, NULL, 'literal', 'duckdb'
		FROM json_array_elements($1)`, lakeColumns, s.id, table)
	s.exec(`INSERT INTO ducklake_data_file
		VALUES ($1, $2, $3, NULL, NULL, $4, TRUE, 'parquet', $5, $6, NULLIF(CAST($7 AS BIGINT), 0), 0, NULL, NULL, NULL, NULL)`,
		take(&s.nextFileID), table, s.id, strings.TrimPrefix(e.File.Path, e.folder()), e.Rows, e.File.Size, e.File.FooterSize)
	s.exec("INSERT INTO ducklake_table_stats VALUES ($1, $2, $2, $3)", table, e.Rows, e.File.Size)
	s.exec("INSERT INTO ducklake_schema_versions VALUES ($1, $2, $3)", s.id, s.schemaVersion, table)
	s.exec("INSERT INTO ducklake_tag VALUES ($1, $2, NULL, 'comment', $3)", table, s.id, e.SQL)
	values := append(e.fields(), table, name, ownColumns)
	s.exec("INSERT INTO snowducks_entry ("+entryColumns+", table_id, table_name, result_columns) VALUES ("+placeholders(len(values))+")", values...)
	s.changed("created_table", sqltext.QuoteName(e.schema(), name))
	s.changed("inserted_into_table", table)
}

// tableRows says where we keep DuckLake rows about a table, and whether they carry an end_snapshot.
var tableRows = []struct {
	table, key string
	versioned  bool
}{
	{"ducklake_table", "table_id", true},
	{"ducklake_column", "table_id", true},
	{"ducklake_data_file", "table_id", true},
	{"ducklake_tag", "object_id", true},
	{"ducklake_table_stats", "table_id", false},
	{"ducklake_schema_versions", "table_id", false},
}

// drop removes the entries that match the condition, ends their tables, and returns their hashes.
func (s *snapshot) drop(condition string, args ...any) (hashes []string) {
	var table int64
	var hash, file string
	var dropped tuples
	s.each([]any{&table, &hash, &file}, func() {
		hashes, dropped = append(hashes, hash), append(dropped, []any{table, file})
		s.changed("dropped_table", table)
	}, "DELETE FROM snowducks_entry WHERE "+condition+" RETURNING table_id, hash, file", args...)
	if len(dropped) == 0 {
		return nil
	}
	s.exec("INSERT INTO snowducks_dropped SELECT CAST(value->>0 AS BIGINT), value->>1, FALSE FROM json_array_elements($1)", dropped)
	for _, rows := range tableRows {
		if rows.versioned {
			s.exec("UPDATE "+rows.table+" SET end_snapshot = $2 WHERE end_snapshot IS NULL AND "+rows.key+" IN "+listedIDs, dropped, s.id)
		}
	}
	return hashes
}
