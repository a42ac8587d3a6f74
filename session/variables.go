package session

import (
	"context"
	"slices"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
)

// The starts of the keys in clientContext.assignments.
const (
	setVariable  = "SET "
	setParameter = "ALTER SESSION SET "
)

// pinnedParameters keep results whole, statements single and bounded, and pooled sessions out of transactions.
var pinnedParameters = []string{
	"ROWS_PER_RESULTSET", "STATEMENT_TIMEOUT_IN_SECONDS", "MULTI_STATEMENT_COUNT", "AUTOCOMMIT", "GO_QUERY_RESULT_FORMAT", "QUERY_RESULT_FORMAT",
}

func readAlterSession(ts sqltext.Tokens) (action, error) {
	errSyntax := sqlerr.New(sqlerr.Syntax, "ALTER SESSION needs SET name = value, or UNSET name")
	if len(ts) < 2 || !ts[0].Is("SET", "UNSET") {
		return nil, errSyntax
	}
	unset, values, tag := ts[0].Is("UNSET"), map[string]string{}, map[string]*string{}
	for ts = slices.DeleteFunc(slices.Clone(ts[1:]), func(t sqltext.Token) bool { return t.Is(",") }); len(ts) > 0; {
		name, value, size := ts[0].Upper(), ts.At(2), 3
		if unset {
			value, size = sqltext.Token{}, 1
		} else if !ts.At(1).Is("=") || !isLiteral(value) && value.Kind != sqltext.Word {
			return nil, errSyntax
		}
		switch {
		case name == "":
			return nil, errSyntax
		case slices.Contains(pinnedParameters, name):
			return nil, sqlerr.New(sqlerr.Denied, "%s is set by snowducks and cannot be altered", name).
				WithHint("Bound rows with snowducks.row_limit, and time with statement_timeout or --query-timeout.")
		case name == "QUERY_TAG":
			tag["snowducks.tag"] = new(value.Value())
		default:
			values[setParameter+name] = literal(value)
		}
		ts = ts[size:]
	}
	change := changeContext("ALTER SESSION", func(_ *Session, _ context.Context, c *clientContext) error {
		for target, value := range values {
			if c.assignments[target] = value; unset {
				delete(c.assignments, target)
			}
		}
		return nil
	})
	return func(s *Session, ctx context.Context, _ []param.Value) (*Result, error) {
		if len(values) > 0 {
			if _, err := change(s, ctx, nil); err != nil {
				return nil, err
			}
		}
		return assign("ALTER SESSION", false, tag)(s, ctx, nil)
	}, nil
}

func isLiteral(t sqltext.Token) bool {
	return t.Kind == sqltext.String || t.Kind == sqltext.Number || t.Is("TRUE", "FALSE", "NULL")
}

func literal(t sqltext.Token) string {
	switch t.Kind {
	case sqltext.String:
		return sqltext.QuoteString(t.Value(), sqltext.Snowflake)
	case sqltext.Word:
		return t.Upper()
	}
	return t.Text
}

// readVariables reads SET v = x and SET (v, w) = (x, y). An expression is worked out once, now,
// and kept as a literal: replayed on another session, it could come to another value.
func readVariables(statement sqltext.Statement) (action, error) {
	ts := statement.Tokens
	errSyntax := sqlerr.New(sqlerr.Syntax, "SET needs name = value, or (name, name) = (value, value)")
	equals := ts.Find("=")
	if equals < 2 || equals == len(ts)-1 {
		return nil, errSyntax
	}
	targets, expression := ts[1:equals], ts[equals+1:]
	sql := "SELECT " + expression.Source(statement.Text)
	if targets[0].Is("(") {
		targets, expression = targets.Inside(0), expression.Inside(0)
		if sql = expression.Source(statement.Text); !expression.At(0).Is("SELECT", "WITH") {
			sql = "SELECT " + sql
		}
	}
	var names, literals []string
	for _, target := range targets.Split(",") {
		if len(target) != 1 || target[0].Kind != sqltext.Word {
			return nil, errSyntax
		}
		names = append(names, target[0].Upper())
	}
	items := expression.Split(",")
	if !slices.ContainsFunc(items, func(item sqltext.Tokens) bool { return len(item) != 1 || !isLiteral(item[0]) }) {
		for _, item := range items {
			literals = append(literals, literal(item[0]))
		}
	}
	return changeContext("SET", func(s *Session, ctx context.Context, c *clientContext) (err error) {
		values := literals
		if values == nil {
			if values, err = s.evaluate(ctx, sql); err != nil {
				return err
			}
		}
		if len(values) != len(names) {
			return errSyntax
		}
		for i, name := range names {
			c.assignments[setVariable+name] = values[i]
		}
		return nil
	}), nil
}
