package pgcatalog

import (
	"slices"

	"github.com/snowducks/snowducks/sqltext"
)

// outline is a statement without its conditions, kept if no condition can matter: each of its SELECTs reads a relation
// that is always empty. Tools ask so about every table's indexes, triggers and policies, and planning is all that it costs.
type outline struct {
	text    string
	spoiled bool
}

func newOutline(statement sqltext.Tokens) outline {
	return outline{spoiled: !statement.At(0).Is("SELECT") || statement.Find("INTERSECT", "EXCEPT", "HAVING", "LIMIT", "OFFSET", "FETCH") >= 0}
}

// add takes one outermost SELECT, as its clauses and their translations.
func (o *outline) add(b *block, clauses []sqltext.Tokens, translated []string) {
	isEmpty := func(s source) bool { return s.join == "" && s.relation != "" && known().definitions[s.relation].empty }
	if b.keepsUnmatchedRight() || !slices.ContainsFunc(b.sources, isEmpty) {
		o.spoiled = true
		return
	}
	for i, clause := range clauses {
		if !clause[0].Is("WHERE") {
			o.text += translated[i] + "\x00"
		}
	}
}
