package catalog

import (
	"context"
	"database/sql"
	"strings"
	"time"
)

const (
	callTimeout = 2 * time.Minute // ends a call to a catalog that neither answers nor hangs up
	maxAttempts = 50
	poolSize    = 4
)

// dialect is all that differs between the two databases. Our SQL is written for Postgres.
type dialect struct {
	spelling *strings.Replacer
	hasTable string // a query: does table $1 exist?
	lock     string // a statement that waits for other writers, where BEGIN does not
}

// tx runs statements until one fails. Later ones do nothing, so a caller checks err only where it must decide.
type tx struct {
	ctx     context.Context
	dialect *dialect
	on      interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
	err error
}

// fail records the first error, which rolls a write back.
func (t *tx) fail(err error) {
	if t.err == nil {
		t.err = err
	}
}

func (t *tx) exec(query string, args ...any) {
	if t.err == nil {
		_, t.err = t.on.ExecContext(t.ctx, t.dialect.spelling.Replace(query), stored(args)...)
	}
}

// each scans every row into the same variables, and calls visit after each.
func (t *tx) each(into []any, visit func(), query string, args ...any) {
	if t.err != nil {
		return
	}
	rows, err := t.on.QueryContext(t.ctx, t.dialect.spelling.Replace(query), stored(args)...)
	if err != nil {
		t.err = err
		return
	}
	defer rows.Close()
	targets := scanners(into)
	for t.err == nil && rows.Next() {
		if t.err = rows.Scan(targets...); t.err == nil {
			visit()
		}
	}
	t.fail(rows.Err())
}

// row scans the query's only row, and reports whether there was one.
func (t *tx) row(into []any, query string, args ...any) (found bool) {
	t.each(into, func() { found = true }, query, args...)
	return found
}

// one returns the query's only value, or zero if there is no row.
func one[T any](t *tx, query string, args ...any) (value T) {
	t.row([]any{&value}, query, args...)
	return value
}

// all returns the query's only column.
func all[T any](t *tx, query string, args ...any) (values []T) {
	var value T
	t.each([]any{&value}, func() { values = append(values, value) }, query, args...)
	return values
}

// read runs statements outside a transaction; each one sees a consistent catalog by itself.
func (c *Catalog) read(ctx context.Context, body func(*tx)) error {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	t := tx{ctx: bounded, dialect: c.dialect, on: c.db}
	body(&t)
	return c.explain(ctx, t.err)
}

// write runs body in a transaction that excludes every other snowducks writer. Stock DuckDB knows
// nothing of that lock and may take a snapshot id first, so body must be fit to run again.
func (c *Catalog) write(ctx context.Context, body func(*tx)) error {
	bounded, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	select {
	case c.writer <- struct{}{}:
		defer func() { <-c.writer }()
	case <-bounded.Done():
		return c.explain(ctx, bounded.Err())
	}
	for attempt := 1; ; attempt++ {
		err := c.transact(bounded, body)
		if !lostRace(err) || attempt == maxAttempts || !pause(bounded, time.Duration(attempt)*time.Millisecond) {
			return c.explain(ctx, err)
		}
	}
}

func (c *Catalog) transact(ctx context.Context, body func(*tx)) error {
	conn, err := c.db.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// The caller cannot cancel the COMMIT itself: nobody would know whether it had happened.
	uninterrupted, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	transaction, err := conn.BeginTx(uninterrupted, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return err
	}
	t := tx{ctx: ctx, dialect: c.dialect, on: transaction}
	if c.dialect.lock != "" {
		t.exec(c.dialect.lock)
	}
	body(&t)
	if t.err != nil {
		_ = transaction.Rollback()
		return t.err
	}
	return transaction.Commit()
}

// pause waits, and reports false if ctx ended first.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
