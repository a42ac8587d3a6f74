// Package cache decides hit or miss. It promises that a result is whole, that it was fetched in
// the context that now asks for it, that it is as fresh as the request demands, and that
// simultaneous misses on one key cost one fetch.
package cache

import (
	"container/list"
	"context"
	"crypto/rand"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/snowducks/snowducks/catalog"
	"github.com/snowducks/snowducks/internal/bucket"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/limits"
	"github.com/snowducks/snowducks/warehouse"
)

// Off as Options.Recheck disables change detection.
const Off time.Duration = -1

// Options configure a Cache. It does not close what it is given.
type Options struct {
	Catalog   *catalog.Catalog
	Warehouse *warehouse.Warehouse
	Folder    string         // the data path, or with a Bucket the local copies of its files
	Bucket    *bucket.Bucket // may be nil

	MaxDisk, MaxLocalDisk, MaxMemory int64
	Recheck                          time.Duration
	Offline                          bool
	Cost                             limits.Cost

	Now func() time.Time
	Log *slog.Logger
	// Step is called before each step that touches a file or the catalog, and fails it by returning an error.
	// It is nil outside tests.
	Step func(name string) error
}

// Cache is safe for concurrent use.
type Cache struct {
	Options
	writer     string        // names this process in the catalog
	forgotAt   atomic.Int64  // Unix nanoseconds
	slots      chan struct{} // one for each fetch under way
	shared     singleflight.Group
	tidy       chan struct{}
	tidying    sync.Mutex
	committing sync.Mutex // keeps the index in the catalog's order
	life       context.Context
	stop       context.CancelFunc
	workers    sync.WaitGroup

	mu            sync.Mutex
	entries       map[Key]*entry
	byUse         list.List // of *entry, the most recently used first
	used          []*entry  // with hits that the catalog has not been told of
	diskBytes     int64
	indexBytes    int64 // the entries' weights
	memory        memory
	fills         map[Key]*fill
	logins        map[warehouse.Context]*Login
	described     map[Key]description
	versions      map[tableKey]version
	probeFailedAt time.Time
	writes        int   // under way
	generation    int64 // rises whenever what is being fetched may have become stale
	sequence      int64 // counts fills
	deaf          bool  // other proxies' changes are not reaching us
	behind        bool  // the index may lack a change that the catalog has
	littered      bool  // there may be files that the catalog does not know
}

// Open loads the catalog's entries and starts the upkeep of their files.
func Open(ctx context.Context, options Options) (*Cache, error) {
	c := &Cache{
		Options:   options,
		writer:    rand.Text(),
		slots:     make(chan struct{}, options.Cost.MaxFetches),
		tidy:      make(chan struct{}, 1),
		entries:   map[Key]*entry{},
		memory:    memory{capacity: options.MaxMemory},
		fills:     map[Key]*fill{},
		logins:    map[warehouse.Context]*Login{},
		described: map[Key]description{},
		versions:  map[tableKey]version{},
		littered:  true,
	}
	if err := c.reload(ctx); err != nil {
		return nil, err
	}
	c.life, c.stop = context.WithCancel(context.Background())
	c.workers.Go(c.upkeep)
	if c.Catalog.Shared() {
		c.workers.Go(func() { c.Catalog.Watch(c.life, c.follow) })
	}
	return c, nil
}

// Close aborts the fills under way and saves the hit counts.
func (c *Cache) Close() {
	c.stop()
	c.workers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	c.report("save hit counts", c.saveUses(ctx))
}

// do runs one step that touches a file or the catalog.
func (c *Cache) do(name string, step func() error) error {
	if c.Step != nil {
		if err := c.Step(name); err != nil {
			return err
		}
	}
	return step()
}

// report logs the failure of work that no client waits for, and that will be tried again.
func (c *Cache) report(task string, err error) {
	if err != nil && c.life.Err() == nil {
		c.Log.Warn("could not "+task, "error", err)
	}
}

// contain makes a panic the failure of this work alone. No connection's own guard reaches the cache's goroutines.
func contain[T any](c *Cache, work func() (T, error)) (value T, err error) {
	err = sqlerr.Contain(c.Log, func() (err error) {
		value, err = work()
		return err
	})
	return value, err
}

// share runs work once for all who ask for it under one name at one time. A caller that leaves does not stop it.
func (c *Cache) share(ctx context.Context, name string, work func() (any, error)) (any, error) {
	select {
	case done := <-c.shared.DoChan(name, func() (any, error) { return contain(c, work) }):
		return done.Val, done.Err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}
