package catalog

import (
	_ "embed"
	"path/filepath"
	"strings"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

const lakeVersion = "1.0"

var (
	//go:embed schema/ducklake.sql
	lakeTables string
	//go:embed schema/1.sql
	format1 string
	//go:embed schema/2.sql
	format2 string
	//go:embed schema/postgres.sql
	snapshotGuard string

	// migrations[n] takes our tables from format n to n+1. A released one never changes.
	migrations = []string{format1, format2}
)

// prepare brings an empty database, someone's DuckLake or an older catalog to the present format.
func (c *Catalog) prepare(t *tx) {
	if !one[bool](t, c.dialect.hasTable, "ducklake_metadata") {
		c.createLake(t)
	}
	checkLakeVersion(t)
	var format int64
	if one[bool](t, c.dialect.hasTable, "snowducks_state") {
		format = one[int64](t, "SELECT format_version FROM snowducks_state")
	}
	if format < 0 || format > int64(len(migrations)) {
		t.fail(sqlerr.New(sqlerr.NotSupported, "the catalog has format %d, and this snowducks knows formats up to %d", format, len(migrations)).
			WithHint("A newer snowducks wrote it. Upgrade, or use another --home or --catalog."))
		return
	}
	for _, migration := range migrations[format:] {
		t.exec(migration)
		t.exec("UPDATE snowducks_state SET format_version = format_version + 1")
	}
	if format == 0 {
		if c.Shared() {
			t.exec(snapshotGuard)
		}
		t.exec(`INSERT INTO ducklake_metadata (key, value) SELECT 'data_inlining_row_limit', '0'
			WHERE NOT EXISTS (SELECT 1 FROM ducklake_metadata WHERE key = 'data_inlining_row_limit' AND scope IS NULL)`)
		s := nextSnapshot(t)
		s.schema(resultsSchema)
		s.schema(samplesSchema)
		s.commit()
	}
	c.checkDataPath(t)
	if c.Shared() {
		c.postgres.schema = one[string](t, "SELECT CAST(current_schema() AS VARCHAR)")
	}
}

func (c *Catalog) createLake(t *tx) {
	t.exec(lakeTables)
	t.exec(`INSERT INTO ducklake_metadata (key, value)
		VALUES ('version', $1), ('created_by', $2), ('data_path', $3), ('encrypted', 'false')`, lakeVersion, author, c.dataPath)
	first := snapshot{tx: t}
	first.schema("main")
	first.commit()
}

func metadata(t *tx, key string) string {
	return one[string](t, "SELECT value FROM ducklake_metadata WHERE key = $1 AND scope IS NULL", key)
}

// checkLakeVersion runs before every change, since a newer DuckDB can migrate the lake while we have it open.
func checkLakeVersion(t *tx) {
	if version := metadata(t, "version"); version != lakeVersion {
		t.fail(sqlerr.New(sqlerr.NotSupported, "the catalog is a DuckLake of version %q, and snowducks writes only %s", version, lakeVersion).
			WithHint("Attach it READ_ONLY so that DuckDB does not migrate it. %s", repairHint))
	}
}

// checkDataPath refuses files that lie elsewhere, or that would have to be encrypted.
// If the SQLite file and the data moved together, it records their new place.
func (c *Catalog) checkDataPath(t *tx) {
	if metadata(t, "encrypted") == "true" {
		t.fail(sqlerr.New(sqlerr.NotSupported, "the catalog is an encrypted DuckLake").WithHint("Give snowducks a --catalog of its own."))
	}
	dataPath, home := metadata(t, "data_path"), one[string](t, "SELECT home FROM snowducks_state")
	if dataPath != c.dataPath {
		before, wasInside := strings.CutPrefix(dataPath, home+"/")
		now, isInside := strings.CutPrefix(c.dataPath, c.home+"/")
		if home == "" || !wasInside || !isInside || before != now {
			t.fail(sqlerr.New(sqlerr.InvalidValue, "the catalog keeps its files in %s, not in %s", dataPath, c.dataPath).
				WithHint("Set --data-path to %s, or use a new catalog for the new path.", dataPath))
		}
		t.exec("UPDATE ducklake_metadata SET value = $1 WHERE key = 'data_path' AND scope IS NULL", c.dataPath)
	}
	if home != c.home {
		t.exec("UPDATE snowducks_state SET home = $1", c.home)
	}
}

// folder spells a data path as DuckLake does.
func folder(path string) (_ string, err error) {
	if !strings.Contains(path, "://") {
		path, err = filepath.Abs(path)
	}
	return strings.TrimRight(path, "/") + "/", err
}
