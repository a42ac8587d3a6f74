package cache

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/snowducks/snowducks/catalog"
)

// publish makes the file durable and then commits it, so that a crash leaves at worst a stray file.
// A result that a write has overtaken stays unpublished, and serves only those who asked before the write ended.
func (c *Cache) publish(ctx context.Context, f *fetched) error {
	e, folder := f.entry, samplesFolder
	if e.Complete {
		folder = resultsFolder
	}
	e.File.Path = path.Join(folder, e.Scope, strings.TrimSuffix(filepath.Base(f.lease.path), scratchSuffix))
	e.Columns = columnsOf(e.schema.Load())
	if err := c.diskError(c.settle(f.lease, c.localPath(e.File.Path))); err != nil {
		return err
	}
	if info, err := f.lease.file.Stat(); err == nil {
		e.verified.Store(&info)
	}
	f.lease.scratch = false // from here on only the catalog can say whether the file is wanted
	err := c.commit(ctx, f)
	if err != nil {
		c.mu.Lock()
		c.littered = true
		c.mu.Unlock()
	}
	if errors.Is(err, catalog.ErrStale) {
		f.lease.scratch = true
		return nil
	}
	if err == nil {
		c.report("evict", c.evict(context.WithoutCancel(ctx))) // the waiters may have left
	}
	return err
}

// settle gives a scratch file its lasting name, durably.
func (c *Cache) settle(l *lease, target string) error {
	if err := c.do("sync", l.file.Sync); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o700); err != nil {
		return err
	}
	if err := c.do("rename", func() error { return os.Rename(l.path, target) }); err != nil {
		return err
	}
	l.path = target
	folder, err := os.Open(filepath.Dir(target))
	if err != nil {
		return err
	}
	defer folder.Close()
	return c.do("sync folder", folder.Sync)
}

func (c *Cache) commit(ctx context.Context, f *fetched) error {
	e := f.entry
	if c.Bucket != nil {
		if err := c.do("upload", func() error { return c.Bucket.Upload(ctx, e.File.Path, f.lease.path) }); err != nil {
			return err
		}
		c.wakeUpkeep()
	}
	c.committing.Lock()
	defer c.committing.Unlock()
	// A cancelled commit might have happened or not, so this one is seen through.
	if err := c.do("publish", func() error { return c.Catalog.Publish(context.WithoutCancel(ctx), e.Entry) }); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.add(e); f.rendered != nil {
		c.memory.put(e, f.renderedAs, f.rendered)
	}
	return nil
}

// leastIndexBytes is the index's room however small MaxMemory is.
const leastIndexBytes = 16 << 20

// evict drops the least recently used entries until the rest fit, on disk and in the index:
// tiny results of long statements would fill the memory long before the disk.
func (c *Cache) evict(ctx context.Context) error {
	var victims []*entry
	c.mu.Lock()
	disk, index := c.diskBytes-c.MaxDisk, c.indexBytes-max(c.MaxMemory/2, leastIndexBytes) // in excess
	doom := func(e *entry) { victims, disk, index = append(victims, e), disk-e.File.Size, index-e.weight() }
	if newest := c.byUse.Front(); disk > 0 && newest.Value.(*entry).File.Size > c.MaxDisk { // it would push out all the rest and then itself
		doom(newest.Value.(*entry))
	}
	for element := c.byUse.Back(); disk > 0 || index > 0; element = element.Prev() {
		doom(element.Value.(*entry))
	}
	c.mu.Unlock()
	return c.drop(ctx, victims...)
}
