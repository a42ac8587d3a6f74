package sqltext

import "strings"

// historyFunctions show what the Snowflake user did under any of its roles.
var historyFunctions = setOf(`
	RESULT_SCAN QUERY_HISTORY QUERY_HISTORY_BY_USER QUERY_HISTORY_BY_SESSION QUERY_HISTORY_BY_WAREHOUSE
	GET_QUERY_OPERATOR_STATS SYSTEM$EXPLAIN_PLAN_JSON TO_QUERY`)

func (q *Query) findEscape() string {
	ts, startsLink := q.Tokens, true
	for i, token := range ts {
		if startsLink {
			if escape := escapingCommand(ts[i:]); escape != "" {
				return escape
			}
		}
		startsLink = token.Is("->>") || startsLink && token.Is("(")
		switch {
		case q.Class == Write && (token.Is(";") || ts.Match(i, "AS", "PROCEDURE")):
			return "a script"
		case (token.Kind == Stage || token.Kind == String) && strings.HasPrefix(token.Value(), "@~"):
			return "the user stage"
		case token.IsName() && ts.At(i+1).Is("("):
			if name := foldASCII(token.Value(), 'a', 'A'); isEscapingCall(name, ts[i+1:]) {
				return name
			}
		}
	}
	return ""
}

func escapingCommand(ts Tokens) string {
	kind := 1
	for ts.At(kind).Is("OR", "REPLACE", "ALTER", "TEMP", "TEMPORARY", "SECURE", "AGGREGATE", "EXTERNAL", "DATA", "METRIC") {
		kind++
	}
	switch verb, object := ts[0], ts.At(kind); {
	case verb.Is("USE", "CALL", "EXECUTE", "BEGIN", "DECLARE", "SET", "UNSET", "GRANT", "REVOKE"):
		return verb.Upper()
	case verb.Is("ALTER", "DROP") && object.Is("SESSION", "USER"),
		verb.Is("CREATE", "ALTER") && object.Is("FUNCTION", "PROCEDURE", "TASK", "ALERT"), // whose bodies can be strings
		verb.Is("SHOW") && object.Is("QUERIES", "TRANSACTIONS", "LOCKS"),
		verb.Is("DESC", "DESCRIBE") && object.Is("RESULT", "TRANSACTION") && !isLastQueryID(ts[kind+1:]):
		return verb.Upper() + " " + object.Upper()
	}
	return ""
}

// isEscapingCall takes a function's name, and the tokens from its opening bracket on.
func isEscapingCall(name string, ts Tokens) bool {
	switch name {
	case "RESULT_SCAN":
		return !isLastQueryID(ts.Inside(0))
	case "IDENTIFIER":
		return ts.At(ts.Skip(0)).Is("(")
	}
	return historyFunctions[name] || strings.HasPrefix(name, "SYSTEM$") && !readOnlySystemFunctions[name]
}

// isLastQueryID reports whether the tokens name nothing but a statement of the client's own session.
func isLastQueryID(ts Tokens) bool {
	return ts.Match(0, "LAST_QUERY_ID", "(") && ts.Skip(1) == len(ts)
}
