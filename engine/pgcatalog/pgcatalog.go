// Package pgcatalog answers what Postgres clients ask of pg_catalog and information_schema.
package pgcatalog

import (
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/sqltext"
)

// Runner runs one statement. A Snowflake source calls it from several goroutines at once.
type Runner func(ctx context.Context, sql string) (array.RecordReader, error)

// Source lists what a database holds.
type Source interface{}

// Snowflake lists a warehouse with SHOW commands, which wake nothing.
func Snowflake(run Runner) Source { return run }

// DuckDB lists a DuckDB instance.
func DuckDB(run Runner) Source { return run }

// Client is who asks.
type Client struct {
	Key                                       string
	Source                                    Source
	User, Database, WarehouseDatabase, Schema string
	PID                                       uint32
	Settings                                  func() map[string]string
}

// Catalogs holds what has been loaded for each Key.
type Catalogs struct{}

// Concerns reports whether the statement is for the Postgres catalog.
func Concerns(sqltext.Tokens) bool { return false }

// New returns catalogs that reload what is older than ttl.
func New(ttl time.Duration, now func() time.Time) *Catalogs { return &Catalogs{} }

// Invalidate makes everything that is loaded expire.
func (c *Catalogs) Invalidate() {}

// Close frees everything.
func (c *Catalogs) Close() {}

// Describe returns the statement's columns and its parameters' types.
func (c *Catalogs) Describe(ctx context.Context, client Client, sql string, types []param.Type) (*arrow.Schema, []param.Type, error) {
	return nil, nil, errors.ErrUnsupported
}

// Query runs the statement.
func (c *Catalogs) Query(ctx context.Context, client Client, sql string, params []param.Value) (array.RecordReader, error) {
	return nil, errors.ErrUnsupported
}
