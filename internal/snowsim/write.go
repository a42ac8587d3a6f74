package snowsim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/snowducks/snowducks/sqltext"
)

// transaction is what an open transaction has done so far.
type transaction struct {
	conn    *conn
	writes  []string
	touched []name
}

// transaction returns the session's open transaction, if the statement runs in it.
func (st *statement) transaction() *transaction {
	st.session.mu.Lock()
	defer st.session.mu.Unlock()
	if open := st.session.transaction; open != nil && open.conn == st.conn {
		return open
	}
	return nil
}

func (st *statement) setTransaction(open *transaction) {
	st.session.mu.Lock()
	defer st.session.mu.Unlock()
	st.session.transaction = open
}

// transact ignores a BEGIN inside a transaction, and a COMMIT or a ROLLBACK outside one.
func (st *statement) transact(ctx context.Context) error {
	if st.tokens.At(0).Is("COMMIT", "ROLLBACK") {
		return st.endTransaction(st.tokens[0].Upper())
	}
	if extra := st.tokens.At(1); extra.Kind != 0 && !extra.Is("TRANSACTION", "WORK", "NAME") {
		return unexpected(extra)
	}
	if st.transaction() != nil {
		return nil
	}
	err := st.conn.exec(ctx, "BEGIN")
	if err == nil {
		st.setTransaction(&transaction{conn: st.conn})
	}
	return err
}

func (st *statement) endTransaction(verb string) error {
	open := st.transaction()
	if open == nil {
		return nil
	}
	defer st.setTransaction(nil)
	err := st.conn.exec(st.session.ctx, verb)
	if err == nil && verb == "COMMIT" {
		st.server.objects.touch(open.touched...)
	}
	return err
}

// rescueTransaction redoes a transaction that an error made DuckDB give up: in Snowflake only the statement fails.
func (st *statement) rescueTransaction() {
	open, ctx := st.transaction(), st.session.ctx
	if open == nil || st.conn.exec(ctx, "SELECT 1") == nil {
		return
	}
	if st.conn.exec(ctx, append([]string{"ROLLBACK", "BEGIN"}, open.writes...)...) != nil {
		_ = st.endTransaction("ROLLBACK")
	}
}

// write makes a change. Where DuckDB reports a conflict, it waits as Snowflake does for a lock.
func (st *statement) write(ctx context.Context, sql string, table name) ([][]string, error) {
	rows, err := st.conn.texts(ctx, sql)
	for err != nil && asError(err).Code == codeConflict && sleep(ctx, 10*time.Millisecond) == nil {
		st.rescueTransaction()
		rows, err = st.conn.texts(ctx, sql)
	}
	if err != nil {
		return nil, err
	}
	var touched []name
	if !st.session.isTemporary(table) {
		touched = []name{table}
	}
	if open := st.transaction(); open != nil {
		open.writes, open.touched = append(open.writes, sql), append(open.touched, touched...)
	} else {
		st.server.objects.touch(touched...)
	}
	return rows, nil
}

var countColumns = map[string]string{"INSERT": "number of rows inserted", "UPDATE": "number of rows updated", "DELETE": "number of rows deleted"}

// modify runs DML, which answers with one count for each thing that it can do.
func (st *statement) modify(ctx context.Context) (*result, error) {
	h := headOf(st.tokens)
	statementType := map[string]int{"INSERT": typeInsert, "UPDATE": typeUpdate, "DELETE": typeDelete, "MERGE": typeMerge}[h.verb]
	actions := slices.DeleteFunc([]string{"INSERT", "UPDATE", "DELETE"}, func(action string) bool { return st.tokens.Find(action) < 0 })
	var columns []Column
	for _, action := range actions {
		columns = append(columns, fixed(countColumns[action], 19, 0))
	}
	if h.verb == "UPDATE" {
		columns = append(columns, fixed("number of multi-joined rows updated", 19, 0))
	}
	if i := st.tokens.Find("RETURNING"); i >= 0 {
		return nil, unexpected(st.tokens[i])
	}
	if st.describe {
		if _, err := st.compile(ctx, st.tokens); err != nil {
			return nil, err
		}
		return st.jsonResult(statementType, columns, nil)
	}
	sql, err := st.translate(ctx, st.tokens, "")
	if err != nil {
		return nil, err
	}
	if h.verb == "MERGE" {
		sql += " RETURNING merge_action"
	}
	rows, err := st.write(ctx, sql, st.resolve(h.name))
	if err != nil {
		return nil, err
	}
	counts := slices.Repeat([]any{0}, len(columns))
	for _, row := range rows {
		if i := slices.Index(actions, row[0]); i >= 0 {
			counts[i] = counts[i].(int) + 1
		} else {
			counts[0] = row[0]
		}
	}
	return st.jsonResult(statementType, columns, [][]any{counts})
}

