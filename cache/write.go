package cache

import (
	"context"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// Write runs a statement that may change the warehouse, and empties the cache: a view, a policy or a
// task can carry a change to any result, so none is known to be safe.
//
// The cache is emptied before the write, and no process publishes while it may be running, so that a crash in
// the middle leaves nothing stale. It is emptied again after, since all have heard describes and versions meanwhile.
func (c *Cache) Write(ctx context.Context, req Request) (*Result, error) {
	if c.Offline {
		return nil, errOffline("writes need the warehouse")
	}
	c.countWrite(+1)
	defer c.countWrite(-1)
	end, err := c.Catalog.BeginWrite(ctx, c.writer, c.Now(), c.Now().Add(c.Cost.QueryTimeout+clockSlack))
	if err != nil {
		return nil, err
	}
	var lost bool
	defer func() { c.report("note the end of a write", end(context.WithoutCancel(ctx), lost)) }()
	if err := c.invalidate(ctx); err != nil {
		return nil, err
	}
	req.Mode = Bypass
	result, err := c.bypass(ctx, req, "the statement writes")
	lost = sqlerr.Is(err, sqlerr.ConnectionFailure) && ctx.Err() == nil
	if failure := c.invalidate(context.WithoutCancel(ctx)); failure != nil && err == nil && c.Catalog.Shared() {
		result.Close()
		return nil, sqlerr.New(sqlerr.IO, "the write succeeded, but other proxies could not be told: %s", sqlerr.From(failure).Message).
			WithHint("Do not repeat the write. Run `snowducks cache clear --all` once the catalog is back.")
	}
	return result, err
}

func (c *Cache) countWrite(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.writes += change
	c.generation++
}

// epoch returns the catalog's count of writes, and whether a fetch that begins now may be published.
func (c *Cache) epoch(ctx context.Context) (epoch int64, publish bool, err error) {
	if epoch, err = c.Catalog.Epoch(ctx); err != nil {
		return 0, false, err
	}
	othersWrite, err := c.Catalog.OthersWrite(ctx, c.writer, c.Now()) // one that begins after this moves the epoch
	c.mu.Lock()
	defer c.mu.Unlock()
	return epoch, c.writes == 0 && !othersWrite, err
}

// invalidate drops every entry, and makes the catalog refuse the fills under way.
func (c *Cache) invalidate(ctx context.Context) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	err := c.do("invalidate", func() error {
		_, err := c.Catalog.AdvanceEpoch(ctx)
		return err
	})
	if err != nil {
		return err
	}
	c.outdate()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.entries {
		c.remove(e)
	}
	return nil
}

// outdate lets go of all that we have heard from the warehouse, or are about to, other than entries.
func (c *Cache) outdate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.generation++
	clear(c.described)
	clear(c.versions)
}

// Generation changes whenever the warehouse may have been written to through this cache.
func (c *Cache) Generation() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.generation
}
