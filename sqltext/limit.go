package sqltext

import (
	"strconv"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
)

// NoLimit stands for "every row" wherever a number of rows is expected.
const NoLimit int64 = -1

type limitKind uint8

const (
	absent     limitKind = iota // none, and none can be added: SHOW, say
	appendable                  // none yet
	counted                     // LIMIT, FETCH or TOP with a count that we can read and replace
	unreadable                  // one whose count only the warehouse knows, as in LIMIT $n
)

// limitClause is a statement's own top-level row limit.
type limitClause struct {
	kind       limitKind
	start, end int    // the clause's tokens, without any OFFSET
	count      Tokens // the count's
}

func (q *Query) findLimit() limitClause {
	ts := q.Tokens
	link, setOperation, top := 0, false, -1
	for i := 0; i < len(ts); i = ts.Skip(i) {
		switch token := ts[i]; {
		case ts.At(i - 1).Is("."):
		case token.Is("->>"):
			link, setOperation, top = i+1, false, -1
		case token.Is("UNION", "INTERSECT", "EXCEPT", "MINUS"):
			setOperation = true
		case token.Is("TOP") && ts.At(i-1).Is("SELECT", "DISTINCT", "ALL") && (ts.At(i+1).Kind == Number || ts.At(i+1).Kind == Dollar):
			top = i
		case token.Is("LIMIT", "FETCH"):
			if clause, ok := q.trailingLimit(i); ok {
				return clause
			}
		}
	}
	_, main := readCTEs(ts[link:])
	switch {
	case top >= 0 && !setOperation:
		return q.limitAt(top, top+1, countEnd(ts, top+1))
	case top >= 0, classOf(ts[link:]) != Select, main.At(0).Is("(") && main.Skip(0) == len(main):
		return limitClause{kind: absent}
	}
	return limitClause{kind: appendable}
}

// trailingLimit reads the LIMIT or FETCH at i if it ends the statement. Neither word is reserved.
func (q *Query) trailingLimit(i int) (limitClause, bool) {
	ts, count := q.Tokens, i+1
	if ts[i].Is("FETCH") && ts.At(count).Is("FIRST", "NEXT") {
		count++
	}
	end := countEnd(ts, count)
	if end == count {
		return limitClause{}, false
	}
	clause := q.limitAt(i, count, end)
	for ts[i].Is("FETCH") && ts.At(end).Is("ROW", "ROWS", "ONLY") {
		end++
	}
	clause.end = end
	if ts[i].Is("LIMIT") && ts.At(end).Is("OFFSET") {
		end = countEnd(ts, end+1)
	}
	if q.Class == Metadata && ts.At(end).Is("FROM") { // SHOW ... LIMIT n FROM 'name'
		end += 2
	}
	return clause, end == len(ts)
}

func (q *Query) limitAt(start, count, end int) limitClause {
	clause := limitClause{kind: unreadable, start: start, end: end, count: q.Tokens[count:end]}
	first := clause.count[0]
	_, err := strconv.ParseInt(first.Text, 10, 63)
	readable := err == nil || isUnlimited(first) || first.Kind == Dollar && q.Params > 0
	if readable && q.Class == Select {
		clause.kind = counted
	}
	return clause
}

// countEnd returns the index after the row count at i, or i if there is none.
func countEnd(ts Tokens, i int) int {
	switch token := ts.At(i); {
	case token.Kind == Dollar && ts.At(i+1).Is("::") && ts.At(i+2).Kind == Word:
		return i + 3
	case token.Is("CAST") && ts.At(i+1).Is("(") && ts.At(i+2).Kind == Dollar && ts.At(i+3).Is("AS"):
		return ts.Skip(i + 1)
	case token.Kind == Number, token.Kind == Dollar, token.Kind == Variable, isUnlimited(token):
		return i + 1
	}
	return i
}

func isUnlimited(count Token) bool {
	return count.Is("NULL", "ALL") || count.Kind == String && count.Value() == ""
}

// Limit returns the most rows that the statement asks for by name, or NoLimit.
// named is also true for a limit that only the warehouse can read.
func (q *Query) Limit(params []param.Value) (rows int64, named bool, err error) {
	if q.limit.kind != counted {
		return NoLimit, q.limit.kind == unreadable, nil
	}
	switch first := q.limit.count[0]; first.Kind {
	case Number:
		rows, err = strconv.ParseInt(first.Text, 10, 63)
	case Dollar:
		rows, err = rowCount(params[first.Ordinal()-1])
	default:
		rows = NoLimit
	}
	return rows, rows != NoLimit, err
}

// rowCount reads a parameter that counts rows, where NULL means no limit.
func rowCount(value param.Value) (int64, error) {
	if value.Null {
		return NoLimit, nil
	}
	rows, err := strconv.ParseInt(value.Text, 10, 63)
	if err != nil || rows < 0 {
		return 0, sqlerr.New(sqlerr.InvalidValue, "a row count must be a whole number of zero or more, not %q", value.Text)
	}
	return rows, nil
}

// limitEdits make the warehouse stop after the given number of rows, where the statement has a place to say so.
func (q *Query) limitEdits(rows int64) []Edit {
	count := strconv.FormatInt(rows, 10)
	switch {
	case rows == NoLimit && q.limit.kind == counted && q.limit.count[0].Is("ALL"):
		return []Edit{q.limit.count.Replace("NULL")}
	case rows == NoLimit:
	case q.limit.kind == counted:
		return []Edit{q.limit.count.Replace(count)}
	case q.limit.kind == appendable:
		end := q.Tokens[len(q.Tokens)-1].End()
		return []Edit{{Start: end, End: end, Text: "\nLIMIT " + count}}
	}
	return nil
}
