package cache

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/snowducks/snowducks/catalog"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/internal/units"
	"github.com/snowducks/snowducks/limits"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// fetched is a result in a file, which may or may not have been published.
type fetched struct {
	entry      *entry
	lease      *lease
	bytes      int64
	affected   int64
	rendered   *Rendered // may be nil
	renderedAs renderingKey
}

// fetch runs the statement in the warehouse, under every cost guard, and stores its rows. A failure leaves nothing.
func (c *Cache) fetch(ctx context.Context, req *Request, login *Login, key Key, publish bool) (kept *fetched, err error) {
	if req.Query.Class != sqltext.Metadata && req.Pinned == nil { // an open transaction must not queue behind those who wait for its locks
		select {
		case c.slots <- struct{}{}:
			defer func() { <-c.slots }()
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Cost.QueryTimeout, c.Cost.TimeoutError())
	defer cancel()

	e := &entry{key: key, Entry: catalog.Entry{
		Hash: key.String(), Scope: login.Scope, Role: login.Role, SQL: req.Query.Text, Context: string(req.Context),
		Params: toJSON(req.Params), Volatile: req.Query.Volatile, FetchedAt: c.Now(),
	}}
	if e.LastUsed, e.checkedAt = e.FetchedAt, e.FetchedAt; req.Query.Dated {
		e.ValidUntil = login.datedUntil(e.FetchedAt)
	}
	query, err := req.render(key, probeRows(req))
	if err == nil && publish {
		e.Epoch, publish, err = c.epoch(ctx)
	}
	if err == nil {
		e.Tables, err = c.preflight(ctx, req, login, query, publish)
	}
	if err != nil {
		return nil, err
	}
	f := &fetched{entry: e, affected: -1}
	if f.lease, err = c.create(e); err != nil {
		return nil, err
	}
	defer func() {
		if kept == nil { // after a panic too
			f.lease.release()
		}
	}()
	if err = c.download(ctx, req, login, query, f, publish); err == nil && publish {
		err = c.publish(ctx, f)
	}
	switch {
	case err == nil:
		return f, nil
	case query.Write && e.QueryID != "":
		cause := sqlerr.From(err)
		return nil, sqlerr.New(cause.Code, "the statement ran, but its reply was lost: %s", cause.Message).
			WithHint("Do not repeat it. Its Snowflake query id is %s.", e.QueryID)
	}
	return nil, err
}

// probeRows is one row more than is wanted, so that a cut is known exactly.
func probeRows(req *Request) int64 {
	if req.Rows == sqltext.NoLimit || req.AsWritten {
		return sqltext.NoLimit
	}
	return req.Rows + 1
}

func (r *Request) render(key Key, limit int64) (query warehouse.Query, err error) {
	query = warehouse.Query{Context: r.Context, Pinned: r.Pinned, Tag: r.Tag, Write: r.Query.Class == sqltext.Write}
	query.Tag.Hash = key.String()[:NameLength]
	query.SQL, query.Params, err = r.Query.Render(r.Params, limit)
	return query, err
}

// preflight does all that comes before the execute in one round trip: it describes, so that a mistake
// costs no warehouse time, checks the plan's size, and returns the tables' versions if they are wanted.
func (c *Cache) preflight(ctx context.Context, req *Request, login *Login, query warehouse.Query, track bool) (versions string, err error) {
	if req.Query.Class != sqltext.Select {
		return "", nil
	}
	if err := c.checkBudgets(ctx, req); err != nil {
		return "", err
	}
	probed, explained := make(chan string, 1), make(chan error, 1)
	go func() {
		if track {
			versions, _ := contain(c, func() (string, error) { return c.versionsNow(ctx, req, login) }) // unknown, so the TTL rules
			probed <- versions
		}
		close(probed)
	}()
	go func() {
		_, err := contain(c, func() (any, error) { return nil, c.checkScan(ctx, query) })
		explained <- err
	}()
	if _, err := c.describe(ctx, req, login, query); err != nil && !errors.Is(err, warehouse.ErrCannotDescribe) {
		return "", err
	}
	return <-probed, <-explained
}

func (c *Cache) day() string { return c.Now().UTC().Format(time.DateOnly) }

func (c *Cache) checkBudgets(ctx context.Context, req *Request) error {
	if c.Cost.Daily == (limits.Budget{}) && req.Budget == (limits.Budget{}) {
		return nil
	}
	usage, err := c.Catalog.Usage(ctx, c.day())
	if err != nil {
		return err
	}
	var all limits.Budget
	for _, used := range usage {
		all.Rows, all.Bytes = all.Rows+used.Rows, all.Bytes+units.Bytes(used.Bytes)
	}
	own := usage[req.Tag.User]
	return c.Cost.CheckBudgets(req.Budget, all, limits.Budget{Rows: own.Rows, Bytes: units.Bytes(own.Bytes)})
}

func (c *Cache) checkScan(ctx context.Context, query warehouse.Query) error {
	if c.Cost.MaxScan == 0 {
		return nil
	}
	query.SQL = "EXPLAIN USING JSON " + query.SQL
	row, _, err := c.firstRow(ctx, query)
	var plan struct {
		GlobalStats *struct{ BytesAssigned int64 }
	}
	if err == nil && (len(row) == 0 || json.Unmarshal([]byte(row[0]), &plan) != nil || plan.GlobalStats == nil) {
		err = errors.New("the plan has no size")
	}
	if err != nil && (ctx.Err() != nil || IsUnreachable(err)) { // no fault of the statement's
		return err
	}
	if err != nil {
		return sqlerr.New(sqlerr.LimitExceeded, "--max-scan could not be checked: %s", sqlerr.From(err).Message).
			WithHint("Nothing was run. A statement that EXPLAIN cannot plan runs only without --max-scan.")
	}
	return c.Cost.CheckScan(units.Bytes(plan.GlobalStats.BytesAssigned))
}

// Ask runs a statement that needs no running warehouse, such as SHOW, and returns all its rows uncached.
func (c *Cache) Ask(ctx context.Context, query warehouse.Query) (*warehouse.Rows, error) {
	if c.Offline {
		return nil, errOffline("only the warehouse can answer this")
	}
	return c.Warehouse.Fetch(ctx, query)
}

// Pin logs in for one client alone.
func (c *Cache) Pin(ctx context.Context, in warehouse.Context, tag warehouse.Tag) (*warehouse.Session, error) {
	if c.Offline {
		return nil, errOffline("this statement needs a warehouse session")
	}
	return c.Warehouse.Pin(ctx, in, tag)
}

// firstRow returns the first row of a small result as text, with "" for NULL.
func (c *Cache) firstRow(ctx context.Context, query warehouse.Query) ([]string, *warehouse.Identity, error) {
	rows, err := c.Ask(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	defer rows.Release()
	for rows.Next() {
		if batch := rows.RecordBatch(); batch.NumRows() > 0 {
			row := make([]string, batch.NumCols())
			for i, values := range batch.Columns() {
				if values.IsValid(0) {
					row[i] = textOf(batch.Schema().Field(i), values)(0)
				}
			}
			return row, rows.Identity, nil
		}
	}
	return nil, rows.Identity, rows.Err()
}
