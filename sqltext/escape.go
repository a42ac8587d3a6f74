package sqltext

import "strings"

// historyFunctions show what the Snowflake user did under any of its roles.
var historyFunctions = setOf(`
	RESULT_SCAN QUERY_HISTORY QUERY_HISTORY_BY_USER QUERY_HISTORY_BY_SESSION QUERY_HISTORY_BY_WAREHOUSE
	GET_QUERY_OPERATOR_STATS SYSTEM$EXPLAIN_PLAN_JSON TO_QUERY`)

// Escape names the part of the statement that could change its session's role, or see what other
// roles of the same Snowflake user did, and is "" if there is none.
func (q *Query) Escape() string {
	ts := q.Tokens
	for i, token := range ts {
		startsLink := i == 0 || ts[i-1].Is("->>")
		switch name := foldASCII(token.Value(), 'a', 'A'); {
		case startsLink && token.Is("USE", "CALL", "EXECUTE", "BEGIN", "DECLARE", "SET", "UNSET", "GRANT", "REVOKE"):
			return name
		case startsLink && token.Is("ALTER", "DROP") && ts.At(i+1).Is("SESSION", "USER"):
			return name + " " + ts[i+1].Upper()
		case startsLink && token.Is("SHOW") && ts.At(i+1).Is("QUERIES", "TRANSACTIONS", "LOCKS"):
			return name + " " + ts[i+1].Upper()
		case q.Class == Write && (token.Is(";") || token.Is("PROCEDURE") && ts[0].Is("WITH")):
			return "a script"
		case token.Kind == Stage && strings.HasPrefix(name, "@~"), token.Kind == String && strings.HasPrefix(name, "@~") && ts.At(i-1).Is("FROM", "JOIN", "INTO", "LIST", "LS", "REMOVE", "RM"):
			return "the user stage"
		case name == "RESULT_SCAN" && ts.Match(i+1, "(", "LAST_QUERY_ID", "(") && ts.At(ts.Skip(i+3)).Is(")"): // the client's own session
		case token.IsName() && ts.At(i+1).Is("(") && (historyFunctions[name] || name == "IDENTIFIER" && ts.At(ts.Skip(i+1)).Is("(")):
			return name
		}
	}
	return ""
}
