package resultfile

import (
	"context"
	"fmt"
	"iter"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// A batch is small enough to stay in the processor's cache on its way to the client.
const (
	batchRows  = 4096
	batchBytes = 1 << 20
)

// Read yields the file's first rows as batches of the schema that it was written with.
// A batch is valid until the next is asked for.
func Read(source parquet.ReaderAtSeeker, schema *arrow.Schema, rows int64) iter.Seq2[arrow.RecordBatch, error] {
	return func(yield func(arrow.RecordBatch, error) bool) {
		if err := read(source, schema, rows, yield); err != nil {
			yield(nil, fmt.Errorf("read cached result: %w", err))
		}
	}
}

func read(source parquet.ReaderAtSeeker, schema *arrow.Schema, left int64, yield func(arrow.RecordBatch, error) bool) error {
	reader, err := file.NewParquetReader(source)
	if err != nil {
		return err
	}
	for group := 0; left > 0; group++ {
		if group == reader.NumRowGroups() {
			return fmt.Errorf("the file is %d rows short", left)
		}
		meta := reader.MetaData().RowGroup(group)
		size := min(batchRows, left, batchBytes*meta.NumRows()/max(meta.TotalByteSize(), 1)+1)
		decoder, err := pqarrow.NewFileReader(reader, pqarrow.ArrowReadProperties{BatchSize: size}, memory.DefaultAllocator)
		if err != nil {
			return err
		}
		batches, err := decoder.GetRecordReader(context.Background(), nil, []int{group})
		if err != nil {
			return err
		}
		for left > 0 && batches.Next() {
			batch := batches.RecordBatch()
			rows := min(batch.NumRows(), left)
			columns := make([]arrow.Array, batch.NumCols())
			for i, values := range batch.Columns() {
				data := values.Data()
				whole := array.NewData(schema.Field(i).Type, data.Len(), data.Buffers(), nil, values.NullN(), data.Offset())
				columns[i] = array.MakeFromData(array.NewSliceData(whole, 0, rows))
			}
			if left -= rows; !yield(array.NewRecordBatch(schema, columns, rows), nil) {
				return nil
			}
		}
		if err := batches.Err(); err != nil {
			return err
		}
	}
	return nil
}
