package cache

import (
	"context"
	"encoding/hex"
	"slices"
	"time"

	"github.com/snowducks/snowducks/catalog"
)

// The index is the catalog's entries in memory, so that a hit needs no catalog query.
// Whoever changes one changes the other under Cache.committing.

func keyOf(hash string) (key Key) {
	_, _ = hex.AppendDecode(key[:0], []byte(hash[:min(len(hash), 2*len(key))]))
	return key
}

// add puts the entry in the index, in place of any other with its key. The caller holds mu.
func (c *Cache) add(e *entry) {
	c.remove(c.entries[e.key])
	e.Columns = nil
	c.entries[e.key], e.element = e, c.byUse.PushFront(e)
	c.diskBytes, c.indexBytes = c.diskBytes+e.File.Size, c.indexBytes+e.weight()
}

// remove takes the entry, which may be nil or gone already, out of the index. The caller holds mu.
func (c *Cache) remove(e *entry) {
	if e == nil || e.element == nil {
		return
	}
	for _, element := range e.renderings {
		c.memory.remove(element)
	}
	c.byUse.Remove(e.element)
	delete(c.entries, e.key)
	e.element = nil
	c.diskBytes, c.indexBytes = c.diskBytes-e.File.Size, c.indexBytes-e.weight()
	c.wakeUpkeep()
}

// touch counts a hit, and returns the rendering if it is in memory.
func (c *Cache) touch(e *entry, now time.Time, rendering renderingKey) *Rendered {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.element == nil {
		return nil
	}
	if e.unsaved == 0 {
		c.used = append(c.used, e)
	}
	e.unsaved, e.Hits, e.LastUsed = e.unsaved+1, e.Hits+1, now
	c.byUse.MoveToFront(e.element)
	return c.memory.get(e, rendering)
}

func (c *Cache) saveUses(ctx context.Context) error {
	c.mu.Lock()
	uses := make([]catalog.Use, len(c.used))
	for i, e := range c.used {
		uses[i], e.unsaved = catalog.Use{File: e.File.Path, LastUsed: e.LastUsed, Hits: e.unsaved}, 0
	}
	c.used = nil
	c.mu.Unlock()
	if len(uses) == 0 {
		return nil
	}
	return c.Catalog.Touch(ctx, uses)
}

// drop removes entries from the catalog and the index. Their files go once nobody reads them.
func (c *Cache) drop(ctx context.Context, entries ...*entry) error {
	if len(entries) == 0 {
		return nil
	}
	files := make([]string, len(entries))
	for i, e := range entries {
		files[i] = e.File.Path
	}
	c.committing.Lock()
	defer c.committing.Unlock()
	if err := c.do("drop", func() error { return c.Catalog.Drop(ctx, files...) }); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range entries {
		c.remove(e)
	}
	return nil
}

// adopt makes the index agree with the catalog's entry for a key. The caller holds mu.
func (c *Cache) adopt(key Key, stored *catalog.Entry) {
	switch known := c.entries[key]; {
	case stored == nil:
		c.remove(known)
	case known == nil || known.File.Path != stored.File.Path:
		c.add(&entry{Entry: *stored, key: key})
	}
}

func (c *Cache) reloadOne(ctx context.Context, key Key) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	stored, err := c.Catalog.Entry(ctx, key.String())
	if err == nil {
		c.mu.Lock()
		c.adopt(key, stored)
		c.mu.Unlock()
	}
	return err
}

func (c *Cache) reload(ctx context.Context) error {
	c.committing.Lock()
	defer c.committing.Unlock()
	stored, err := c.Catalog.Entries(ctx)
	if err != nil {
		return err
	}
	byUse := make([]*catalog.Entry, len(stored))
	for i := range stored {
		byUse[i] = &stored[i]
	}
	slices.SortFunc(byUse, func(a, b *catalog.Entry) int { return a.LastUsed.Compare(b.LastUsed) })
	c.mu.Lock()
	defer c.mu.Unlock()
	live := make(map[Key]bool, len(stored))
	for _, e := range byUse {
		key := keyOf(e.Hash)
		live[key] = true
		c.adopt(key, e)
	}
	for key, e := range c.entries {
		if !live[key] {
			c.remove(e)
		}
	}
	c.behind = false
	return nil
}

// follow applies what other proxies do to a shared catalog. While we cannot hear them there
// are no hits, because one of them may have written to the warehouse.
func (c *Cache) follow(event catalog.Event) {
	var err error
	switch event.Kind {
	case catalog.Changed:
		err = c.reloadOne(c.life, keyOf(event.Hash))
	case catalog.Reload:
		c.outdate()
		err = c.reload(c.life)
	case catalog.Forgotten:
		c.forgotAt.Store(time.Now().UnixNano())
		c.workers.Go(func() { c.report("delete forgotten files", c.purge(c.life)) })
	}
	c.mu.Lock()
	c.deaf, c.behind = event.Kind == catalog.Lost, c.behind || err != nil
	c.mu.Unlock()
	c.report("follow the catalog", err)
}
