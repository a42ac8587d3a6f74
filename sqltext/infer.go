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

// countArguments are the positions at which common functions take a whole number.
var countArguments = map[string][]int{
	"DATEADD": {1}, "TIMEADD": {1}, "TIMESTAMPADD": {1}, "ADD_MONTHS": {1}, "ROUND": {1}, "LEFT": {1}, "RIGHT": {1}, "SUBSTR": {1, 2},
	"SUBSTRING": {1, 2}, "SPLIT_PART": {2}, "LPAD": {1}, "RPAD": {1}, "REPEAT": {1}, "MOD": {1}, "LAG": {1}, "LEAD": {1}, "NTILE": {0},
}

// InferTypes fills in the unknown types that the text itself settles, and returns probes for the
// parameters that stand beside a column. Snowflake does not say what its binds should be, and some
// drivers will not send a value until they are told.
func (q *Query) InferTypes(types []param.Type) []Probe {
	var probes []Probe
	var sources, groups []string
	var operands [][]string
	for _, place := range q.places {
		if types[place.ordinal-1] != param.Unknown {
			continue
		}
		operand, source := q.neighbour(place.index)
		switch cast, isCast := castAround(q.Tokens, place.index); {
		case place.counts, !isCast && isCountArgument(q.Tokens, place.index):
			types[place.ordinal-1] = param.Int
		case isCast:
			types[place.ordinal-1] = cast
		case len(operand) == 1 && operand[0].Kind == Number, len(operand) == 0 && isFactor(q.Tokens, place.index):
			types[place.ordinal-1] = param.Numeric
		case len(operand) > 0 && source != "" && !q.opaque:
			group := source
			if operand.Find("(") >= 0 { // it may be an aggregate, which cannot be selected beside a column
				group += "\x00" + operand.Source(q.Text)
			}
			at := slices.Index(groups, group)
			if at < 0 && len(probes) == maxProbes {
				continue
			}
			if at < 0 {
				at, probes = len(probes), append(probes, Probe{})
				sources, groups, operands = append(sources, source), append(groups, group), append(operands, nil)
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

func isCountArgument(ts Tokens, i int) bool {
	open, position := ts.opener(i)
	return isItem(ts, i) && slices.Contains(countArguments[ts.At(open-1).Upper()], position)
}

// isFactor reports whether token i stands where only a number can.
func isFactor(ts Tokens, i int) bool {
	return ts.At(i-1).Is("*", "/", "%", "-") || ts.At(i+1).Is("*", "/", "%")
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
