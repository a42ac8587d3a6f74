package cache

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"time"
)

const (
	upkeepInterval = time.Second
	upkeepPause    = 20 * time.Millisecond // lets a burst of drops be cleaned up together
	sweepInterval  = 10 * time.Minute      // finds what another proxy's crash left
)

func (c *Cache) wakeUpkeep() {
	select {
	case c.tidy <- struct{}{}:
	default:
	}
}

// upkeep does what no client should wait for. It never contacts the warehouse.
func (c *Cache) upkeep() {
	tick, sweep := time.NewTicker(upkeepInterval), time.NewTicker(sweepInterval)
	defer tick.Stop()
	defer sweep.Stop()
	for unfinished := true; ; {
		select {
		case <-c.life.Done():
			return
		case <-c.tidy:
			time.Sleep(upkeepPause)
			unfinished = true
		case <-tick.C:
			c.report("save hit counts", c.saveUses(c.life))
			c.dropOldNotes()
		case <-sweep.C:
			unfinished = true
			c.mu.Lock()
			c.littered = true
			c.mu.Unlock()
		}
		c.mu.Lock()
		thorough := c.littered || c.behind
		c.littered = false
		c.mu.Unlock()
		if unfinished || thorough {
			busy, err := contain(c, func() (int, error) { return c.clean(c.life, thorough, false) })
			c.report("clean up", err)
			unfinished = busy > 0 || err != nil
			c.mu.Lock()
			c.littered = c.littered || thorough && unfinished
			c.mu.Unlock()
		}
	}
}

// dropOldNotes forgets the describes and table versions that are too old to be used.
func (c *Cache) dropOldNotes() {
	now := c.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.described, func(_ Key, d description) bool { return !within(now, d.at, describeLife) })
	maps.DeleteFunc(c.versions, func(_ tableKey, v version) bool { return !within(now, v.at, c.Recheck) })
}

// clean expires old snapshots and deletes the files that no entry needs, and returns how many it
// had to leave to their readers. Thorough also looks for stray files; force spares no reader.
func (c *Cache) clean(ctx context.Context, thorough, force bool) (busy int, err error) {
	c.tidying.Lock()
	defer c.tidying.Unlock()
	if thorough {
		if err := c.reload(ctx); err != nil {
			return 0, err
		}
	}
	if err := errors.Join(c.evict(ctx), c.do("expire", func() error { return c.Catalog.Expire(ctx) })); err != nil {
		return 0, err
	}
	scheduled, err := c.Catalog.Scheduled(ctx)
	if err != nil {
		return 0, err
	}
	var deleted []string
	var stuck error // one file that cannot be deleted must not keep all the others
	for _, file := range scheduled {
		switch err := c.do("delete", func() error { return c.deleteFile(ctx, file, force) }); {
		case errors.Is(err, errBusy):
			busy++
		case err != nil && c.Bucket != nil: // the service's trouble, and not the file's
			return 0, err
		case err != nil:
			stuck = c.diskError(err)
		default:
			deleted = append(deleted, file)
		}
	}
	if len(deleted) > 0 {
		if err := c.do("unschedule", func() error { return c.Catalog.Deleted(ctx, deleted...) }); err != nil {
			return 0, err
		}
	}
	if c.Bucket != nil {
		busy += c.trimCopies(force)
	}
	if thorough {
		left, err := c.sweep(ctx)
		return busy + left, errors.Join(stuck, err)
	}
	return busy, stuck
}

// deleteFile deletes a file of the lake. Readers of a bucket's file use their own copies, so it need not wait for them.
func (c *Cache) deleteFile(ctx context.Context, file string, force bool) error {
	if c.Bucket != nil {
		return c.Bucket.Delete(ctx, file)
	}
	return removeUnused(c.localPath(file), force)
}

func removeUnused(path string, force bool) error {
	l, err := claim(path)
	if err == nil {
		defer l.release()
	}
	if force || !errors.Is(err, errBusy) {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
