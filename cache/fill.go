package cache

import (
	"context"
	"errors"
	"time"

	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/limits"
)

// fill is the one fetch under way for a key. It belongs to no client: it runs until its last waiter leaves.
type fill struct {
	rows       int64
	sequence   int64
	generation int64
	cancel     context.CancelFunc
	done       chan struct{}

	// Cache.mu guards these until done is closed.
	waiters int
	claimed bool // a waiter has been charged for it
	fetched *fetched
	err     error
}

// moment is when a request first missed.
type moment struct {
	sequence int64 // fills begun by then
	at       time.Time
}

// miss joins the key's fill, or starts it.
func (c *Cache) miss(ctx context.Context, req *Request, login *Login, seen sighting, reason string, asked moment) (*Result, error) {
	if err := c.mayFetch(req, reason); err != nil {
		return nil, err
	}
	c.mu.Lock()
	f := c.fills[seen.key]
	leads := f == nil
	switch {
	case c.entries[seen.key] != seen.entry: // a fill ended between our look and now
		c.mu.Unlock()
		return nil, errAgain
	case leads:
		f = c.startFill(*req, login, seen)
	case f.waiters == 0, limits.Exceeds(req.Rows, f.rows), f.generation != c.generation, req.Mode == Refresh && f.sequence <= asked.sequence:
		// It is being aborted, is too short, or began before a write or before this refresh was asked for.
		c.mu.Unlock()
		select {
		case <-f.done:
			return nil, errAgain
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	default:
		f.waiters++
	}
	c.mu.Unlock()

	select {
	case <-f.done:
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case f.fetched != nil && !leads && c.predates(f.fetched.entry, req, asked.at):
		f.fetched.lease.release()
		return nil, errAgain
	case f.fetched != nil:
		result := c.resultOf(f.fetched, req, login, Miss, reason)
		result.Paid, f.claimed = !f.claimed, true
		return result, nil
	case f.err == nil:
		if f.waiters--; f.waiters == 0 {
			f.cancel()
		}
		return nil, context.Cause(ctx)
	case !leads && sqlerr.Is(f.err, sqlerr.BudgetSpent): // someone else's budget
		return nil, errAgain
	}
	return nil, f.err
}

// predates reports whether a fill was already too old for a request that joined it. A slow fetch
// answers as of its start, so such a request must take the entry as a hit, with a hit's checks.
func (c *Cache) predates(e *entry, req *Request, asked time.Time) bool {
	age := asked.Sub(e.FetchedAt)
	return age > 0 && (IsExpired(&e.Entry, asked, req.TTL) || !req.Snapshot && c.Recheck != Off && age >= c.Recheck)
}

// startFill counts its caller, who holds mu, as the first waiter.
func (c *Cache) startFill(req Request, login *Login, seen sighting) *fill {
	ctx, cancel := context.WithCancel(c.life)
	c.sequence++
	f := &fill{rows: req.Rows, sequence: c.sequence, generation: c.generation, cancel: cancel, done: make(chan struct{}), waiters: 1}
	c.fills[seen.key] = f
	c.workers.Go(func() {
		defer cancel()
		fetched, err := contain(c, func() (*fetched, error) { return c.runFill(ctx, &req, login, seen) })
		c.mu.Lock()
		delete(c.fills, seen.key)
		if f.fetched, f.err = fetched, err; fetched != nil {
			fetched.lease.refs.Add(int64(f.waiters))
			defer fetched.lease.release()
		}
		c.mu.Unlock()
		close(f.done)
	})
	return f
}

func (c *Cache) runFill(ctx context.Context, req *Request, login *Login, seen sighting) (*fetched, error) {
	current, err := c.logIn(ctx, req.Context, req.Tag)
	if err != nil {
		return nil, err
	}
	if current.digest != login.digest {
		return nil, errAgain
	}
	if c.Catalog.Shared() {
		unlock, err := c.Catalog.Lock(ctx, seen.key.String()[:NameLength])
		if err != nil {
			return nil, errors.Join(context.Cause(ctx), err)
		}
		defer unlock()
		if err := c.reloadOne(ctx, seen.key); err != nil {
			return nil, err
		}
		if now := c.look(seen.key).entry; now != nil && now != seen.entry { // another proxy fetched it while we waited
			return nil, errAgain
		}
	}
	return c.fetch(ctx, req, current, seen.key, true)
}
