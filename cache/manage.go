package cache

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/snowducks/snowducks/catalog"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/warehouse"
)

// Entries returns the entries that match, the most recently used first.
func (c *Cache) Entries(match func(*catalog.Entry) bool) []catalog.Entry {
	var found []catalog.Entry
	c.each(match, func(e *entry) { found = append(found, e.Entry) })
	return found
}

func (c *Cache) each(match func(*catalog.Entry) bool, visit func(*entry)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for element := c.byUse.Front(); element != nil; element = element.Next() {
		if e := element.Value.(*entry); match(&e.Entry) {
			visit(e)
		}
	}
}

// Clear drops the entries that match, and returns how many there were.
func (c *Cache) Clear(ctx context.Context, match func(*catalog.Entry) bool) (int, error) {
	var doomed []*entry
	c.each(match, func(e *entry) { doomed = append(doomed, e) })
	if err := c.drop(ctx, doomed...); err != nil {
		return 0, err
	}
	_, err := c.clean(ctx, false, false)
	return len(doomed), err
}

// Collect drops the entries that are older than the TTL or whose file is gone, deletes every file that no entry needs, and returns how many it dropped.
func (c *Cache) Collect(ctx context.Context, ttl time.Duration) (int, error) {
	now, gone := c.Now(), map[string]bool{}
	for _, e := range c.Entries(func(*catalog.Entry) bool { return c.Bucket == nil }) {
		_, err := os.Stat(c.localPath(e.File.Path))
		gone[e.File.Path] = errors.Is(err, fs.ErrNotExist)
	}
	dropped, err := c.Clear(ctx, func(e *catalog.Entry) bool { return IsExpired(e, now, ttl) || gone[e.File.Path] })
	if err == nil {
		_, err = c.clean(ctx, true, false)
	}
	return dropped, err
}

// Stats is how full the cache is.
type Stats struct{ Entries, DiskBytes, MemoryBytes, Fetches int64 }

// Stats returns the figures of this moment.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	return Stats{Entries: int64(len(c.entries)), DiskBytes: c.diskBytes, MemoryBytes: c.memory.size, Fetches: int64(len(c.slots))}
}

// CheckLogin logs in, and says as whom.
func (c *Cache) CheckLogin(ctx context.Context, in warehouse.Context, tag warehouse.Tag) (string, error) {
	switch login, err := c.logIn(ctx, in, tag); {
	case c.Offline:
		return "not tried, because snowducks is offline", nil
	case err != nil:
		return "", err
	case !c.Warehouse.IsSnowflake():
		return "connected through the ADBC driver", nil
	case login.Warehouse == "":
		return "", sqlerr.New(sqlerr.NotCached, "user %s logged in, but role %s has no warehouse to run queries", login.User, login.Role).
			WithHint("Set SNOWFLAKE_WAREHOUSE, or warehouse in the connection file, to one that the role may use.")
	default:
		return fmt.Sprintf("user %s, role %s, warehouse %s, schema %s.%s", login.User, login.Role, login.Warehouse, login.Database, login.Schema), nil
	}
}

// CheckFiles tests that a result could be stored.
func (c *Cache) CheckFiles(ctx context.Context) error {
	scratch, err := c.create(&entry{Entry: catalog.Entry{Hash: Key{}.String(), Scope: "r_check"}})
	if err != nil {
		return err
	}
	defer os.Remove(filepath.Dir(scratch.path))
	defer scratch.release()
	if _, err := scratch.file.WriteString("check"); err != nil || c.Bucket == nil {
		return c.diskError(err)
	}
	name := filepath.Base(scratch.path)
	if err := c.Bucket.Upload(ctx, name, scratch.path); err != nil {
		return err
	}
	return c.Bucket.Delete(ctx, name)
}
