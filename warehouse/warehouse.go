// Package warehouse describes and fetches statements through the ADBC interfaces.
package warehouse

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/warehouse/snowflake"
)

// ErrCannotDescribe means that the driver learns a statement's columns only by running it.
var ErrCannotDescribe = sqlerr.New(sqlerr.NotSupported, "this warehouse cannot describe a statement without running it")

var errUnfinished = sqlerr.New(sqlerr.NotSupported, "no warehouse driver is built in yet")

// Query is one statement and where it runs.
type Query struct {
	Context Context
	Pinned  *Session      // nil runs it on the context's pooled session
	SQL     string        // binds are :1, :2 and so on
	Params  []param.Value // each bound as text or NULL; the casts are in the SQL
	Tag     Tag
	Write   bool // a write is never sent again once it may have run
}

// Rows is a result on its way from the warehouse.
type Rows struct {
	array.RecordReader
	QueryID  string
	Identity *Identity // of the session that ran the statement
	Total    int64     // -1 if unknown
	Affected int64     // the row count of DML and COPY INTO, else -1
}

// Warehouse is safe for concurrent use.
type Warehouse struct{}

// Session is a login of one client's own.
type Session struct{}

// OpenSnowflake contacts nothing.
func OpenSnowflake(config snowflake.Config, timeout time.Duration) (*Warehouse, error) {
	return nil, errUnfinished
}

// OpenDriver loads an installed ADBC driver.
func OpenDriver(driver string, options map[string]string) (*Warehouse, error) {
	return nil, errUnfinished
}

// IsSnowflake reports whether the built-in driver is in use.
func (w *Warehouse) IsSnowflake() bool { return true }

// Name is a stable digest of the connection's settings.
func (w *Warehouse) Name() string { return "" }

// Close logs out.
func (w *Warehouse) Close() {}

// Identify returns the context's effective identity.
func (w *Warehouse) Identify(ctx context.Context, in Context, tag Tag) (*Identity, error) {
	return nil, errUnfinished
}

// Describe returns the statement's columns without running it.
func (w *Warehouse) Describe(ctx context.Context, q Query) (*arrow.Schema, error) {
	return nil, errUnfinished
}

// Fetch runs the statement.
func (w *Warehouse) Fetch(ctx context.Context, q Query) (*Rows, error) { return nil, errUnfinished }

// Pin logs in for one client alone.
func (w *Warehouse) Pin(ctx context.Context, in Context, tag Tag) (*Session, error) {
	return nil, errUnfinished
}

// Close logs out.
func (s *Session) Close() {}
