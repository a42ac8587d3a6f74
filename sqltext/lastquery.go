package sqltext

import (
	"slices"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// runsAtOnce reports whether token i is evaluated before anything else of the statement has run.
// That is not so in a script, a later link of a chain, or the body of a view or a task.
func (q *Query) runsAtOnce(i int) bool {
	before := q.Tokens[:i]
	if before.Find("->>") >= 0 {
		return false
	}
	if before.At(0).Is("CREATE") {
		return before[:max(before.Find("AS"), 0)].Find("TABLE") > 0
	}
	return !before.At(0).Is("BEGIN", "DECLARE", "ALTER")
}

// NamesLast reports whether the statement asks for the query id of the one before it.
func (q *Query) NamesLast() bool { return len(q.lastIDs) > 0 }

// CheckNamesLast refuses a LAST_QUERY_ID that reaches further back, since a warehouse session's history is not its client's.
func (q *Query) CheckNamesLast() error {
	for _, i := range q.lastIDs {
		if argument := q.Tokens.Inside(i + 1); len(argument) > 0 && argument.Source(q.Text) != "-1" {
			return sqlerr.New(sqlerr.NotSupported, "LAST_QUERY_ID can name only your last statement").
				WithHint("Keep an id for later with SET id = LAST_QUERY_ID(), and use $id.")
		}
	}
	return nil
}

// WithLastID returns the statement's text with the id in place of LAST_QUERY_ID(); "" is NULL.
func (q *Query) WithLastID(id string) string {
	value := "NULL"
	if id != "" {
		value = QuoteString(id, Snowflake)
	}
	var edits []Edit
	for _, i := range q.lastIDs {
		end := q.Tokens.Skip(i + 1)
		call, text := q.Tokens[i:end], value
		if q.isWholeColumn(i, end) { // it keeps its name
			text += " AS " + QuoteName(foldASCII(call.Source(q.Text), 'a', 'A'))
		}
		edits = append(edits, call.Replace(text))
	}
	return Apply(q.Text, edits)
}

func (q *Query) isWholeColumn(start, end int) bool {
	ts := q.Tokens
	if !ts[0].Is("SELECT") {
		return false
	}
	list := ts[1:]
	if from := list.Find("FROM"); from >= 0 {
		list = list[:from]
	}
	return slices.ContainsFunc(list.Split(","), func(item Tokens) bool { return len(item) == end-start && item[0].Pos == ts[start].Pos })
}
