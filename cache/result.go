package cache

import (
	"io"
	"iter"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/cache/resultfile"
	"github.com/snowducks/snowducks/limits"
)

// Outcome is how a statement was answered.
type Outcome string

// The outcomes. The cache itself never gives Local.
const (
	Hit      Outcome = "hit"
	Miss     Outcome = "miss"
	Bypassed Outcome = "bypass"
	Local    Outcome = "local"
)

// Progress tells how far a fetch has come. Total is -1 until the warehouse has said.
type Progress struct{ Rows, Total atomic.Int64 }

// Result is the answer to a Request. Its file is not deleted until it is closed.
type Result struct {
	Schema   *arrow.Schema
	Rows     int64
	More     bool      // the warehouse has rows beyond these
	Rendered *Rendered // the rows as Request.Rendering, if that is in memory; Batches must not be called then
	Affected int64     // by a write, or -1

	Outcome       Outcome
	Reason        string
	Hash          string
	Login         *Login
	Age           time.Duration // of a hit
	QueryID       string
	WarehouseTime time.Duration
	Paid          bool  // this request, and not another that it waited for, ran the statement
	Bytes         int64 // fetched

	cache     *Cache
	entry     *entry
	lease     *lease
	rendering string
}

func (c *Cache) newResult(e *entry, req *Request, login *Login, outcome Outcome, reason string) *Result {
	rows := limits.Fewer(req.Rows, e.Rows)
	return &Result{
		Rows: rows, More: !e.Complete || rows < e.Rows, Affected: -1,
		Outcome: outcome, Reason: reason, Hash: e.Hash[:NameLength], Login: login,
		QueryID: e.QueryID, WarehouseTime: e.WarehouseTime,
		cache: c, entry: e, rendering: req.Rendering,
	}
}

// resultOf takes over one reference to the fetched file.
func (c *Cache) resultOf(f *fetched, req *Request, login *Login, outcome Outcome, reason string) *Result {
	result := c.newResult(f.entry, req, login, outcome, reason)
	result.Schema, result.lease, result.Affected, result.Bytes, result.Paid = f.entry.schema.Load(), f.lease, f.affected, f.bytes, true
	if f.renderedAs == (renderingKey{req.Rendering, result.Rows}) {
		result.Rendered = f.rendered
	}
	return result
}

// Expired reports whether the result is served past its time because the warehouse may not be asked.
func (r *Result) Expired() bool { return r.Reason == expiredOffline }

// Batches yields the rows. A batch is valid until the next is asked for.
func (r *Result) Batches() iter.Seq2[arrow.RecordBatch, error] {
	return resultfile.Read(io.NewSectionReader(r.lease.file, 0, r.entry.File.Size), r.Schema, r.Rows)
}

// File returns the Parquet file whose first rows are the result, and how many rows it has in all.
func (r *Result) File() (path string, rows int64) { return r.lease.path, r.entry.Rows }

// Room returns how many bytes of a rendering Keep would take.
func (r *Result) Room() int64 {
	if r.Outcome == Bypassed {
		return 0
	}
	return r.cache.room()
}

func (c *Cache) room() int64 { return c.MaxMemory / 2 }

// Keep holds the rendering of all the result's rows in memory, for later requests that name it.
func (r *Result) Keep(rendered *Rendered) {
	c := r.cache
	c.mu.Lock()
	defer c.mu.Unlock()
	if r.entry.element != nil {
		c.memory.put(r.entry, renderingKey{r.rendering, r.Rows}, rendered)
	}
}

// Close may be called more than once.
func (r *Result) Close() {
	if r.lease != nil {
		r.lease.release()
		r.lease = nil
	}
}
