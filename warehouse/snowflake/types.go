package snowflake

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/snowducks/snowducks/internal/column"
)

// columnType is an entry of a result's rowtype. It alone decides a column's type, because the physical
// type changes from chunk to chunk, and an empty result has none.
type columnType struct {
	name, kind       string
	precision, scale int
	children         []columnType // of a structured type
}

func rowType(loader gosnowflake.ArrowStreamLoader) []columnType {
	var columns []columnType
	for _, c := range loader.RowTypes() {
		columns = append(columns, columnType{c.Name, strings.ToLower(c.Type), int(c.Precision), int(c.Scale), childTypes(c.Fields)})
	}
	return columns
}

// fieldMetadata matches a type that gosnowflake returns but does not export.
type fieldMetadata[F any] interface {
	~struct {
		Name      string `json:"name,omitempty"`
		Type      string `json:"type"`
		Nullable  bool   `json:"nullable"`
		Length    int    `json:"length"`
		Scale     int    `json:"scale"`
		Precision int    `json:"precision"`
		Fields    []F    `json:"fields,omitempty"`
	}
}

func childTypes[F fieldMetadata[F]](fields []F) (children []columnType) {
	for _, field := range fields {
		f := struct {
			Name, Type               string
			Nullable                 bool
			Length, Scale, Precision int
			Fields                   []F
		}(field)
		children = append(children, columnType{f.Name, strings.ToLower(f.Type), f.Precision, f.Scale, childTypes(f.Fields)})
	}
	return children
}

func schemaOf(columns []columnType) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.field()
	}
	return arrow.NewSchema(fields, nil)
}

func (c columnType) field() arrow.Field {
	return column.OfSnowflake(c.name, c.kind, c.precision, c.scale)
}
