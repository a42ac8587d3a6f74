package catalog

import (
	"context"
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/mattn/go-sqlite3"
)

var sqliteDialect = dialect{
	spelling: strings.NewReplacer(
		"$", "?", // SQLite numbers $n in order of appearance, and ?n by n
		"json_array_elements", "json_each",
		"BOOLEAN", "BIGINT", "TIMESTAMPTZ", "VARCHAR", "UUID", "VARCHAR", "BIGSERIAL", "INTEGER"),
	hasTable: "SELECT count(*) > 0 FROM sqlite_master WHERE name = $1",
}

const sqliteOptions = "_journal_mode=WAL&_synchronous=FULL&_secure_delete=on&_txlock=immediate&_busy_timeout=2000&_mutex=no"

func (c *Catalog) openSQLite(location string) error {
	path, err := filepath.Abs(location)
	if err != nil {
		return err
	}
	c.dialect, c.name, c.home = &sqliteDialect, "sqlite:"+path, filepath.Dir(path)
	if err := createPrivate(path); err != nil {
		return c.explain(context.Background(), err)
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: sqliteOptions}
	if c.db, err = sql.Open("sqlite3", address.String()); err != nil {
		return err
	}
	c.db.SetMaxOpenConns(poolSize)
	c.db.SetMaxIdleConns(poolSize)
	return nil
}

// createPrivate makes the file with mode 0600, which SQLite passes on to the WAL. It never opens
// one that exists: closing it again would drop the locks that SQLite holds in this process.
func createPrivate(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

// scrub leaves no deleted row in SQLite's file or WAL. secure_delete alone is not enough: a row that
// once moved between pages may have left a copy behind, and only a rebuild is sure to remove that.
func (c *Catalog) scrub(ctx context.Context) error {
	c.writer <- struct{}{}
	defer func() { <-c.writer }()
	return c.read(ctx, func(t *tx) {
		t.exec("VACUUM")
		busy := true
		for attempt := 0; busy && t.err == nil && attempt < 5; attempt++ {
			t.row([]any{&busy, new(int64), new(int64)}, "PRAGMA wal_checkpoint(TRUNCATE)")
		}
		if busy {
			t.fail(sqlite3.Error{Code: sqlite3.ErrBusy})
		}
	})
}
