// Package csvfield writes CSV fields that a spreadsheet will not run as formulas.
package csvfield

import "bytes"

// Append appends one value, which is not NULL: an empty one is quoted, to differ from that. Unless the
// value is a number, a first character that could begin a formula gets an apostrophe before it.
func Append(dst, value []byte, number bool) []byte {
	trimmed := bytes.TrimLeft(value, " ")
	formula := !number && len(trimmed) > 0 && bytes.ContainsAny(trimmed[:1], "=+-@\t\r\n")
	if !formula && len(value) > 0 && !bytes.ContainsAny(value, "\",;\t\r\n") { // some spreadsheets split at ; and tabs too
		return append(dst, value...)
	}
	if dst = append(dst, '"'); formula {
		dst = append(dst, '\'')
	}
	return append(append(dst, bytes.ReplaceAll(value, []byte(`"`), []byte(`""`))...), '"')
}
