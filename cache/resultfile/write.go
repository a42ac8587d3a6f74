// Package resultfile stores a result as one Parquet file and reads it back, both in bounded memory.
// Field ids count from 1 in column order, as DuckLake requires.
package resultfile

import (
	"encoding/binary"
	"hash"
	"io"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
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
	parquet               *pqarrow.FileWriter
	stored                *arrow.Schema
	rows                  int64
	inGroup, bytesInGroup int64
}

// NewWriter starts a file for rows of the given schema.
func NewWriter(out io.Writer, schema *arrow.Schema) (*Writer, error) {
	json, err := extensions.NewJSONType(arrow.BinaryTypes.String)
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, schema.NumFields())
	for i, name := range column.StoredNames(schema) {
		id := arrow.NewMetadata([]string{"PARQUET:field_id"}, []string{strconv.Itoa(i + 1)})
		fields[i] = arrow.Field{Name: name, Type: schema.Field(i).Type, Nullable: true, Metadata: id}
		if column.MarkOf(schema.Field(i)) == column.JSON {
			fields[i].Type = json
		}
	}
	w := &Writer{sink: &sink{out: out, sum: xxh3.New()}, stored: arrow.NewSchema(fields, nil)}
	w.parquet, err = pqarrow.NewFileWriter(w.stored, w.sink, parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy),
		parquet.WithDictionaryDefault(false),
		parquet.WithStoreDecimalAsInteger(true),
	), pqarrow.DefaultWriterProps())
	return w, err
}

// Write appends the batch.
func (w *Writer) Write(batch arrow.RecordBatch) error {
	rowBytes := Size(batch)/max(batch.NumRows(), 1) + 1
	for start := int64(0); start < batch.NumRows(); {
		if w.inGroup >= groupRows || w.bytesInGroup >= groupBytes {
			w.parquet.NewBufferedRowGroup()
			w.inGroup, w.bytesInGroup = 0, 0
		}
		rows := min(batch.NumRows()-start, groupRows-w.inGroup, (groupBytes-w.bytesInGroup)/rowBytes+1)
		columns := make([]arrow.Array, batch.NumCols())
		for i := range columns {
			columns[i] = array.NewSlice(batch.Column(i), start, start+rows)
			if json, ok := w.stored.Field(i).Type.(arrow.ExtensionType); ok {
				columns[i] = array.NewExtensionArrayWithStorage(json, columns[i])
			}
		}
		if err := w.parquet.WriteBuffered(array.NewRecordBatch(w.stored, columns, rows)); err != nil {
			return w.sink.cause(err)
		}
		start, w.rows, w.inGroup, w.bytesInGroup = start+rows, w.rows+rows, w.inGroup+rows, w.bytesInGroup+rows*rowBytes
	}
	return w.sink.err
}

// Close writes the footer.
func (w *Writer) Close() (Summary, error) {
	if err := w.sink.cause(w.parquet.Close()); err != nil {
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

func (s *sink) cause(err error) error {
	if s.err != nil {
		return s.err
	}
	return err
}
