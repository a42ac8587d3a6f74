package cache

import (
	"context"
	"errors"
	"time"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/limits"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// Mode is how a request wants the cache used.
type Mode string

// The values of snowducks.cache.
const (
	Use     Mode = "use"
	Refresh Mode = "refresh"
	Bypass  Mode = "bypass"
	Only    Mode = "only"
)

// Request asks for a statement's result.
type Request struct {
	Query   *sqltext.Query
	Params  []param.Value
	Context warehouse.Context
	Pinned  *warehouse.Session // the client's own session, on which nothing is cached
	Rows    int64              // the most rows wanted, or sqltext.NoLimit
	TTL     time.Duration
	Mode    Mode
	// Snapshot asks for a result that holds still: volatile statements are cached, and tables are not rechecked.
	Snapshot bool
	// AsWritten leaves the statement's own limit in place, so that RESULT_SCAN finds all its rows.
	AsWritten bool
	// Rendering names the form that the caller turns rows into, if it would like to get that form back.
	Rendering string
	Render    NewRenderer // makes that form; may be nil
	Tag       warehouse.Tag
	Budget    limits.Budget // of Tag.User
	Progress  *Progress     // may be nil
}

// maxTries bounds how often a request starts over because the world changed under it.
const maxTries = 64

// errAgain means that something changed under a request, which should start over.
var errAgain = errors.New("the cache kept changing under this statement; run it again")

// Get returns the result, from the cache if it can. The caller closes it.
func (c *Cache) Get(ctx context.Context, req Request) (*Result, error) {
	if reason := req.bypassReason(); reason != "" {
		return c.bypass(ctx, req, reason)
	}
	var reason string
	var asked moment
	for range maxTries {
		login, err := c.Login(ctx, req.Context, req.Tag)
		if err != nil {
			return nil, err
		}
		key := login.key(req.Query, req.Query.KeyParams(req.Params))
		seen := c.look(key)
		result, why, err := c.hit(ctx, &req, login, seen)
		if reason == "" || why != notCached {
			reason = why
		}
		if result == nil && err == nil {
			if asked.at.IsZero() {
				asked = moment{seen.sequence, c.Now()}
			}
			result, err = c.miss(ctx, &req, login, seen, reason, asked)
		}
		if !errors.Is(err, errAgain) {
			return result, err
		}
	}
	return nil, errAgain
}

func (r *Request) bypassReason() string {
	switch {
	case r.Pinned != nil:
		return "this client has a warehouse session of its own"
	case r.Query.Class != sqltext.Select:
		return "only queries are cached"
	case r.Mode == Bypass:
		return "snowducks.cache is bypass"
	case r.Query.Volatile && !r.Snapshot:
		return "the statement is volatile"
	}
	return ""
}

const notCached = "not cached"

// sighting is what the index held for a key at one moment.
type sighting struct {
	key       Key
	at        time.Time
	entry     *entry // may be nil
	checkedAt time.Time
	trusted   bool  // the index was in step with the catalog
	sequence  int64 // fills begun so far
}

func (c *Cache) look(key Key) sighting {
	now := c.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	seen := sighting{key: key, at: now, entry: c.entries[key], trusted: !c.deaf && !c.behind, sequence: c.sequence}
	if seen.entry != nil {
		seen.checkedAt = seen.entry.checkedAt
	}
	return seen
}

// Cached is Get without a fetch: it returns nil where Get would need one.
func (c *Cache) Cached(ctx context.Context, req Request) (*Result, error) {
	if req.bypassReason() != "" {
		return nil, nil
	}
	login, err := c.Login(ctx, req.Context, req.Tag)
	if err != nil {
		return nil, err
	}
	result, _, err := c.hit(ctx, &req, login, c.look(login.key(req.Query, req.Query.KeyParams(req.Params))))
	if errors.Is(err, errAgain) {
		return nil, nil
	}
	return result, err
}

// hit returns the cached result, or else the reason that there is none.
func (c *Cache) hit(ctx context.Context, req *Request, login *Login, seen sighting) (*Result, string, error) {
	e, reason, err := c.fresh(ctx, req, login, seen)
	if e == nil {
		return nil, reason, err
	}
	result := c.newResult(e, req, login, Hit, reason)
	result.Age = seen.at.Sub(e.FetchedAt)
	if result.Rendered = c.touch(e, seen.at, renderingKey{req.Rendering, result.Rows}); result.Rendered == nil {
		rows := result.Rows
		if req.Snapshot { // DuckDB may read any part of the file
			rows = e.Rows
		}
		result.lease, err = c.lease(ctx, e, rows)
	}
	if err == nil {
		result.Schema, err = c.schemaOf(ctx, e)
	}
	if err == nil {
		return result, "", nil
	}
	if result.Close(); !errors.Is(err, errDamaged) {
		return nil, "", err
	}
	return nil, errDamaged.Error(), c.drop(ctx, e)
}

// fresh returns the entry if it may answer the request, and in either case why.
func (c *Cache) fresh(ctx context.Context, req *Request, login *Login, seen sighting) (*entry, string, error) {
	e := seen.entry
	switch now := seen.at; {
	case e == nil:
		return nil, notCached, nil
	case !seen.trusted:
		return nil, "the catalog is out of reach", nil
	case req.Mode == Refresh:
		return nil, "refresh", nil
	case !e.covers(req.Rows):
		return nil, "more rows are wanted than were cached", nil
	case IsExpired(&e.Entry, now, req.TTL) && c.Offline:
		return e, expiredOffline, nil
	case IsExpired(&e.Entry, now, req.TTL):
		return nil, "expired", nil
	case req.Snapshot || c.Offline || c.Recheck == Off:
		return e, "within the TTL", nil
	case e.Tables == "":
		return e, "within the TTL; changes to its tables cannot be checked", nil
	case within(now, seen.checkedAt, c.Recheck):
		return e, unchanged, nil
	default:
		return c.recheck(ctx, req, login, e)
	}
}

const expiredOffline = "expired, but snowducks is offline"

func (c *Cache) mayFetch(req *Request, reason string) error {
	switch {
	case req.Mode == Only:
		return sqlerr.New(sqlerr.NotCached, "the cache cannot answer (%s), and snowducks.cache is only", reason).
			WithHint("SET snowducks.cache = 'use' to ask the warehouse.")
	case c.Offline:
		return errOffline("the cache cannot answer (" + reason + ")")
	}
	return nil
}

// bypass fetches a result for this request alone. It passes through a file like any other,
// so that it has the same bytes and its cut is known before its first row is sent.
func (c *Cache) bypass(ctx context.Context, req Request, reason string) (*Result, error) {
	if err := c.mayFetch(&req, reason); err != nil {
		return nil, err
	}
	login, err := c.logIn(ctx, req.Context, req.Tag)
	if err != nil {
		return nil, err
	}
	fetched, err := c.fetch(ctx, &req, login, login.key(req.Query, req.Query.KeyParams(req.Params)), false)
	if err != nil {
		return nil, err
	}
	return c.resultOf(fetched, &req, login, Bypassed, reason), nil
}
