package resultfile

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/snowducks/snowducks/internal/column"
)

// maxNarrowDigits is the most that a decimal stored in 64 bits may have.
const maxNarrowDigits = 18

// nodeOf returns the Parquet field for one of the warehouse types.
func nodeOf(field arrow.Field, name string, id int32) (schema.Node, error) {
	var logical schema.LogicalType = schema.NoLogicalType{}
	physical, width := parquet.Types.Int64, -1
	switch dataType := field.Type.(type) {
	case *arrow.Int64Type:
	case *arrow.Decimal128Type:
		if logical = schema.NewDecimalLogicalType(dataType.Precision, dataType.Scale); dataType.Precision > maxNarrowDigits {
			physical, width = parquet.Types.FixedLenByteArray, 16
		}
	case *arrow.TimestampType:
		logical = schema.NewTimestampLogicalType(dataType.TimeZone != "", schema.TimeUnitMicros)
	case *arrow.Time64Type:
		logical = schema.NewTimeLogicalType(false, schema.TimeUnitMicros)
	case *arrow.Date32Type:
		physical, logical = parquet.Types.Int32, schema.DateLogicalType{}
	case *arrow.Float64Type:
		physical = parquet.Types.Double
	case *arrow.BooleanType:
		physical = parquet.Types.Boolean
	case *arrow.BinaryType:
		physical = parquet.Types.ByteArray
	case *arrow.StringType:
		if physical, logical = parquet.Types.ByteArray, (schema.StringLogicalType{}); column.MarkOf(field) == column.JSON {
			logical = schema.JSONLogicalType{}
		}
	default:
		return nil, fmt.Errorf("column %s has type %s, which cannot be stored", field.Name, field.Type)
	}
	return schema.NewPrimitiveNodeLogical(name, parquet.Repetitions.Optional, logical, physical, width, id)
}

// encoder writes Arrow arrays to a Parquet column, and reuses its memory for each.
type encoder struct {
	levels []int16
	bytes  []byte
	ints   []int64
	days   []int32
	floats []float64
	bools  []bool
	texts  []parquet.ByteArray
	wides  []parquet.FixedLenByteArray
}

func (e *encoder) encode(target file.ColumnChunkWriter, values arrow.Array) (err error) {
	e.levels = resize(e.levels, values.Len())
	for row, nulls := 0, values.NullN() > 0; row < len(e.levels); row++ {
		if e.levels[row] = 1; nulls && values.IsNull(row) {
			e.levels[row] = 0
		}
	}
	switch target := target.(type) {
	case *file.Int64ColumnChunkWriter:
		if decimals, ok := values.(*array.Decimal128); ok {
			all := decimals.Values()
			e.ints = gather(e.ints, e.levels, func(row int) int64 { return int64(all[row].LowBits()) })
			for row, level := range e.levels {
				if level != 0 && all[row].HighBits() != int64(all[row].LowBits())>>63 {
					return fmt.Errorf("the warehouse sent a number with more digits than its type, %s", values.DataType())
				}
			}
		} else {
			e.ints = gatherFixed(e.ints, e.levels, values)
		}
		_, err = target.WriteBatch(e.ints, e.levels, nil)
	case *file.Int32ColumnChunkWriter:
		e.days = gatherFixed(e.days, e.levels, values)
		_, err = target.WriteBatch(e.days, e.levels, nil)
	case *file.Float64ColumnChunkWriter:
		e.floats = gatherFixed(e.floats, e.levels, values)
		_, err = target.WriteBatch(e.floats, e.levels, nil)
	case *file.BooleanColumnChunkWriter:
		e.bools = gather(e.bools, e.levels, values.(*array.Boolean).Value)
		_, err = target.WriteBatch(e.bools, e.levels, nil)
	case *file.FixedLenByteArrayColumnChunkWriter:
		all := values.(*array.Decimal128).Values()
		e.bytes = resize(e.bytes, 16*len(all))
		e.wides = gather(e.wides, e.levels, func(row int) parquet.FixedLenByteArray {
			wide := e.bytes[16*row:][:16]
			binary.BigEndian.PutUint64(wide, uint64(all[row].HighBits()))
			binary.BigEndian.PutUint64(wide[8:], all[row].LowBits())
			return wide
		})
		_, err = target.WriteBatch(e.wides, e.levels, nil)
	case *file.ByteArrayColumnChunkWriter:
		offsets, bytes := arrow.GetOffsets[int32](values.Data(), 1), []byte{}
		if buffer := values.Data().Buffers()[2]; buffer != nil && buffer.Len() > 0 {
			bytes = buffer.Bytes()
		}
		e.texts = gather(e.texts, e.levels, func(row int) parquet.ByteArray { return bytes[offsets[row]:offsets[row+1]] })
		_, err = target.WriteBatch(e.texts, e.levels, nil)
	}
	return err
}

// gather lists the values that are not NULL.
func gather[T any](out []T, levels []int16, value func(row int) T) []T {
	out = resize(out, len(levels))[:0]
	for row, level := range levels {
		if level != 0 {
			out = append(out, value(row))
		}
	}
	return out
}

func gatherFixed[T int32 | int64 | float64](out []T, levels []int16, values arrow.Array) []T {
	all := arrow.GetValues[T](values.Data(), 1)
	if values.NullN() == 0 {
		return append(out[:0], all...)
	}
	return gather(out, levels, func(row int) T { return all[row] })
}
