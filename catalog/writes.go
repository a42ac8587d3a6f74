package catalog

import (
	"context"
	"crypto/rand"
	"time"
)

// BeginWrite records that a write may run in the warehouse until endsBy, or until end is called.
// A write that is lost, so that nobody knows when it ends, counts from then on as another writer's.
func (c *Catalog) BeginWrite(ctx context.Context, writer string, now, endsBy time.Time) (end func(ctx context.Context, lost bool) error, err error) {
	id := rand.Text()
	end = func(ctx context.Context, lost bool) error {
		if lost {
			return c.write(ctx, func(t *tx) { t.exec("UPDATE snowducks_write SET writer = '' WHERE id = $1", id) })
		}
		return c.write(ctx, func(t *tx) { t.exec("DELETE FROM snowducks_write WHERE id = $1 OR ends_by < $2", id, nanos(now)) })
	}
	return end, c.write(ctx, func(t *tx) { t.exec("INSERT INTO snowducks_write VALUES ($1, $2, $3)", id, writer, nanos(endsBy)) })
}

// OthersWrite reports whether a write of any other writer's may be running.
func (c *Catalog) OthersWrite(ctx context.Context, writer string, now time.Time) (writing bool, err error) {
	err = c.read(ctx, func(t *tx) {
		writing = one[bool](t, "SELECT EXISTS (SELECT 1 FROM snowducks_write WHERE writer <> $1 AND ends_by >= $2)", writer, nanos(now))
	})
	return writing, err
}
