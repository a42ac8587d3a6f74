package sqltext

import (
	"slices"
	"strings"

	"github.com/snowducks/snowducks/internal/param"
)

// Probe is a query whose columns have the types of some parameters. It is described and never run.
type Probe struct {
	SQL      string
	Ordinals []int // the parameter that each column stands for
}

// maxProbes bounds the describes that one statement's parameters can cost.
const maxProbes = 8

var typeNames = map[param.Type]map[string]bool{
	param.Int:         setOf("INT INTEGER BIGINT SMALLINT TINYINT BYTEINT"),
	param.Numeric:     setOf("NUMBER NUMERIC DECIMAL DEC"),
	param.Float:       setOf("FLOAT FLOAT4 FLOAT8 DOUBLE REAL"),
	param.Bool:        setOf("BOOLEAN BOOL"),
	param.Binary:      setOf("BINARY VARBINARY"),
	param.Date:        setOf("DATE"),
	param.Time:        setOf("TIME"),
	param.Timestamp:   setOf("TIMESTAMP TIMESTAMP_NTZ TIMESTAMPNTZ DATETIME"),
	param.TimestampTZ: setOf("TIMESTAMPTZ TIMESTAMP_TZ TIMESTAMP_LTZ TIMESTAMPLTZ"),
}

var operatorSymbols = []string{"=", "<", ">", "<=", ">=", "<>", "!=", "+", "-", "*", "/", "%"}

// InferTypes fills in the unknown types that the text itself settles, and returns probes for the
// parameters that stand beside a column. Snowflake does not say what its binds should be, and some
// drivers will not send a value until they are told.
func (q *Query) InferTypes(types []param.Type) []Probe {
	var probes []Probe
	var sources []string
	var operands [][]string
	for _, place := range q.places {
		if types[place.ordinal-1] != param.Unknown {
			continue
		}
		operand, source := q.neighbour(place.index)
		switch cast, isCast := castAround(q.Tokens, place.index); {
		case place.counts:
			types[place.ordinal-1] = param.Int
		case isCast:
			types[place.ordinal-1] = cast
		case len(operand) == 1 && operand[0].Kind == Number:
			types[place.ordinal-1] = param.Numeric
		case len(operand) > 0 && source != "" && !q.opaque:
			at := slices.Index(sources, source)
			if at < 0 && len(probes) == maxProbes {
				continue
			}
			if at < 0 {
				at, sources, operands, probes = len(probes), append(sources, source), append(operands, nil), append(probes, Probe{})
			}
			operands[at] = append(operands[at], q.withoutParams(operand))
			probes[at].Ordinals = append(probes[at].Ordinals, place.ordinal)
		}
	}
	_, main := readCTEs(q.Tokens)
	with := q.withoutParams(q.Tokens[:len(q.Tokens)-len(main)])
	for i := range probes {
		probes[i].SQL = strings.TrimSpace(with + " SELECT " + strings.Join(operands[i], ", ") + " FROM " + sources[i])
	}
	return probes
}

func castAround(ts Tokens, i int) (param.Type, bool) {
	if !ts.At(i+1).Is("::") && (!ts.At(i+1).Is("AS") || !ts.At(i-2).Is("CAST", "TRY_CAST")) {
		return param.Unknown, false
	}
	if ts.Match(i+2, "TIMESTAMP", "WITH") {
		return param.TimestampTZ, true
	}
	for paramType, names := range typeNames {
		if names[ts.At(i+2).Upper()] {
			return paramType, true
		}
	}
	return param.Unknown, true
}

// neighbour returns the expression that the parameter at i is compared with or stored in,
// and the FROM clause in which that expression has a meaning.
func (q *Query) neighbour(i int) (operand Tokens, source string) {
	ts := q.Tokens
	open, position := ts.opener(i)
	inList := open >= 0 && ts.At(i-1).Is("(", ",") && ts.At(i+1).Is(")", ",")
	switch {
	case ts.At(i - 1).Is(operatorSymbols...):
		operand = operandBefore(ts, i-1)
	case ts.At(i - 1).Is("BETWEEN"):
		operand = operandBefore(ts, i-1)
	case ts.At(i-1).Is("AND") && ts.At(i-3).Is("BETWEEN"):
		operand = operandBefore(ts, i-3)
	case inList && ts.At(open-1).Is("IN"):
		operand = operandBefore(ts, open-1)
	case inList && ts.Match(0, "INSERT", "INTO"):
		table, next := ts.Name(2)
		if columns := ts.Inside(next).Split(","); ts.At(next).Is("(") && position < len(columns) && ts.At(open-1).Is("VALUES", ",") {
			return columns[position], table.Source(q.Text)
		}
	case ts.At(i + 1).Is(operatorSymbols...):
		_, end := ts.Name(i + 2)
		if ts.At(end).Is("(") || ts.At(end).Kind == Number && end == i+2 {
			end = ts.Skip(end)
		}
		operand = ts[i+2 : end]
	}
	if len(operand) == 0 {
		return nil, ""
	}
	return operand, q.withoutParams(fromClauseAround(ts, i))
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
	if ts.At(start).Is(")") {
		if start, _ = ts.opener(start); start < 0 {
			return nil
		}
		if before := ts.At(start - 1); before.IsName() && !before.Is("WHERE", "AND", "OR", "ON", "NOT", "WHEN", "HAVING", "SELECT") {
			start--
		}
	} else if last := ts.At(start); last.Kind != Number && !last.IsName() || last.Is("SELECT") {
		return nil
	}
	for ts.At(start-1).Is(".", "::", ":") && start >= 2 {
		start -= 2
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

func (q *Query) withoutParams(ts Tokens) string {
	var edits []Edit
	for i, token := range ts {
		if token.Kind == Dollar && !ts.At(i-1).Is(".") {
			edits = append(edits, Edit{Start: token.Pos - ts[0].Pos, End: token.End() - ts[0].Pos, Text: "NULL"})
		}
	}
	return Apply(ts.Source(q.Text), edits)
}
