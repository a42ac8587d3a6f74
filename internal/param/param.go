// Package param is a statement's parameter, free of any wire format.
package param

// Type is the type that the client gave a parameter.
type Type string

// The types, each with the one spelling that Value.Text uses for it.
const (
	Unknown     Type = ""            // as the client sent it; whoever runs the statement coerces it
	Bool        Type = "bool"        // true, false
	Int         Type = "int"         // -12
	Numeric     Type = "numeric"     // -12.50, never with an exponent; NaN
	Float       Type = "float"       // the shortest text that reads back the same; NaN, Infinity, -Infinity
	Text        Type = "text"        // valid UTF-8
	Binary      Type = "binary"      // lower-case hex
	Date        Type = "date"        // 2024-01-02
	Time        Type = "time"        // 03:04:05.678
	Timestamp   Type = "timestamp"   // 2024-01-02 03:04:05.678
	TimestampTZ Type = "timestamptz" // 2024-01-02 03:04:05.678+00:00
	Interval    Type = "interval"    // 1 months 2 days 3 microseconds
	JSON        Type = "json"        // as the client sent it
	Array       Type = "array"       // a JSON array; numbers and booleans are bare, the rest are strings
)

// Value is one parameter. It is comparable, and equal values mean the same to a warehouse.
type Value struct {
	Type Type   `json:"type,omitempty"`
	Text string `json:"text,omitempty"`
	Null bool   `json:"null,omitempty"`
}