// define runs DDL, which first commits the open transaction.
func (st *statement) define(ctx context.Context) (*result, error) {
	h := headOf(st.tokens)
	if h.name == nil {
		return nil, unexpected(st.tokens.At(h.next))
	}
	if st.describe {
		return st.status(typeDDL, "")
	}
	if err := st.endTransaction("COMMIT"); err != nil {
		return nil, err
	}
	var err error
	switch {
	case h.namesTable(), h.kind == "SEQUENCE", h.verb == "COMMENT":
		err = st.defineTable(ctx, h)
	case h.verb != "ALTER" && (h.kind == "DATABASE" || h.kind == "SCHEMA"):
		err = st.defineContainer(ctx, h)
	default:
		err = unsupported(h.verb + " " + h.kind)
	}
	if err != nil {
		return nil, err
	}
	switch last := h.name[len(h.name)-1].Value(); h.verb {
	case "CREATE":
		return st.status(typeDDL, fmt.Sprintf("%s %s successfully created.", h.kind[:1]+strings.ToLower(h.kind[1:]), last))
	case "DROP":
		return st.status(typeDDL, last+" successfully dropped.")
	}
	return st.status(typeDDL, statusOK)
}

func (st *statement) defineTable(ctx context.Context, h head) error {
	table, objects := st.resolve(h.name), st.server.objects
	if h.verb == "CREATE" && !h.temporary && table.schema == "" {
		return &Error{"090106", "22000", "Cannot perform CREATE " + h.kind + ". This session does not have a current schema. Call 'USE SCHEMA', or use a qualified name."}
	}
	if h.verb == "CREATE" && h.conditional && !h.temporary && st.checkTable(ctx, table) == nil {
		return nil
	}
	sql, err := st.translate(ctx, st.tokens, "")
	if err != nil {
		return err
	}
	objects.noteQuoted(st.tokens)
	temporary := st.session.isTemporary(table)
	st.session.setTemporary(table, temporary || h.temporary)
	if _, err := st.write(ctx, sql, table); err != nil {
		st.session.setTemporary(table, temporary)
		return err
	}
	switch {
	case st.tokens.Match(h.next, "RENAME", "TO"):
		renamed := table.resolve(st.tokens[len(st.tokens)-1:])
		st.session.setTemporary(table, false)
		if st.session.setTemporary(renamed, temporary); !temporary {
			objects.define(renamed, objects.define(table, nil))
			objects.touch(renamed)
		}
	case h.verb == "DROP":
		st.session.setTemporary(table, false)
	case h.verb == "CREATE" && !h.temporary:
		var reads []name
		if h.kind == "VIEW" {
			for _, parts := range sources(st.tokens) {
				reads = append(reads, table.resolve(parts))
			}
		}
		objects.define(table, reads)
	}
	return nil
}

func createDatabase(database string) []string {
	return []string{"ATTACH ':memory:' AS " + sqltext.QuoteName(database), "CREATE SCHEMA " + sqltext.QuoteName(database, publicSchema)}
}

// defineContainer creates or drops a database or a schema. As in Snowflake, the session moves into a new one.
func (st *statement) defineContainer(ctx context.Context, h head) error {
	next := st.scope
	next.name = st.container(h.kind, h.name)
	shown, probe := next.database, "main"
	create, drop := createDatabase(next.database), []string{useNothing, "DETACH " + sqltext.QuoteName(next.database)}
	if h.kind == "SCHEMA" {
		quoted := sqltext.QuoteName(next.database, next.schema)
		shown, probe = next.database+"."+next.schema, next.schema
		create, drop = []string{"CREATE SCHEMA " + quoted}, []string{useNothing, "DROP SCHEMA " + quoted + " CASCADE"}
	}
	st.conn.setup[0] = ""
	switch exists := st.conn.hasSchema(ctx, next.database, probe); {
	case h.conditional && exists == (h.verb == "CREATE"):
		return nil
	case h.verb == "DROP" && !exists:
		return missing(h.kind[:1]+strings.ToLower(h.kind[1:]), shown)
	case h.verb == "DROP":
		return st.conn.exec(ctx, drop...)
	case exists && !h.replace:
		return alreadyExists(shown)
	case exists:
		create = append(drop, create...)
	}
	err := st.conn.exec(ctx, create...)
	if err == nil {
		st.session.enter(next)
	}
	return err
}
