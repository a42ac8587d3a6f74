package cache

import (
	"container/list"
	"context"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/catalog"
	"github.com/snowducks/snowducks/internal/column"
	"github.com/snowducks/snowducks/limits"
)

// entry is a catalog entry with what this process knows about it. Cache.mu guards LastUsed, Hits
// and the fields that are not atomic; the rest of the catalog's part never changes.
type entry struct {
	catalog.Entry
	key        Key
	element    *list.Element // in Cache.byUse; nil unless the entry is in the index
	renderings map[renderingKey]*list.Element
	unsaved    int64     // hits
	checkedAt  time.Time // when its tables were last known to be unchanged
	schema     atomic.Pointer[arrow.Schema]

	verified, verifiedHead atomic.Pointer[os.FileInfo] // the file as it was when each checksum matched
}

// clockSlack is how far ahead of ours the clock of whoever fetched an entry may be, and how far behind the warehouse's.
const clockSlack = time.Minute

func (e *entry) covers(rows int64) bool { return e.Complete || !limits.Exceeds(rows, e.Rows) }

// weight is about what the entry costs in memory.
func (e *entry) weight() int64 {
	return int64(1024 + len(e.SQL) + len(e.Params) + len(e.Context) + len(e.Tables))
}

// IsExpired reports whether the entry is too old to serve.
func IsExpired(e *catalog.Entry, now time.Time, ttl time.Duration) bool {
	age := now.Sub(e.FetchedAt)
	return age >= ttl || age < -clockSlack || !e.ValidUntil.IsZero() && !now.Before(e.ValidUntil)
}

func (c *Cache) schemaOf(ctx context.Context, e *entry) (*arrow.Schema, error) {
	if schema := e.schema.Load(); schema != nil {
		return schema, nil
	}
	columns, err := c.Catalog.Columns(ctx, e.File.Path)
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(columns))
	for i, col := range columns {
		if fields[i] = fieldOf(col); fields[i].Type == nil {
			return nil, errDamaged
		}
	}
	if len(fields) == 0 {
		return nil, errDamaged
	}
	schema := arrow.NewSchema(fields, nil)
	e.schema.Store(schema)
	return schema, nil
}

// lakeTypes are DuckLake's names for the warehouse types that take no arguments.
var lakeTypes = map[string]arrow.DataType{
	"int64":       arrow.PrimitiveTypes.Int64,
	"float64":     arrow.PrimitiveTypes.Float64,
	"boolean":     arrow.FixedWidthTypes.Boolean,
	"varchar":     arrow.BinaryTypes.String,
	"blob":        arrow.BinaryTypes.Binary,
	"date":        arrow.FixedWidthTypes.Date32,
	"time":        arrow.FixedWidthTypes.Time64us,
	"timestamp":   column.Timestamp,
	"timestamptz": column.TimestampTZ,
}

const lakeDecimal = "decimal(%d,%d)"

func columnsOf(schema *arrow.Schema) []catalog.Column {
	columns := make([]catalog.Column, schema.NumFields())
	for i, stored := range column.StoredNames(schema) {
		field := schema.Field(i)
		columns[i] = catalog.Column{Name: field.Name, StoredName: stored, Type: lakeType(field), Mark: string(column.MarkOf(field))}
	}
	return columns
}

func lakeType(field arrow.Field) string {
	if decimal, ok := field.Type.(*arrow.Decimal128Type); ok {
		return fmt.Sprintf(lakeDecimal, decimal.Precision, decimal.Scale)
	}
	if column.MarkOf(field) == column.JSON {
		return "json"
	}
	for name, dataType := range lakeTypes {
		if arrow.TypeEqual(field.Type, dataType) {
			return name
		}
	}
	return field.Type.String() // which the catalog refuses
}

func fieldOf(col catalog.Column) arrow.Field {
	if col.Mark != "" {
		return column.Marked(col.Name, column.Mark(col.Mark))
	}
	field := arrow.Field{Name: col.Name, Type: lakeTypes[col.Type], Nullable: true}
	var decimal arrow.Decimal128Type
	if _, err := fmt.Sscanf(col.Type, lakeDecimal, &decimal.Precision, &decimal.Scale); err == nil {
		field.Type = &decimal
	}
	return field
}
