package sqltext

import "strconv"

// Wrapper is a query that only picks columns or takes the first rows of another.
type Wrapper struct {
	Inner   *Query
	Columns []string // nil for all of them
	Limit   int64    // or NoLimit
	// Generated says that every column is quoted, as when a tool has wrapped what the user wrote.
	// A LIMIT in the inner query is then the user's own, where it would otherwise be a subquery's.
	Generated bool
}

// Unwrap reads SELECT a, b FROM (query) [AS name] [LIMIT n], and returns nil for anything else.
func (q *Query) Unwrap() *Wrapper {
	ts := q.Tokens
	from := ts.Find("FROM")
	if q.Class != Select || q.opaque || !ts[0].Is("SELECT") || from < 2 || !ts.At(from+1).Is("(") || !ts.At(from+2).Is("SELECT", "WITH") {
		return nil
	}
	w := &Wrapper{Limit: NoLimit}
	rest := ts[ts.Skip(from+1):]
	if n := len(rest); rest.At(n - 2).Is("LIMIT") {
		limit, err := strconv.ParseInt(rest[n-1].Text, 10, 63)
		if err != nil {
			return nil
		}
		w.Limit, rest = limit, rest[:n-2]
	}
	if rest.At(0).Is("AS") {
		rest = rest[1:]
	}
	if len(rest) > 1 || len(rest) == 1 && !rest[0].IsName() {
		return nil
	}
	if list := ts[1:from]; len(list) > 1 || !list[0].Is("*") {
		w.Generated = true
		for _, item := range list.Split(",") {
			if len(item) != 1 || !item[0].IsName() || item[0].Is("NULL", "TRUE", "FALSE") || keyedFunctions[item[0].Upper()] {
				return nil
			}
			w.Columns = append(w.Columns, item[0].Value())
			w.Generated = w.Generated && item[0].Kind == QuotedName
		}
	}
	inner := ts.Inside(from + 1)
	if len(inner) == 0 {
		return nil
	}
	if w.Inner = Analyze(q.Sub(inner), q.Params > 0); w.Inner.Volatile != q.Volatile || w.Inner.limit.kind == unreadable {
		return nil
	}
	return w
}
