package session

import (
	"context"
	"strconv"
	"strings"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
)

func (s *Session) checkWrite(query *sqltext.Query) error {
	if !s.server.Cache.Warehouse.IsSnowflake() {
		return sqlerr.New(sqlerr.ReadOnly, "with --adbc-driver only what is plainly one read is sent, and %s is not", query.Cause).
			WithHint("Begin with SELECT or WITH, and avoid text that dialects read differently, such as a backslash before a quote.")
	}
	if err := s.user.CheckStatement(query); err != nil {
		return err
	}
	return s.checkWritable()
}

func (s *Session) write(ctx context.Context, query *sqltext.Query, call *Call) (_ *Result, err error) {
	if err := s.checkWrite(query); err != nil {
		s.noteRefusal(query.Text, err)
		return nil, err
	}
	if query, err = s.withLastID(ctx, query); err != nil {
		return nil, err
	}
	req := s.request(query, call.Params)
	limit, named, _ := query.Limit(nil)
	plan := s.rows().Plan(limit, named)
	req.Rows, req.AsWritten = plan.Rows, true
	if s.tx.open || s.pin.lasting || query.CreatesTemporary() || query.NeedsSession {
		if err = s.readyPin(ctx); s.pinLostIdle() {
			err = s.readyPin(ctx)
		}
		if err != nil {
			return nil, err
		}
		req.Pinned = s.pin.session
		defer func() { s.pin.drifted = s.pin.drifted || !isDML(query) }() // CREATE SCHEMA moves its session, and so may a script
	}
	if err := s.checkSyntax(ctx, req); err != nil {
		return nil, err
	}
	s.tx.mayHaveEnded = !isDML(query) // DDL commits in Snowflake, and what follows it must not run outside a transaction
	written, err := s.logged(ctx, req, s.server.Cache.Write)
	if err != nil {
		return nil, err
	}
	if s.previous = (previous{id: written.QueryID}); s.tx.open {
		s.tx.writes++
	}
	s.pin.lasting = s.pin.lasting || query.CreatesTemporary()
	if !returnsRows(query) {
		written.Close()
		return &Result{Tag: commandTag(query.Tokens, max(written.Affected, 0))}, nil
	}
	result := &Result{Schema: written.Schema, cached: written}
	if query.Tokens[0].Is("CALL") {
		result.Tag = "CALL"
	}
	return result, s.judge(result, plan)
}

// readyPin gives the client a session of its own, and begins its transaction there.
func (s *Session) readyPin(ctx context.Context) error {
	if _, err := s.pinned(ctx); err != nil || !s.tx.open || s.tx.remote && !s.tx.mayHaveEnded {
		return err
	}
	err := s.onPin(ctx, "BEGIN")
	s.tx.remote = s.tx.remote || err == nil
	return err
}

// checkSyntax spares the cache when a statement counts as a write only because it was mistyped.
func (s *Session) checkSyntax(ctx context.Context, req cache.Request) error {
	if ts := req.Query.Tokens; isDML(req.Query) || objectKind(ts) != "" || ts[0].Is("GRANT", "REVOKE", "COMMENT", "CALL", "EXECUTE", "BEGIN", "DECLARE") {
		return nil
	}
	_, err := s.server.Cache.Describe(ctx, req)
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), "syntax error") {
		return nil
	}
	s.noteRefusal(req.Query.Text, err)
	return err
}

// endRemote ends the warehouse's transaction. Its writes become visible only now, so a commit is itself a write.
func (s *Session) endRemote(ctx context.Context, verb string) error {
	var err error
	if verb == "COMMIT" && !s.user.Write {
		err = sqlerr.New(sqlerr.ReadOnly, "user %s may no longer write, so the transaction was rolled back", s.name)
	} else if verb == "COMMIT" {
		query, _ := s.analyzeOne(verb, false)
		req := s.request(query, nil)
		req.Pinned = s.pin.session
		if result, failure := s.logged(ctx, req, s.server.Cache.Write); failure == nil {
			result.Close()
		} else {
			err = failure
		}
	} else if s.onPin(ctx, verb) != nil {
		s.unpin() // the end of a session rolls back too
	}
	if err != nil {
		s.unpin()
	}
	return err
}

func isDML(query *sqltext.Query) bool {
	return query.Tokens[0].Is("INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "COPY") && query.Tokens.Find("->>") < 0
}

// returnsRows tells the writes whose rows a client wants from those whose rows only restate their command tag.
func returnsRows(query *sqltext.Query) bool {
	return query.Tokens[0].Is("CALL", "EXECUTE", "BEGIN", "DECLARE", "SELECT", "WITH", "EXPLAIN", "(") || query.Tokens.Find("->>") >= 0
}

// objectKind returns what a CREATE, ALTER or DROP is about.
func objectKind(ts sqltext.Tokens) string {
	if !ts[0].Is("CREATE", "ALTER", "DROP", "UNDROP") || ts.Find("->>") >= 0 {
		return ""
	}
	i := 1
	for ts.At(i).Is("OR", "REPLACE", "ALTER", "TEMP", "TEMPORARY", "TRANSIENT", "VOLATILE", "LOCAL", "GLOBAL", "SECURE", "RECURSIVE", "DYNAMIC", "EXTERNAL", "HYBRID", "ICEBERG") {
		i++
	}
	if ts.At(i).Is("MATERIALIZED", "FILE", "MASKING") {
		return ts[i].Upper() + " " + ts.At(i+1).Upper()
	}
	return ts.At(i).Upper()
}

func commandTag(ts sqltext.Tokens, affected int64) string {
	verb, count := ts[0].Upper(), strconv.FormatInt(affected, 10)
	switch {
	case verb == "INSERT":
		return "INSERT 0 " + count
	case ts[0].Is("UPDATE", "DELETE", "MERGE", "COPY"):
		return verb + " " + count
	case verb == "TRUNCATE":
		return "TRUNCATE TABLE"
	case objectKind(ts) != "":
		return verb + " " + objectKind(ts)
	case verb == "":
		return "OK"
	}
	return verb
}
