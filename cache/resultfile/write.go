// Package resultfile stores a result as one Parquet file and reads it back, both in bounded memory.
// Field ids count from 1 in column order, as DuckLake requires.
package resultfile

import (
	"encoding/binary"
	"errors"
	"hash"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/zeebo/xxh3"

	"github.com/snowducks/snowducks/internal/column"
)

// A row group is the unit of buffering, of DuckDB's parallelism and of its filter pushdown.
const (
	groupRows  = 122880
	groupBytes = 24 << 20
)

// Summary describes a finished file.
type Summary struct {
	Rows, Size, FooterSize int64
	Checksum               uint64
}

// Writer writes one file.
type Writer struct {
	sink                  *sink
	parquet               *file.Writer
	group                 file.BufferedRowGroupWriter
	encoder               encoder
	rows                  int64
	inGroup, bytesInGroup int64
}

// NewWriter starts a file for rows of the given schema.
func NewWriter(out io.Writer, columns *arrow.Schema) (_ *Writer, err error) {
	nodes := make(schema.FieldList, columns.NumFields())
	for i, name := range column.StoredNames(columns) {
		if nodes[i], err = nodeOf(columns.Field(i), name, int32(i+1)); err != nil {
			return nil, err
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	w := &Writer{sink: &sink{out: out, sum: xxh3.New()}}
	w.parquet, err = file.NewParquetWriterWithError(w.sink, root, file.WithWriterProps(propertiesFor(nodes)))
	return w, err
}

// Write appends the batch.
func (w *Writer) Write(batch arrow.RecordBatch) (err error) {
	rowBytes, piece := rowSize(batch), PieceRows(batch)
	for start := int64(0); start < batch.NumRows(); {
		if w.group == nil || w.inGroup >= groupRows || w.bytesInGroup >= groupBytes {
			if w.group, err = w.parquet.AppendBufferedRowGroupChecked(); err != nil {
				return err
			}
			w.inGroup, w.bytesInGroup = 0, 0
		}
		rows := min(batch.NumRows()-start, groupRows-w.inGroup, piece)
		for i, values := range batch.Columns() {
			target, err := w.group.Column(i)
			if err == nil {
				err = w.encoder.encode(target, array.NewSlice(values, start, start+rows))
			}
			if err != nil {
				return err
			}
		}
		start, w.rows, w.inGroup, w.bytesInGroup = start+rows, w.rows+rows, w.inGroup+rows, w.bytesInGroup+rows*rowBytes
	}
	return w.sink.err
}

func rowSize(batch arrow.RecordBatch) int64 { return Size(batch)/max(batch.NumRows(), 1) + 1 }

// PieceRows returns how many of the batch's rows are best worked on at once.
func PieceRows(batch arrow.RecordBatch) int64 { return min(batchRows, 2*batchBytes/rowSize(batch)+1) }

// Close writes the footer.
func (w *Writer) Close() (Summary, error) {
	if err := errors.Join(w.parquet.Close(), w.sink.err); err != nil {
		return Summary{}, err
	}
	footer := int64(binary.LittleEndian.Uint32(w.sink.tail))
	return Summary{Rows: w.rows, Size: w.sink.size, FooterSize: footer, Checksum: w.sink.sum.Sum64()}, nil
}

// Size returns the bytes that the batch's values take in memory.
func Size(batch arrow.RecordBatch) (bytes int64) {
	for _, values := range batch.Columns() {
		switch typed := values.(type) {
		case *array.String:
			bytes += int64(len(typed.ValueBytes()) + 4*typed.Len())
		case *array.Binary:
			bytes += int64(len(typed.ValueBytes()) + 4*typed.Len())
		default:
			bytes += int64(values.Len() * values.DataType().(arrow.FixedWidthDataType).BitWidth() / 8)
		}
	}
	return bytes
}

// Checksum returns the sum that a Summary holds, from the file's bytes.
func Checksum(file io.Reader) (uint64, error) {
	sum := xxh3.New()
	_, err := io.CopyBuffer(sum, struct{ io.Reader }{file}, make([]byte, 128<<10))
	return sum.Sum64(), err
}

// sink measures what passes through it. It keeps a write's error to itself, because the Parquet
// writer would turn it into a panic or lose its cause.
type sink struct {
	out  io.Writer
	sum  hash.Hash64
	size int64
	tail []byte // the last eight bytes: the footer's size and the magic number
	err  error
}

func (s *sink) Write(p []byte) (int, error) {
	if s.err == nil {
		_, s.err = s.out.Write(p)
	}
	_, _ = s.sum.Write(p)
	s.size += int64(len(p))
	s.tail = append(s.tail, p[max(len(p)-8, 0):]...)
	s.tail = s.tail[max(len(s.tail)-8, 0):]
	return len(p), nil
}
