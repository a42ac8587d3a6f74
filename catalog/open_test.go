package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

func TestFormatsMigrateForwardOnly(t *testing.T) {
	eachLocation(t, func(t *testing.T, location string) {
		e, released := open(t, location).publish(entry("a")), migrations
		t.Cleanup(func() { migrations = released })

		migrations = append(released[:len(released):len(released)], "ALTER TABLE snowducks_entry ADD COLUMN later BIGINT")
		open(t, location)
		l := open(t, location)
		l.expect("SELECT later FROM snowducks_entry", "<nil>")
		equal(t, must(l.Entry(t.Context(), e.Hash)), &e)

		migrations = released
		_, err := Open(t.Context(), location, testDataPath)
		refused(t, err, sqlerr.NotSupported, "newer snowducks")
	})
}

func TestFormat1KeepsItsEntries(t *testing.T) {
	eachLocation(t, func(t *testing.T, location string) {
		l := open(t, location)
		e := l.publish(entry("a"))
		for _, column := range []string{"head_rows", "head_size", "head_checksum"} {
			l.exec("ALTER TABLE snowducks_entry DROP COLUMN " + column)
		}
		l.exec("DROP TABLE snowducks_write")
		l.exec("UPDATE snowducks_state SET format_version = 1, epoch = 1") // as after a forget
		l, e.File.Head, e.Epoch = open(t, location), Head{}, 1
		equal(t, must(l.Entry(t.Context(), e.Hash)), &e)
		ok(t, l.Check(t.Context()))
	})
}

func TestAnExistingLakeIsAdopted(t *testing.T) {
	eachLocation(t, func(t *testing.T, location string) {
		stock := lake{&Catalog{}, t, location}
		if strings.HasPrefix(location, "postgres:") {
			ok(t, stock.openPostgres(location))
		} else {
			ok(t, stock.openSQLite(location))
		}
		defer stock.Close()
		stock.exec(stock.dialect.spelling.Replace(lakeTables) + `
			INSERT INTO ducklake_metadata (key, value) VALUES ('version', '1.0'), ('data_path', '/lake/'), ('encrypted', 'true');
			INSERT INTO ducklake_schema VALUES (1, '00000000-0000-4000-8000-000000000001', 0, NULL, 'results', 'results/', TRUE);` +
			foreignTable("theirs", 7, 2, 0))
		_, err := Open(t.Context(), location, testDataPath)
		refused(t, err, sqlerr.NotSupported, "encrypted")

		stock.exec("UPDATE ducklake_metadata SET value = 'false' WHERE key = 'encrypted'")
		l := open(t, location)
		l.publish(entry("a"))
		l.expect("SELECT table_id, schema_id, begin_snapshot FROM ducklake_table ORDER BY 1", "2|1|7;4|1|9")
		ok(t, l.Check(t.Context()))
	})
}

func TestAnotherDataPathIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, l lake) {
		ok(t, must(Open(t.Context(), l.location, "/lake/../lake//")).Close())
		for _, path := range []string{"/other", "s3://bucket/lake", filepath.Join(l.home, "lake")} {
			_, err := Open(t.Context(), l.location, path)
			refused(t, err, sqlerr.InvalidValue, "--data-path to /lake/")
		}
	})
}

func TestAMovedHomeIsFollowed(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	for range 3 {
		_, err := os.Stat(home)
		if err == nil {
			_, err = Open(t.Context(), home+"/catalog.db", home+"/other")
			refused(t, err, sqlerr.InvalidValue, "--data-path")
		}
		l := lake{Catalog: must(Open(t.Context(), home+"/catalog.db", home+"/data")), t: t}
		l.expect("SELECT value FROM ducklake_metadata WHERE key = 'data_path'", home+"/data/")
		for name, mode := range map[string]os.FileMode{"": 0o700, "catalog.db": 0o600, "catalog.db-wal": 0o600, "catalog.db-shm": 0o600} {
			equal(t, must(os.Stat(filepath.Join(home, name))).Mode().Perm(), mode)
		}
		ok(t, l.Close())
		ok(t, os.Rename(home, home+"2"))
		home += "2"
	}
}

func TestSQLiteFaultsAreExplained(t *testing.T) {
	ctx, dir := t.Context(), t.TempDir()
	ok(t, os.WriteFile(dir+"/text", []byte(strings.Repeat("not a database\n", 99)), 0o600))
	_, err := Open(ctx, dir+"/text", testDataPath)
	refused(t, err, sqlerr.IO, "damaged")
	_, err = Open(ctx, dir+"/text/catalog.db", testDataPath)
	refused(t, err, sqlerr.IO, "writable")

	l, big := open(t, dir+"/catalog.db"), entry(strings.Repeat("x", 1<<20))
	l.db.SetMaxOpenConns(1) // a pragma holds for one connection
	l.exec("PRAGMA max_page_count = 1")
	refused(t, l.Publish(ctx, big), sqlerr.DiskFull, "disk")
	l.exec("PRAGMA max_page_count = 100000; PRAGMA query_only = on")
	refused(t, l.Publish(ctx, big), sqlerr.IO, "read-only")
	l.exec("PRAGMA query_only = off")
	l.publish(big)
	ok(t, l.Check(ctx))
}
