// Package limits decides how much is allowed, and to whom. It does no I/O, and each refusal names its setting.
package limits

import (
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
)

// Rows bounds the size of a result.
type Rows struct {
	Cap int64 // applies when the statement names no limit; sqltext.NoLimit lifts it
	Max int64 // the most that may be asked for by name; sqltext.NoLimit lifts it
}

// WithCap returns the limits with the cap moved.
func (r Rows) WithCap(rows int64) (Rows, error) {
	switch {
	case rows < 1 && rows != sqltext.NoLimit:
		return r, sqlerr.New(sqlerr.InvalidValue, "a row limit must be 1 or more, or -1 for none, not %d", rows)
	case Exceeds(rows, r.Max):
		return r, sqlerr.New(sqlerr.LimitExceeded, "a row limit of %d is beyond the %d rows that --max-rows allows", rows, r.Max).
			WithHint("%s", liftMax)
	}
	r.Cap = rows
	return r, nil
}

const liftMax = "Ask for fewer rows, or have the server started with a higher --max-rows or with --allow-unlimited-egress."

// Exceeds reports whether a is more rows than b, where either may be sqltext.NoLimit.
func Exceeds(a, b int64) bool {
	return b != sqltext.NoLimit && (a == sqltext.NoLimit || a > b)
}

// Fewer returns the smaller of two row counts, where either may be sqltext.NoLimit.
func Fewer(a, b int64) int64 {
	if Exceeds(a, b) {
		return b
	}
	return a
}

// Plan is how many rows to get for a statement, and what it means if the warehouse has more.
type Plan struct {
	Rows  int64
	bound bound
}

type bound uint8

const (
	byStatement bound = iota
	byCap
	byMax
)

// Plan takes the statement's own limit, as sqltext.Query.Limit gives it.
func (r Rows) Plan(limit int64, named bool) Plan {
	switch {
	case !named:
		return Plan{r.Cap, byCap}
	case Exceeds(limit, r.Max):
		return Plan{r.Max, byMax}
	}
	return Plan{limit, byStatement}
}

// Judge says whether a result is cut, given whether the warehouse has more rows than were planned.
func (p Plan) Judge(more bool) (cut bool, err error) {
	if more && p.bound == byMax {
		return false, sqlerr.New(sqlerr.LimitExceeded, "the result has more than the %d rows that --max-rows allows", p.Rows).
			WithHint("%s", liftMax)
	}
	return more && p.bound == byCap, nil
}

// OnLimit is what a client wants done with a cut result.
type OnLimit string

// The values of snowducks.on_limit.
const (
	Auto    OnLimit = "auto"
	Preview OnLimit = "preview"
	Fail    OnLimit = "error"
)

// Previews reports whether a cut result goes out with a warning, and not as an error.
// Only psql is known to show warnings, and rows that are being exported outlive any warning.
func (o OnLimit) Previews(application string, export bool) bool {
	return !export && (o == Preview || o == Auto && application == "psql")
}

// CutError is the refusal of a result that overflows the cap.
func CutError(rows int64, export bool) *sqlerr.Error {
	accept := "; or accept cut results with SET snowducks.on_limit = 'preview'"
	if export {
		accept = ""
	}
	return sqlerr.New(sqlerr.LimitExceeded, "the result has more than %d rows, which is the row limit", rows).
		WithHint("Add LIMIT %d to the Snowflake SQL to take the cached sample, or a higher LIMIT for more rows; "+
			"or raise the cap with SET snowducks.row_limit = n%s.", rows, accept)
}

// CutWarning goes with the preview of a result that overflows the cap.
func CutWarning(rows int64) *sqlerr.Error {
	return sqlerr.New("01000", "only the first %d rows are shown; the result has more", rows).
		WithHint("Add a LIMIT to the Snowflake SQL to ask for more, or SET snowducks.row_limit = n.")
}
