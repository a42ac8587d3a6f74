package cache

import (
	"cmp"
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/cache/resultfile"
	"github.com/snowducks/snowducks/catalog"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/internal/units"
	"github.com/snowducks/snowducks/limits"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// download executes the query and streams its rows to the leased file. With keep, it renders them too.
func (c *Cache) download(ctx context.Context, req *Request, login *Login, query warehouse.Query, f *fetched, keep bool) error {
	e, started := f.entry, time.Now()
	rows, err := c.Warehouse.Fetch(ctx, query)
	if err != nil {
		return err
	}
	defer rows.Release()
	if req.Pinned == nil && req.Query.Class == sqltext.Select && c.learn(ctx, req.Context, rows.Identity).digest != login.digest {
		return errAgain // a new login came to another role or schema than the one in the key
	}
	e.QueryID, e.WarehouseTime, e.Complete, f.affected = rows.QueryID, time.Since(started), true, rows.Affected
	e.schema.Store(rows.Schema())
	c.noteSchema(req, login, rows.Schema())
	defer func() {
		if req.Query.Class == sqltext.Select {
			c.report("count usage", c.Catalog.AddUsage(context.WithoutCancel(ctx), c.day(), req.Tag.User, e.Rows, f.bytes))
		}
	}()

	writer, err := resultfile.NewWriter(f.lease.file, rows.Schema())
	if err != nil {
		return err
	}
	progress, expected := req.Progress, limits.Fewer(rows.Total, req.Rows)
	if progress == nil {
		progress = new(Progress)
	}
	progress.Total.Store(expected)
	var renderer Renderer
	if keep && req.Render != nil && rows.Total > 0 {
		renderer = req.Render(rows.Schema(), expected, c.room())
		defer func() { f.rendered, f.renderedAs = renderer.Finish(), renderingKey{req.Rendering, expected} }()
	}
	for e.Complete && rows.Next() {
		batch := rows.RecordBatch()
		if limits.Exceeds(e.Rows+batch.NumRows(), req.Rows) {
			batch, e.Complete = batch.NewSlice(0, req.Rows-e.Rows), false
		}
		e.Rows, f.bytes = e.Rows+batch.NumRows(), f.bytes+resultfile.Size(batch)
		if err := c.Cost.CheckResult(units.Bytes(f.bytes)); err != nil {
			return err
		}
		if err := c.store(batch, writer, renderer); err != nil {
			return err
		}
		progress.Rows.Store(e.Rows)
	}
	if err := rows.Err(); err != nil {
		return err
	}
	return c.diskError(c.do("finish", func() error {
		summary, err := writer.Close()
		e.File = catalog.File{Size: summary.Size, FooterSize: summary.FooterSize, Checksum: summary.Checksum, Head: catalog.Head(summary.Head)}
		return err
	}))
}

// store writes the batch, and meanwhile gives it to the renderer, which may be nil.
func (c *Cache) store(batch arrow.RecordBatch, writer *resultfile.Writer, renderer Renderer) (err error) {
	if renderer != nil {
		for _, values := range batch.Columns() {
			values.NullN() // which is counted at first use, and not safely by two goroutines
		}
		rendered := make(chan error)
		go func() { rendered <- sqlerr.Contain(c.Log, func() error { render(batch, renderer); return nil }) }()
		defer func() { err = cmp.Or(err, <-rendered) }()
	}
	return c.diskError(c.do("write", func() error { return writer.Write(batch) }))
}

// render gives the batch in pieces that stay in the processor's cache.
func render(batch arrow.RecordBatch, renderer Renderer) {
	for start, size := int64(0), resultfile.PieceRows(batch); start < batch.NumRows(); start += size {
		piece := batch.NewSlice(start, min(start+size, batch.NumRows()))
		renderer.Add(piece)
		piece.Release()
	}
}
