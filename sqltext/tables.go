package sqltext

import (
	"maps"
	"slices"
	"strings"
)

// pureTableFunctions make their rows from their arguments alone.
var pureTableFunctions = setOf("FLATTEN GENERATOR SPLIT_TO_TABLE STRTOK_SPLIT_TO_TABLE")

// tableFinder collects the tables that a query names. It errs towards "unknown", because a table
// that it missed would change unnoticed.
type tableFinder struct {
	tables  map[string]bool
	ctes    map[string]int // the names in scope
	unknown bool
}

func findTables(ts Tokens) (tables []string, known bool) {
	f := tableFinder{tables: map[string]bool{}, ctes: map[string]int{}}
	if f.walk(ts, false); f.unknown {
		return nil, false
	}
	return slices.Sorted(maps.Keys(f.tables)), true
}

// walk reads one bracket level; inFrom says that the level is a bracketed join.
func (f *tableFinder) walk(ts Tokens, inFrom bool) {
	ctes, main := readCTEs(ts)
	for _, c := range ctes {
		// Without RECURSIVE, a name inside its own definition is taken for a table. If it is
		// not one, the warehouse will not know it either, and the tables become unknown then.
		if !ts.At(1).Is("RECURSIVE") {
			f.walk(c.body, false)
		}
		f.ctes[c.name]++
		if ts.At(1).Is("RECURSIVE") {
			f.walk(c.body, false)
		}
	}
	f.walkClauses(main, inFrom)
	for _, c := range ctes {
		f.ctes[c.name]--
	}
}

func (f *tableFinder) walkClauses(ts Tokens, inFrom bool) {
	inSelect, atSource := false, inFrom
	for i := 0; i < len(ts); i = ts.Skip(i) {
		switch token := ts[i]; {
		case token.Is("SELECT"):
			inSelect, inFrom, atSource = true, false, false
		case atSource && token.Is("LATERAL"):
		case atSource && token.Is("VALUES"):
			for atSource = false; ts.Match(ts.Skip(i+1), ",", "("); i = ts.Skip(i + 1) {
				f.walk(ts.Inside(i+1), false)
			}
		case atSource && token.Is("("):
			inner := ts.Inside(i)
			f.walk(inner, !inner.At(0).Is("WITH"))
			atSource = false
		case atSource:
			f.source(ts, i)
			atSource = false
		case token.nesting() > 0:
			f.walk(ts.Inside(i), false)
		case inSelect && startsFrom(ts, i), token.Is("JOIN") && !ts.At(i-1).Is("."), inFrom && token.Is(","):
			inFrom, atSource = true, true
		case endsFrom(ts, i):
			inFrom = false
		}
	}
}

func endsFrom(ts Tokens, i int) bool {
	return !ts.At(i-1).Is(".") && (ts[i].Is("WHERE", "GROUP", "HAVING", "QUALIFY", "ORDER", "UNION", "INTERSECT", "EXCEPT", "MINUS", "->>") ||
		ts.Match(i, "START", "WITH") || ts.Match(i, "CONNECT", "BY") ||
		ts[i].Is("LIMIT", "OFFSET", "FETCH") && (countEnd(ts, i+1) > i+1 || ts.At(i+1).Is("FIRST", "NEXT")))
}

func (f *tableFinder) source(ts Tokens, i int) {
	parts, next := ts.Name(i)
	switch {
	case pureTableFunctions[ts[i].Upper()] && ts.At(next).Is("("):
	case ts.Match(i, "TABLE", "(") && pureTableFunctions[ts.At(i+2).Upper()] && ts.At(i+3).Is("("):
	case ts.Match(i, "IDENTIFIER", "(") && ts.At(i+2).Kind == String && ts.At(i+3).Is(")") && len(f.ctes) == 0:
		f.tables[ts[i+2].Value()] = true
	case len(parts) == 0, ts.At(next).Is("("), parts.At(len(parts) - 2).Is("INFORMATION_SCHEMA"):
		f.unknown = true
	case len(parts) == 1 && (f.ctes[parts[0].Value()] > 0 || parts[0].Is("DUAL")):
	default:
		names := make([]string, len(parts))
		for n, part := range parts {
			switch part.Kind {
			case Word:
				names[n] = part.Upper()
			case QuotedName:
				names[n] = part.Text
			default:
				names[n] = "PUBLIC"
			}
		}
		f.tables[strings.Join(names, ".")] = true
	}
}
