package catalog

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// Postgres refuses text with NUL or invalid UTF-8, and DuckDB cannot read the latter from SQLite.
// Such text is stored as this mark followed by a Go string literal.
const escapeMark = "\uFFFD"

func escape(s string) string {
	if utf8.ValidString(s) && strings.IndexByte(s, 0) < 0 && !strings.HasPrefix(s, escapeMark) {
		return s
	}
	return escapeMark + strconv.Quote(s)
}

func unescape(s string) string {
	if quoted, ok := strings.CutPrefix(s, escapeMark); ok {
		if original, err := strconv.Unquote(quoted); err == nil {
			return original
		}
	}
	return s
}

// tuples is a parameter of any number of rows, which SQL unpacks with json_array_elements.
// It makes a batch one statement and one round trip, with no bound on its size.
type tuples [][]any

// The members of a parameter made by list, for use after IN.
const (
	listedIDs   = "(SELECT CAST(value->>0 AS BIGINT) FROM json_array_elements($1))"
	listedTexts = "(SELECT value->>0 FROM json_array_elements($1))"
)

func list[T any](values []T) tuples {
	rows := make(tuples, len(values))
	for i, value := range values {
		rows[i] = []any{value}
	}
	return rows
}

// stored returns values as the database holds them. It follows pointers, so one list of a
// struct's fields serves for writing and for scanning.
func stored(values []any) []any {
	out := make([]any, len(values))
	for i, value := range values {
		switch v := value.(type) {
		case string:
			out[i] = escape(v)
		case *string:
			out[i] = escape(*v)
		case *bool:
			out[i] = *v
		case *int64:
			out[i] = *v
		case *uint64:
			out[i] = int64(*v)
		case *time.Duration:
			out[i] = int64(*v)
		case *time.Time:
			out[i] = nanos(*v)
		case tuples:
			rows := make([][]any, len(v))
			for j, row := range v {
				rows[j] = stored(row)
			}
			encoded, _ := json.Marshal(rows) // strings and integers always encode
			out[i] = string(encoded)
		default:
			out[i] = v
		}
	}
	return out
}

// nanos keeps the zero time as 0, and saturates where UnixNano would wrap around.
func nanos(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return int64(t.Sub(time.Unix(0, 0)))
}

// scanner undoes stored for one variable.
type scanner struct{ into any }

func scanners(into []any) []any {
	out := make([]any, len(into))
	for i, variable := range into {
		out[i] = &scanner{variable}
	}
	return out
}

func (s *scanner) Scan(value any) error {
	text, isText := value.(string)
	n, ok := value.(int64)
	switch into := s.into.(type) {
	case *string:
		*into, ok = unescape(text), isText
	case *bool:
		*into, ok = value == true || n != 0, !isText
	case *int64:
		*into = n
	case *uint64:
		*into = uint64(n)
	case *time.Duration:
		*into = time.Duration(n)
	case *time.Time:
		if *into = (time.Time{}); n != 0 {
			*into = time.Unix(0, n)
		}
	}
	if !ok {
		return fmt.Errorf("found %T where %T belongs", value, s.into)
	}
	return nil
}

// placeholders returns "$1, $2, ..." up to n.
func placeholders(n int) string {
	marks := make([]string, n)
	for i := range marks {
		marks[i] = "$" + strconv.Itoa(i+1)
	}
	return strings.Join(marks, ", ")
}

// lakeTime returns the present in the one spelling that DuckLake can compare in SQLite.
func lakeTime() string { return time.Now().UTC().Format("2006-01-02 15:04:05.999999-07") }
