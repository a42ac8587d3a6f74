package column

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

const (
	maxInt64Digits = 18
	// MaxDigits is the most that a decimal may have.
	MaxDigits = 38
)

var flatTypes = map[string]arrow.DataType{
	"real":          arrow.PrimitiveTypes.Float64,
	"boolean":       arrow.FixedWidthTypes.Boolean,
	"binary":        arrow.BinaryTypes.Binary,
	"date":          arrow.FixedWidthTypes.Date32,
	"time":          arrow.FixedWidthTypes.Time64us,
	"timestamp_ntz": Timestamp,
	"timestamp_ltz": TimestampTZ,
	"timestamp_tz":  TimestampTZ,
}

// OfSnowflake returns the field that holds a Snowflake type, named as in a result or in SHOW COLUMNS.
// A type that Snowflake adds later is text.
func OfSnowflake(name, kind string, precision, scale int) arrow.Field {
	field := arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
	switch kind = strings.ToLower(kind); kind {
	case "variant", "object", "array", "map", "geography", "geometry", "vector":
		return Marked(name, JSON)
	case "decfloat":
		return Marked(name, Numeric)
	case "fixed":
		switch {
		case precision <= 0:
			field.Type = &arrow.Decimal128Type{Precision: MaxDigits, Scale: int32(scale)}
		case precision <= maxInt64Digits && scale == 0:
			field.Type = arrow.PrimitiveTypes.Int64
		default:
			field.Type = &arrow.Decimal128Type{Precision: int32(min(max(precision, scale), MaxDigits)), Scale: int32(scale)}
		}
	}
	if flat, ok := flatTypes[kind]; ok {
		field.Type = flat
	}
	return field
}
