package sqltext

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/snowducks/snowducks/internal/param"
)

// placeholder is one use of a parameter.
type placeholder struct {
	ordinal int
	index   int    // of the $n token
	tokens  Tokens // $n, with its cast if it counts rows
	counts  bool   // stands in LIMIT, OFFSET, FETCH or TOP, where Snowflake wants a constant
}

func (q *Query) findPlaceholders() {
	ts := q.Tokens
	for i, token := range ts {
		if token.Kind != Dollar || ts.At(i-1).Is(".") {
			continue
		}
		place := placeholder{ordinal: token.Ordinal(), index: i, tokens: ts[i : i+1]}
		if place.ordinal == 0 {
			place.ordinal = math.MaxInt // $0 is no parameter, and is refused like any number out of range
		}
		start := i
		if ts.Match(i-2, "CAST", "(") {
			start -= 2
		}
		if startsCount(ts, start) {
			if end := countEnd(ts, start); end > start {
				place.tokens, place.counts = ts[start:end], true
			}
		}
		q.places = append(q.places, place)
		q.Params = max(q.Params, place.ordinal)
	}
}

// startsCount reports whether token i stands where a number of rows does.
func startsCount(ts Tokens, i int) bool {
	return ts.At(i-1).Is("LIMIT", "OFFSET", "TOP", "FETCH") || ts.At(i-1).Is("FIRST", "NEXT") && ts.At(i-2).Is("FETCH")
}

func (q *Query) isOwnLimit(place placeholder) bool {
	return !q.opaque && q.limit.kind == counted && place.tokens[0].Pos == q.limit.count[0].Pos
}

func (q *Query) bindsBeyondLimit() bool {
	return len(q.places) > 1 || !q.isOwnLimit(q.places[0])
}

// KeyParams returns the parameters that decide which rows come back, with any other left blank:
// one that only gives the statement's own LIMIT is no part of its key.
func (q *Query) KeyParams(params []param.Value) []param.Value {
	var keyed []param.Value
	for _, place := range q.places {
		if !q.isOwnLimit(place) {
			keyed = append(keyed, make([]param.Value, max(place.ordinal-len(keyed), 0))...)
			keyed[place.ordinal-1] = params[place.ordinal-1]
		}
	}
	return keyed
}

// Render returns the text for the warehouse and the values to bind to its :1, :2 and so on.
// The text asks for at most limit rows if it can, and is otherwise as the user wrote it.
func (q *Query) Render(params []param.Value, limit int64) (string, []param.Value, error) {
	if q.opaque {
		return q.Text, params, nil
	}
	edits := q.limitEdits(limit)
	var binds []param.Value
	numbers := map[int]int{}
	for _, place := range q.places {
		value := params[place.ordinal-1]
		if place.counts {
			rows, err := rowCount(value)
			if err != nil {
				return "", nil, err
			}
			count := strconv.FormatInt(rows, 10)
			if rows == NoLimit {
				count = "NULL"
			}
			edits = append(edits, place.tokens.Replace(" "+count))
			continue
		}
		if numbers[place.ordinal] == 0 {
			binds = append(binds, bindValue(value))
			numbers[place.ordinal] = len(binds)
		}
		marker := fmt.Sprintf(castFor(value), ":"+strconv.Itoa(numbers[place.ordinal]))
		if before := q.Tokens.At(place.index - 1); before.End() == place.tokens[0].Pos && !before.Is("(") {
			marker = " " + marker
		}
		edits = append(edits, place.tokens.Replace(marker))
	}
	return Apply(q.Text, edits), binds, nil
}

// casts give a bind its type. Every value travels as text, because the driver would round a float.
var casts = map[param.Type]string{
	param.Bool:        "CAST(%s AS BOOLEAN)",
	param.Int:         "CAST(%s AS NUMBER(38,0))",
	param.Float:       "CAST(%s AS FLOAT)",
	param.Binary:      "TO_BINARY(%s, 'HEX')",
	param.Date:        "CAST(%s AS DATE)",
	param.Time:        "CAST(%s AS TIME)",
	param.Timestamp:   "CAST(%s AS TIMESTAMP_NTZ)",
	param.TimestampTZ: "CAST(%s AS TIMESTAMP_TZ)",
	param.JSON:        "PARSE_JSON(%s)",
	param.Array:       "PARSE_JSON(%s)",
}

func castFor(value param.Value) string {
	if value.Type != param.Numeric {
		return cmp.Or(casts[value.Type], "%s")
	}
	whole, fraction, _ := strings.Cut(strings.TrimLeft(value.Text, "-0"), ".")
	if len(whole)+len(fraction) > 38 || len(fraction) > 37 || strings.ContainsAny(whole, "NI") {
		return casts[param.Float] // more than a NUMBER holds, NaN or Infinity
	}
	return "CAST(%s AS NUMBER(38," + strconv.Itoa(len(fraction)) + "))"
}

// writtenIn matches what changes from run to run in the text that the warehouse gets: a bind's scale, and a query id.
var writtenIn = regexp.MustCompile(`(?i)\(38, ?\d+\)|'[0-9a-f-]{36}'`)

// SameColumnName reports whether two runs of a statement gave a column the same name. An unaliased one is named after its text.
func SameColumnName(a, b string) bool {
	return a == b || writtenIn.ReplaceAllString(a, "") == writtenIn.ReplaceAllString(b, "")
}

func bindValue(value param.Value) param.Value {
	if value.Type == param.Float || value.Type == param.Numeric {
		value.Text = strings.Replace(value.Text, "Infinity", "inf", 1)
	}
	return value
}
