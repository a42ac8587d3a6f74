package console

import (
	"bufio"
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/snowducks/snowducks/cache/resultfile"
	"github.com/snowducks/snowducks/internal/csvfield"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/session"
)

// ticketLife is how long a download holds the session for a browser that has not come for it.
const ticketLife = 10 * time.Second

var formats = map[string]struct {
	mediaType string
	write     func(io.Writer, *session.Result, *time.Location) error
}{
	"csv":     {"text/csv; charset=utf-8", writeCSV},
	"parquet": {"application/vnd.apache.parquet", writeParquet},
}

// download is a statement that has begun well and holds its tab's turn. A download takes two requests,
// so that the page can show a refusal and the browser can stream the rows to disk.
type download struct {
	ticket, format string
	result         *session.Result
	cancel         context.CancelFunc
	claim          func() bool // true for the one caller who must then call finish
	finish         func()
}

type exportRequest struct {
	Result int64
	Format string
}

// export runs the statement of the result shown again, as one that may neither fetch, write nor be cut.
func (t *tab) export(request context.Context, e exportRequest) (any, error) {
	shown, err := t.spoolOf(e.Result)
	if err != nil {
		return nil, err
	}
	if _, known := formats[e.Format]; !known {
		return nil, sqlerr.New(sqlerr.InvalidValue, "a download is csv or parquet, not %q", e.Format)
	}
	ctx, cancel, detach := t.lasting(request)
	if err := t.take(ctx); err != nil {
		return nil, err
	}
	result, err := t.run(ctx, shown.sql, session.Call{Typing: true, Export: true})
	switch {
	case sqlerr.Is(err, sqlerr.ReadOnly):
		err = sqlerr.New(sqlerr.ReadOnly, "only a query with no side effects can be downloaded, outside a transaction")
	case err == nil && result.Unfetched:
		result.Close()
		err = sqlerr.New(sqlerr.NotCached, "this result is not cached, and a download does not fetch").WithHint("Run the statement, and download again.")
	}
	if err != nil {
		t.release()
		return nil, err
	}
	detach()
	d := &download{ticket: rand.Text(), format: e.Format, result: result, cancel: cancel, finish: func() { result.Close(); cancel(); t.release() }}
	unclaimed, stop := context.WithTimeout(ctx, ticketLife)
	context.AfterFunc(ctx, stop)
	d.claim = context.AfterFunc(unclaimed, d.finish)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.waiting = d
	return d.ticket, nil
}

func (c *Console) download(w http.ResponseWriter, r *http.Request) (any, error) {
	t, err := c.tabOf(r)
	if err != nil {
		return nil, err
	}
	t.mu.Lock()
	d := t.waiting
	t.mu.Unlock()
	if d == nil || d.ticket != r.URL.Query().Get("ticket") || !d.claim() {
		return nil, sqlerr.New(sqlerr.UnknownCursor, "this download has expired").WithHint("Start it again from the console.")
	}
	defer d.finish()
	defer context.AfterFunc(r.Context(), d.cancel)()
	w.Header().Set("Content-Type", formats[d.format].mediaType)
	w.Header().Set("Content-Disposition", "attachment; filename=result."+d.format)
	out := bufio.NewWriterSize(patientWriter{w}, 64<<10)
	if formats[d.format].write(out, d.result, t.session.Settings().Zone) != nil || out.Flush() != nil {
		panic(http.ErrAbortHandler) // the browser must see a failed download, not a short file
	}
	return sent{}, nil
}

func writeCSV(out io.Writer, result *session.Result, zone *time.Location) error {
	var lines []byte
	columns := headings(result.Schema)
	for _, heading := range columns {
		lines = append(csvfield.Append(lines, []byte(heading.Name), false), ',')
	}
	lines[len(lines)-1] = '\n'
	if _, err := out.Write(lines); err != nil {
		return err
	}
	printers := make([]func(int) []byte, len(columns))
	for batch, err := range result.Batches() {
		if err != nil {
			return err
		}
		for i := range printers {
			printers[i] = printer(batch, i, zone)
		}
		lines = lines[:0]
		for row := range int(batch.NumRows()) {
			for i, values := range batch.Columns() {
				if values.IsValid(row) {
					lines = csvfield.Append(lines, printers[i](row), columns[i].Numeric)
				}
				lines = append(lines, ',')
			}
			lines[len(lines)-1] = '\n'
		}
		if _, err := out.Write(lines); err != nil {
			return err
		}
	}
	return nil
}

// writeParquet writes what the cache would, with lists and intervals, which it never holds, as text.
func writeParquet(out io.Writer, result *session.Result, zone *time.Location) error {
	fields := result.Schema.Fields()
	for i, field := range fields {
		if id := field.Type.ID(); id == arrow.LIST || id == arrow.INTERVAL_MONTH_DAY_NANO {
			fields[i] = arrow.Field{Name: field.Name, Type: arrow.BinaryTypes.String, Nullable: true}
		}
	}
	schema := arrow.NewSchema(fields, nil)
	writer, err := resultfile.NewWriter(out, schema)
	if err != nil {
		return err
	}
	for batch, err := range result.Batches() {
		if err != nil {
			return err
		}
		columns := make([]arrow.Array, len(fields))
		for i, values := range batch.Columns() {
			if columns[i] = values; values.DataType().ID() != fields[i].Type.ID() {
				columns[i] = asText(values, printer(batch, i, zone))
			}
		}
		if err := writer.Write(array.NewRecordBatch(schema, columns, batch.NumRows())); err != nil {
			return err
		}
	}
	_, err = writer.Close()
	return err
}

func asText(values arrow.Array, text func(row int) []byte) arrow.Array {
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	for row := range values.Len() {
		if values.IsNull(row) {
			builder.AppendNull()
		} else {
			builder.BinaryBuilder.Append(text(row))
		}
	}
	return builder.NewArray()
}
