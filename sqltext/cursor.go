package sqltext

import (
	"strconv"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// Declare is DECLARE name CURSOR FOR query.
type Declare struct {
	Name         string
	Binary, Hold bool
	Query        Statement
}

// Fetch is FETCH or MOVE, which only go forward.
type Fetch struct {
	Name     string
	Rows     int64 // or NoLimit
	Move     bool
	Absolute bool // Rows is the number of the one row wanted
	Relative bool // Rows is the distance to the one row wanted
}

// Close is CLOSE name, or with no name CLOSE ALL.
type Close struct{ Name string }

// Deallocate is DEALLOCATE name, or with no name DEALLOCATE ALL.
type Deallocate struct{ Name string }

// Discard is DISCARD ALL.
type Discard struct{}

// WireCommand reads the statements that work on the Postgres protocol's own objects. It returns
// one of this file's types or a *Copy, and nil for any other statement.
func (s Statement) WireCommand() (any, error) {
	ts := s.Tokens
	name := ts[len(ts)-1].PostgresName()
	if ts[len(ts)-1].Is("ALL") {
		name = ""
	}
	isEmptyName := func(t Token) bool { return t.Text == `""` }
	switch first := ts[0]; {
	case first.Is("DECLARE") && isEmptyName(ts.At(1)), first.Is("FETCH", "MOVE", "CLOSE", "DEALLOCATE") && isEmptyName(ts[len(ts)-1]):
		return nil, sqlerr.New(sqlerr.Syntax, "a name in quotes cannot be empty")
	case first.Is("DECLARE"):
		return s.declare()
	case first.Is("FETCH", "MOVE") && len(ts) > 1:
		return fetch(ts)
	case first.Is("CLOSE") && len(ts) == 2:
		return &Close{name}, nil
	case first.Is("DEALLOCATE") && (len(ts) == 2 || len(ts) == 3 && ts[1].Is("PREPARE")):
		return &Deallocate{name}, nil
	case ts.Match(0, "DISCARD", "ALL") && len(ts) == 2:
		return &Discard{}, nil
	case first.Is("COPY") && !ts.At(1).Is("INTO", "FILES"):
		return s.copyCommand()
	}
	return nil, nil
}

// PostgresName returns a name as Postgres folds it, whatever the dialect.
func (t Token) PostgresName() string {
	if t.Kind == Word {
		return foldASCII(t.Text, 'A', 'a')
	}
	return t.Value()
}

func (s Statement) declare() (any, error) {
	ts := s.Tokens
	cursor, query := ts.Find("CURSOR"), ts.Find("FOR")
	if cursor < 0 || query < cursor || ts.Find(";") >= 0 { // Snowflake Scripting
		return nil, nil
	}
	if query == len(ts)-1 {
		return nil, sqlerr.New(sqlerr.Syntax, "DECLARE needs a query after FOR")
	}
	return &Declare{
		Name:   ts[1].PostgresName(),
		Binary: ts[min(2, cursor):cursor].Find("BINARY") >= 0,
		Hold:   ts.Match(cursor+1, "WITH", "HOLD"),
		Query:  s.Sub(ts[query+1:]),
	}, nil
}

// ErrBackward is the refusal to read a cursor's earlier rows.
var ErrBackward = sqlerr.New(sqlerr.NotCached, "cursor can only scan forward").
	WithHint("Declare it again to start over; its result is cached.")

func fetch(ts Tokens) (any, error) {
	f := &Fetch{Name: ts[len(ts)-1].PostgresName(), Rows: 1, Move: ts[0].Is("MOVE")}
	direction := ts[1 : len(ts)-1]
	if direction.At(len(direction)-1).Is("FROM", "IN") {
		direction = direction[:len(direction)-1]
	}
	if first := direction.At(0); first.Is("FORWARD", "NEXT", "FIRST", "ABSOLUTE", "RELATIVE") {
		f.Absolute, f.Relative, direction = first.Is("ABSOLUTE", "FIRST"), first.Is("RELATIVE"), direction[1:]
	}
	var err error
	switch first := direction.At(0); {
	case len(direction) == 0:
	case first.Is("BACKWARD", "PRIOR", "LAST", "-"):
		return nil, ErrBackward
	case first.Is("ALL") && len(direction) == 1 && !f.Absolute && !f.Relative:
		f.Rows = NoLimit
	default:
		if f.Rows, err = strconv.ParseInt(first.Text, 10, 63); err != nil || len(direction) > 1 {
			return nil, sqlerr.New(sqlerr.Syntax, "syntax error at or near %q", first.Text).WithHint("Write FETCH [FORWARD] n FROM cursor.")
		}
	}
	return f, nil
}
