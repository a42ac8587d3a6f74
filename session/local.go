package session

import (
	"context"
	"errors"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/engine"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// duckDB returns the client's DuckDB session, opening it at first use.
func (s *Session) duckDB(ctx context.Context) (*engine.Conn, error) {
	if s.local == nil {
		access := engine.Access{Owner: s.user.IsOwner(), User: s.name}
		if !access.Owner {
			login, err := s.login(ctx)
			if err != nil {
				return nil, err
			}
			access.Scope, access.Folders = login.Scope, s.server.Cache.Folders(login)
		}
		conn, err := s.server.Engine.Connect(access, engineClient{s})
		if err != nil {
			return nil, err
		}
		s.local, s.localZone = conn, nil
	}
	if zone := s.settings.Zone; zone != s.localZone {
		if err := s.local.SetTimeZone(icuName(zone)); err != nil {
			return nil, err
		}
		s.localZone = zone
	}
	return s.local, nil
}

// icuName returns the name that DuckDB knows a zone by. A fixed offset's own may count west, as POSIX does.
func icuName(zone *time.Location) string {
	if !zoneOffset.MatchString(zone.String()) {
		return zone.String()
	}
	return "UTC" + time.Unix(0, 0).In(zone).Format("-07:00")
}

func (s *Session) closeLocal() {
	if s.local != nil {
		s.local.Close()
		s.local, s.tx.local = nil, false
	}
}

func (s *Session) runLocal(ctx context.Context, statement *Statement, call *Call) (*Result, error) {
	started := time.Now()
	s.last = Last{}
	ran, err := s.execLocal(ctx, statement, call)
	if err != nil {
		s.noteRefusal(statement.Text, err)
		return nil, err
	}
	if s.last.Hash != "" {
		s.last.Reason = "snowducks_query() " + string(s.last.Outcome) + ": " + s.last.Reason
	}
	s.last.Outcome = cache.Local
	result := &Result{Tag: ran.Tag, Unfetched: ran.Unfetched, Notices: s.localNotices, cutAt: ran.CutAt, reader: ran.Rows}
	if s.localNotices = nil; ran.Rows != nil {
		result.Schema = ran.Rows.Schema()
	}
	if !call.Typing {
		result.onClose = func(rows int64, err error) {
			record := s.newRecord(statement.Text, started)
			if record.Outcome, record.Rows = string(cache.Local), rows; err != nil {
				record.Error = sqlerr.From(err).Message
			}
			s.log(&record)
		}
	}
	return result, nil
}

func (s *Session) execLocal(ctx context.Context, statement *Statement, call *Call) (*engine.Result, error) {
	conn, err := s.duckDB(ctx)
	if err != nil {
		return nil, err
	}
	if !call.Typing && writesLocally(statement.Tokens) {
		if err := s.checkWritable(); err != nil {
			return nil, err
		}
		if s.tx.open && !s.tx.local {
			if _, err := conn.Run(ctx, engine.Statement{SQL: "BEGIN"}); err != nil {
				return nil, err
			}
			s.tx.local = true
		}
		if s.tx.open {
			s.tx.writes++
		}
	}
	return conn.Run(ctx, engine.Statement{SQL: statement.Text, Params: call.Params[:statement.Params], ReadOnly: call.Typing, NoFetch: call.Typing})
}

// writesLocally reports whether a statement has something for a transaction to undo.
func writesLocally(ts sqltext.Tokens) bool {
	return ts[0].Is("CREATE", "ALTER", "DROP", "TRUNCATE", "COMMENT", "IMPORT", "EXECUTE") ||
		ts.Find("INSERT", "UPDATE", "DELETE", "MERGE") >= 0 || ts[0].Is("COPY") && ts.Find("FROM") > 0
}

func (s *Session) describeLocal(ctx context.Context, statement *Statement, params []param.Value) (*arrow.Schema, []param.Type, error) {
	if statement.place == inCatalog {
		client, err := s.browser(ctx)
		if err != nil {
			return nil, nil, err
		}
		schema, types, err := s.server.Catalogs.Describe(ctx, client, statement.Text, typesOf(params))
		if !s.isDuckDBsOwn(err) {
			return schema, types, err
		}
	}
	conn, err := s.duckDB(ctx)
	if err != nil {
		return nil, nil, err
	}
	return conn.Describe(ctx, engine.Statement{SQL: statement.Text, Params: params[:min(len(params), statement.Params)]})
}

// engineClient is the session as snowducks_query() and the snowducks views see it.
type engineClient struct{ *Session }

func (c engineClient) Describe(ctx context.Context, query engine.Query) (*arrow.Schema, error) {
	r, err := c.planSnapshot(ctx, query)
	if err != nil {
		return nil, err
	}
	r.request.Mode = cache.Use
	schema, err := c.server.Cache.Describe(ctx, r.request)
	if errors.Is(err, warehouse.ErrCannotDescribe) {
		return nil, nil
	}
	return schema, err
}

func (c engineClient) Lookup(ctx context.Context, query engine.Query) (*engine.Snapshot, error) {
	return c.snapshot(ctx, query, c.server.Cache.Cached)
}

func (c engineClient) Fetch(ctx context.Context, query engine.Query) (*engine.Snapshot, error) {
	return c.snapshot(ctx, query, c.server.Cache.Get)
}

func (c engineClient) View(ctx context.Context, name string) (array.RecordReader, error) {
	return c.view(ctx, name)
}

func (s *Session) planSnapshot(ctx context.Context, call engine.Query) (r read, err error) {
	query, err := s.analyzeOne(call.SQL, false)
	if err != nil {
		return r, err
	}
	rows := s.rows()
	if call.RowLimit != nil {
		if rows, err = rows.WithCap(*call.RowLimit); err != nil {
			return r, err
		}
	}
	if r.request, err = s.readRequest(ctx, query, nil); err != nil {
		return r, err
	}
	limit, named, err := query.Limit(nil)
	r.plan = rows.Plan(limit, named)
	r.request.Rows, r.request.Snapshot = r.plan.Rows, true
	if call.TTL != nil {
		r.request.TTL = *call.TTL
	}
	if call.Refresh && r.request.Mode == cache.Use {
		r.request.Mode = cache.Refresh
	}
	return r, err
}

func (s *Session) snapshot(ctx context.Context, call engine.Query, ask askCache) (*engine.Snapshot, error) {
	r, err := s.planSnapshot(ctx, call)
	if err != nil {
		return nil, err
	}
	cached, err := s.logged(ctx, r.request, ask)
	if cached == nil {
		return nil, err
	}
	result := &Result{cached: cached}
	if err := s.judge(result, r.plan); err != nil {
		return nil, err
	}
	if len(s.localNotices) == 0 {
		s.localNotices = result.Notices
	}
	path, fileRows := cached.File()
	return &engine.Snapshot{Path: path, Schema: cached.Schema, Rows: cached.Rows, FileRows: fileRows, Cut: result.cutAt > 0, Release: cached.Close}, nil
}
