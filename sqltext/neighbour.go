package sqltext

// peerFunctions take arguments of one type, from the given position on.
var peerFunctions = map[string]int{"COALESCE": 0, "NVL": 0, "IFNULL": 0, "NULLIF": 0, "GREATEST": 0, "LEAST": 0, "EQUAL_NULL": 0, "IFF": 1, "NVL2": 1}

var operatorSymbols = []string{"=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "*", "/", "%"}

// isItem reports whether token i is by itself an item of a list.
func isItem(ts Tokens, i int) bool { return ts.At(i-1).Is("(", ",") && ts.At(i+1).Is(")", ",") }

// neighbour returns the expression that the parameter at i is compared with or stored in,
// and the FROM clause in which that expression has a meaning.
func (q *Query) neighbour(i int) (operand Tokens, source string) {
	ts := q.Tokens
	open, position := ts.opener(i)
	inList := open >= 0 && isItem(ts, i)
	firstPeer, hasPeers := peerFunctions[ts.At(open-1).Upper()]
	switch {
	case ts.At(i - 1).Is(operatorSymbols...), ts.At(i-1).Is("BETWEEN", "ELSE"):
		operand = operandBefore(ts, i-1)
	case ts.Match(i-2, "DISTINCT", "FROM"):
		if operand = operandBefore(ts, i-3); ts.At(i - 3).Is("NOT") {
			operand = operandBefore(ts, i-4)
		}
	case inList && hasPeers && position >= firstPeer:
		operand = firstWithoutParam(ts.Inside(open).Split(",")[firstPeer:])
	case inList && ts.At(open-1).Is(operatorSymbols...): // in brackets by itself, or in a row that is compared with another
		operand = operandBefore(ts, open-1)
		if row := operand.Inside(0).Split(","); operand.At(0).Is("(") && len(row) > max(position, 1) {
			operand = row[position]
		}
	case ts.At(i-1).Is("AND") && ts.At(i-3).Is("BETWEEN"):
		operand = operandBefore(ts, i-3)
	case inList && ts.At(open-1).Is("IN"):
		operand = operandBefore(ts, open-1)
	case inList && ts.Match(0, "INSERT", "INTO"):
		table, next := ts.Name(2)
		if columns := ts.Inside(next).Split(","); ts.At(next).Is("(") && position < len(columns) && ts.At(open-1).Is("VALUES", ",") {
			return columns[position], table.Source(q.Text)
		}
	case ts.At(i + 1).Is(operatorSymbols...), ts.At(i+1).Is("BETWEEN", "ELSE"):
		operand = operandAt(ts, i+2)
	case ts.Match(i+1, "IN", "("):
		operand = operandAt(ts, i+3)
	}
	if len(operand) == 1 && open < 0 {
		operand = aliased(ts[:i], operand)
	}
	if len(operand) == 0 {
		return nil, ""
	}
	return operand, q.withoutParams(fromClauseAround(ts, i))
}

func firstWithoutParam(items []Tokens) Tokens {
	for _, item := range items {
		if len(item) > 0 && item[0].Kind != Dollar && !item[0].Is("NULL") {
			return item
		}
	}
	return nil
}

// aliased returns what a name at the end of the tokens stands for, if it is in HAVING or QUALIFY and the select list defines it.
func aliased(ts, name Tokens) Tokens {
	if start, from := ts.Find("SELECT"), ts.Find("FROM"); ts.Find("HAVING", "QUALIFY") > 0 && start >= 0 && from > start {
		for _, item := range ts[start+1 : from].Split(",") {
			if n := len(item); n > 2 && item[n-2].Is("AS") && item[n-1].Value() == name[0].Value() {
				return item[:n-2]
			}
		}
	}
	return name
}

// operandAt returns the column, call or number that starts at i.
func operandAt(ts Tokens, i int) Tokens {
	_, end := ts.Name(i)
	if ts.At(end).Is("(") || ts.At(end).Kind == Number && end == i {
		end = ts.Skip(end)
	}
	for end > i && ts.At(end).Is("::") && ts.At(end+1).IsName() {
		if end += 2; ts.At(end).Is("(") {
			end = ts.Skip(end)
		}
	}
	if end == i || ts[i].Is("SELECT", "CASE") || ts.At(end).Is("||") {
		return nil
	}
	return ts[i:end]
}

// opener returns the bracket that encloses token i, or -1, and how many of its commas come before i.
// It looks back only so far, which keeps a list of many thousand parameters linear.
func (ts Tokens) opener(i int) (open, commas int) {
	depth := 0
	for j := i - 1; j >= max(i-2000, 0); j-- {
		if depth += ts[j].nesting(); depth > 0 {
			return j, commas
		}
		if depth == 0 && ts[j].Is(",") {
			commas++
		}
	}
	return -1, commas
}

// operandBefore returns the column, call or number that ends before the operator at i.
func operandBefore(ts Tokens, i int) Tokens {
	if ts.At(i - 1).Is("NOT") {
		i--
	}
	start := i - 1
	if ts.At(start).Is("END") { // a CASE has the type of its last branch
		return operandBefore(ts, start)
	}
	if ts.At(start).Is(")") {
		if start, _ = ts.opener(start); start < 0 {
			return nil
		}
		if ts.At(start - 1).Is("OVER") {
			call := operandBefore(ts, start-1)
			return ts[start-1-len(call) : i]
		}
		if before := ts.At(start - 1); before.IsName() && !before.Is("WHERE", "AND", "OR", "ON", "NOT", "WHEN", "THEN", "ELSE", "HAVING", "QUALIFY", "SELECT") {
			start--
		}
	} else if last := ts.At(start); last.Kind != Number && !last.IsName() && !ts.At(start-1).Is(".") || last.Is("SELECT", "NULL") {
		return nil
	}
	for ts.At(start-1).Is(".", "::", ":") && start >= 2 {
		start -= 2
	}
	if ts.At(start - 1).Is("||") { // only the end of a string
		return nil
	}
	return ts[start:i]
}

// fromClauseAround returns the sources of the innermost query that holds token i.
func fromClauseAround(ts Tokens, i int) (from Tokens) {
	if ts.At(0).Is("UPDATE") && ts.Find("SET") > 0 {
		return ts[1:ts.Find("SET")]
	}
	for j := 0; j < len(ts); j = ts.Skip(j) {
		switch end := ts.Skip(j); {
		case j < i && i < end:
			if inner := fromClauseAround(ts.Inside(j), i-j-1); inner != nil {
				return inner
			}
		case ts[j].Is("SELECT") && j > i:
			return from
		case startsFrom(ts, j) && ts[:j].Find("SELECT", "DELETE") >= 0:
			for end < len(ts) && !endsFrom(ts, end) {
				end = ts.Skip(end)
			}
			from = ts[j+1 : end]
		}
	}
	return from
}
