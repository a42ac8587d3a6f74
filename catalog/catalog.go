// Package catalog records what is cached, as a DuckLake 1.0 that stock DuckDB can attach, next to
// tables of our own. One body of SQL serves SQLite and Postgres.
//
// Each change is one durable transaction, and each is safe from any number of goroutines and processes.
// Text comes back exactly as it was given, whatever bytes it holds. Tables that others made in the lake,
// and their history, are left alone. No error holds a password. No data file is ever touched: the caller
// makes a file durable before Publish, and deletes the files that Scheduled lists.
package catalog

import (
	"context"
	"database/sql"
	"strings"

	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
)

// Catalog is an open catalog.
type Catalog struct {
	db       *sql.DB
	dialect  *dialect
	postgres *postgres     // nil with SQLite
	name     string        // the location without credentials, as DuckDB's ATTACH takes it
	home     string        // the folder of the SQLite file
	dataPath string        // absolute or a URL, and ending in a slash
	writer   chan struct{} // queues this process's writes fairly, and keeps waiting ones off the pool
}

// Open creates or migrates the catalog at location, which is a file's path or a postgres:// URL.
func Open(ctx context.Context, location, dataPath string) (*Catalog, error) {
	c := &Catalog{writer: make(chan struct{}, 1)}
	var err error
	if c.dataPath, err = folder(dataPath); err != nil {
		return nil, err
	}
	switch {
	case strings.HasPrefix(location, "postgres://"), strings.HasPrefix(location, "postgresql://"):
		err = c.openPostgres(location)
	case location == "", strings.Contains(location, "://"), strings.Contains(location, "password="):
		err = sqlerr.New(sqlerr.InvalidValue, "the catalog's location is neither a file nor a postgres:// URL").WithHint(urlHint)
	default:
		err = c.openSQLite(location)
	}
	if err != nil {
		return nil, err
	}
	if err := c.write(ctx, c.prepare); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// Shared reports whether other processes may serve from this catalog, which is so with Postgres.
func (c *Catalog) Shared() bool { return c.postgres != nil }

// AttachSQL returns the statement that opens the lake in stock DuckDB. It holds no password.
func (c *Catalog) AttachSQL() string {
	options := "READ_ONLY"
	if c.Shared() && c.postgres.schema != "public" {
		options += ", METADATA_SCHEMA " + sqltext.QuoteString(c.postgres.schema, sqltext.Postgres)
	}
	return "ATTACH " + sqltext.QuoteString("ducklake:"+c.name, sqltext.Postgres) + " AS lake (" + options + ");"
}

// Close ends the catalog's connections, and so frees its locks.
func (c *Catalog) Close() error {
	if c.Shared() {
		c.postgres.locks.close()
	}
	return c.db.Close()
}
