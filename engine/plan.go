package engine

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/internal/column"
	"github.com/snowducks/snowducks/sqltext"
)

// plan is what a statement does with its sources, read from DuckDB's optimised plan, in which views,
// macros and CTEs are already spelled out. A statement that cannot be planned has the zero plan.
type plan struct {
	reads   map[int]bool // by source number
	preview bool         // it does no more than pick columns and take rows from the start of one source
	rows    int64        // how far into that source a preview reads
}

type operator struct {
	Type        string
	Children    []operator
	Expressions []struct {
		Class string `json:"expression_class"`
	}
	Info struct {
		OnConflict string `json:"on_conflict"`
	}
	Limit   bound `json:"limit_val"`
	Offset  bound `json:"offset_val"`
	Options []struct {
		Key   string
		Value struct{ Value any }
	} `json:"named_parameters"`
}

type bound struct {
	Type string
	Rows int64 `json:"constant_integer"`
}

// markerRows plus a source's number is the length of its marker, by which the plan shows it.
const markerRows = 7_351_904_682_000

// marker stands in for a source while a statement is planned: DuckDB cannot write out a plan that
// holds a Go function, and must not simplify one by what a file happens to hold.
func marker(s *source) string {
	names := column.StoredNames(s.schema)
	values := make([]string, len(names))
	for i, field := range s.schema.Fields() {
		names[i], values[i] = sqltext.QuoteName(names[i]), "NULL::"+typeName(field)
	}
	return fmt.Sprintf("FROM repeat_row(%s, num_rows := %d) marker(%s)", strings.Join(values, ", "), markerRows+int64(s.number), strings.Join(names, ", "))
}

var typeNames = map[arrow.Type]string{
	arrow.INT64: "BIGINT", arrow.FLOAT64: "DOUBLE", arrow.BOOL: "BOOLEAN", arrow.STRING: "VARCHAR",
	arrow.BINARY: "BLOB", arrow.DATE32: "DATE", arrow.TIME64: "TIME", arrow.TIMESTAMP: "TIMESTAMP",
}

func typeName(field arrow.Field) string {
	switch decimal, isDecimal := field.Type.(*arrow.Decimal128Type); {
	case isDecimal:
		return fmt.Sprintf("DECIMAL(%d, %d)", decimal.Precision, decimal.Scale)
	case column.MarkOf(field) == column.JSON:
		return "JSON"
	case arrow.TypeEqual(field.Type, column.TimestampTZ):
		return "TIMESTAMPTZ"
	}
	return typeNames[field.Type.ID()]
}

func readPlan(text string) *plan {
	p := &plan{reads: map[int]bool{}}
	var parsed struct{ Plans []operator }
	if json.Unmarshal([]byte(text), &parsed) != nil || len(parsed.Plans) != 1 {
		return p
	}
	p.noteReads(parsed.Plans[0])
	p.rows, p.preview = parsed.Plans[0].previews(math.MaxInt64)
	return p
}

func (p *plan) noteReads(op operator) {
	if op.Type == "LOGICAL_EXPLAIN" || op.Info.OnConflict == "IGNORE_ON_CONFLICT" { // These may not run their query.
		return
	}
	if number, ok := op.source(); ok {
		p.reads[number] = true
	}
	for _, child := range op.Children {
		p.noteReads(child)
	}
}

// source returns the number of the source that the operator scans.
func (op operator) source() (number int, ok bool) {
	for _, option := range op.Options {
		if rows, _ := option.Value.Value.(float64); option.Key == "num_rows" && rows >= markerRows {
			return int(rows - markerRows), true
		}
	}
	return 0, false
}

// previews reports whether the operator is a plain preview, and how many of its source's rows it needs to give that many.
func (op operator) previews(rows int64) (int64, bool) {
	switch op.Type {
	case "LOGICAL_GET":
		_, ok := op.source()
		return rows, ok
	case "LOGICAL_PROJECTION":
		for _, expression := range op.Expressions {
			if expression.Class != "BOUND_REF" {
				return 0, false
			}
		}
	case "LOGICAL_LIMIT":
		if !op.Limit.known() || !op.Offset.known() {
			return 0, false
		}
		if op.Limit.Type != "UNSET" {
			rows = min(rows, op.Limit.Rows)
		}
		rows += min(op.Offset.Rows, math.MaxInt64-rows)
	default:
		return 0, false
	}
	if len(op.Children) != 1 {
		return 0, false
	}
	return op.Children[0].previews(rows)
}

func (b bound) known() bool { return b.Type == "UNSET" || b.Type == "CONSTANT_VALUE" }
