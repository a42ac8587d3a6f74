package snowflake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// How far the downloads may run ahead of the reader. One chunk is always allowed, whatever its size.
const (
	maxDownloads   = 8
	lookAheadBytes = 64 << 20
)

// result turns a finished statement's chunks into record batches.
type result struct {
	loader  gosnowflake.ArrowStreamLoader
	columns []columnType
	schema  *arrow.Schema
	queryID string
	isArrow bool
}

func newResult(loader gosnowflake.ArrowStreamLoader, queryID string) *result {
	columns := rowType(loader)
	format := loader.(gosnowflake.QueryResultFormatProvider).QueryResultFormat()
	return &result{loader, columns, schemaOf(columns), queryID, strings.EqualFold(format, "arrow")}
}

// download is a chunk on its way. Its other fields are set once done is closed.
type download struct {
	done    chan struct{}
	batches []arrow.RecordBatch
	err     error
}

// batches yields the whole result in order, or ends with an error.
func (r *result) batches(ctx context.Context) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		ctx, cancel := context.WithCancel(context.WithValue(ctx, downloadKey{}, true))
		defer cancel()
		if err := r.deliver(ctx, func(batch arrow.RecordBatch) bool { return yield(batch, nil) }); err != nil {
			yield(nil, r.explain(ctx, err))
		}
	}
}

func (r *result) deliver(ctx context.Context, yield func(arrow.RecordBatch) bool) error {
	chunks, err := r.loader.GetBatches()
	if err != nil {
		return err
	}
	inline := r.loader.JSONData()
	listed := int64(len(inline))
	for i := range chunks {
		listed += chunks[i].NumRows()
	}
	if listed != r.loader.TotalRows() {
		return fmt.Errorf("its chunks hold %d of %d rows", listed, r.loader.TotalRows())
	}
	if len(inline) > 0 {
		batch, err := r.fromJSON(inline)
		if err != nil || !yield(batch) {
			return err
		}
	}
	var ahead []*download
	var aheadRows int64
	rowBytes := int64(32 * len(r.columns)) // a guess, until a chunk has been measured
	for i := range chunks {
		for next := i + len(ahead); next < len(chunks) && len(ahead) < maxDownloads; next++ {
			if len(ahead) > 0 && (aheadRows+chunks[next].NumRows())*rowBytes > lookAheadBytes {
				break
			}
			ahead, aheadRows = append(ahead, r.start(ctx, &chunks[next])), aheadRows+chunks[next].NumRows()
		}
		current := ahead[0]
		ahead, aheadRows = ahead[1:], aheadRows-chunks[i].NumRows()
		if <-current.done; current.err != nil {
			return current.err
		}
		var bytes int64
		for n, batch := range current.batches {
			for _, column := range batch.Columns() {
				bytes += int64(column.Data().SizeInBytes())
			}
			if current.batches[n] = nil; !yield(batch) {
				return nil
			}
		}
		if bytes > 0 {
			rowBytes = bytes/chunks[i].NumRows() + 1
		}
	}
	return nil
}

// start reads a chunk in the background. None of it is delivered unless all of it is there, so it can be fetched again.
func (r *result) start(ctx context.Context, chunk *gosnowflake.ArrowStreamBatch) *download {
	d := &download{done: make(chan struct{})}
	go func() {
		defer close(d.done)
		d.batches, d.err = r.read(ctx, chunk)
		if d.err != nil && ctx.Err() == nil && !errors.Is(d.err, errUnreadable) {
			d.batches, d.err = r.read(ctx, chunk)
		}
	}()
	return d
}

func (r *result) read(ctx context.Context, chunk *gosnowflake.ArrowStreamBatch) (batches []arrow.RecordBatch, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer func() {
		_ = chunk.Reset()
		if cause := recover(); cause != nil { // Arrow trusts the offsets in a stream
			err = fmt.Errorf("a chunk is malformed: %v", cause)
		}
	}()
	stream, err := chunk.GetStream(ctx)
	if err != nil {
		return nil, err
	}
	defer stream.Close()
	decode := r.readJSON
	if r.isArrow {
		decode = r.readArrow
	}
	if batches, err = decode(stream); err != nil {
		return nil, err
	}
	var rows int64
	for _, batch := range batches {
		rows += batch.NumRows()
	}
	if rows != chunk.NumRows() {
		return nil, fmt.Errorf("a chunk held %d of %d rows", rows, chunk.NumRows())
	}
	_, err = io.Copy(io.Discard, stream) // gzip's checksum comes last
	return batches, err
}

func (r *result) readArrow(stream io.Reader) (batches []arrow.RecordBatch, err error) {
	reader, err := ipc.NewReader(stream)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	for reader.Next() {
		if sent := reader.RecordBatch(); sent.NumRows() > 0 {
			batch, err := r.convert(sent.Columns(), sent.NumRows())
			if err != nil {
				return nil, err
			}
			batches = append(batches, batch)
		}
	}
	return batches, reader.Err()
}

// readJSON reads rows that are separated by commas, with no brackets around them all.
func (r *result) readJSON(stream io.Reader) ([]arrow.RecordBatch, error) {
	var rows [][]*string
	err := json.NewDecoder(io.MultiReader(strings.NewReader("["), stream, strings.NewReader("]"))).Decode(&rows)
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	batch, err := r.fromJSON(rows)
	return []arrow.RecordBatch{batch}, err
}

func (r *result) fromJSON(rows [][]*string) (arrow.RecordBatch, error) {
	for _, row := range rows {
		if len(row) != len(r.columns) {
			return nil, fmt.Errorf("a row held %d of %d columns", len(row), len(r.columns))
		}
	}
	columns := make([]arrow.Array, len(r.columns))
	builder := array.NewStringBuilder(memory.DefaultAllocator)
	for i := range columns {
		for _, row := range rows {
			if row[i] == nil {
				builder.AppendNull()
			} else {
				builder.Append(*row[i])
			}
		}
		columns[i] = builder.NewArray()
	}
	return r.convert(columns, int64(len(rows)))
}

// convert builds a batch of the result's types. All of it is Go memory, so what is dropped needs no release.
func (r *result) convert(sent []arrow.Array, rows int64) (arrow.RecordBatch, error) {
	if len(sent) != len(r.columns) {
		return nil, fmt.Errorf("a chunk held %d of %d columns", len(sent), len(r.columns))
	}
	columns := make([]arrow.Array, len(sent))
	for i, column := range r.columns {
		var err error
		if columns[i], err = column.decode(sent[i]); err != nil {
			return nil, fmt.Errorf("%w %q of type %s: %w", errUnreadable, column.name, strings.ToUpper(column.kind), err)
		}
	}
	return array.NewRecordBatch(r.schema, columns, rows), nil
}

var errUnreadable = errors.New("cannot read column")

func (r *result) explain(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, errUnreadable):
		return withQueryID(sqlerr.New(sqlerr.NotSupported, "%v", err).WithHint("Cast the column to VARCHAR in the statement."), r.queryID)
	}
	return withQueryID(unavailable("Snowflake's result did not arrive whole: %s", plainText(err)), r.queryID)
}
