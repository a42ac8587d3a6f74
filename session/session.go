package session

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/engine"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/limits"
	"github.com/snowducks/snowducks/warehouse"
)

// The two database names that mean something of their own.
const (
	DefaultDatabase = "snowflake"
	LocalDatabase   = "local"
)

// Session serves one client, one statement at a time.
type Session struct {
	ID       uint32
	Progress cache.Progress // of the fetch under way; any goroutine may read it

	server   *Server
	name     string // the user's
	users    *users // that user came from
	user     *limits.User
	database string
	role     string // named at startup; "" for the user's default

	settings, startup *Settings
	context           clientContext
	used              usedRights
	tx                transaction
	pin               pin
	previous          previous
	local             *engine.Conn // nil until first used
	localZone         *time.Location
	localNotices      []*sqlerr.Error // raised by snowducks_query() while DuckDB ran
	parsed            parseMemo
	last              Last
}

// Open starts a session for a user who has logged in. It never contacts the warehouse.
func (s *Server) Open(user, database string, settings map[string]string) (*Session, error) {
	session := &Session{ID: s.lastID.Add(1), server: s, name: user, database: database, used: usedRights{roles: map[string]bool{}}}
	if database == "" || database == limits.OwnerName { // clients default to the user's name
		session.database = DefaultDatabase
	}
	if err := session.checkUser(); err != nil {
		return nil, err
	}
	session.settings = session.defaultSettings()
	for name, value := range settings {
		if err := session.set(name, value); err != nil {
			return nil, err
		}
	}
	if role := session.settings.values["role"]; role != "" && role != "none" { // as in options=-c role=analyst
		session.role = warehouseName(role)
		if err := session.user.CheckRole(session.role); err != nil {
			return nil, err
		}
	}
	session.startup = session.settings
	session.resetContext()
	s.sessions.Store(session.ID, session)
	return session, nil
}

// Close ends the session, and rolls back what it left open.
func (s *Session) Close() {
	s.server.sessions.Delete(s.ID)
	s.unpin()
	s.closeLocal()
}

// Reset makes a session that is in no transaction as it was when it opened.
func (s *Session) Reset() {
	s.unpin()
	s.closeLocal()
	s.settings, s.previous = s.startup, previous{}
	s.resetContext()
}

// Call is one run of a statement.
type Call struct {
	Params []param.Value
	// Rendering names the form that the caller turns rows into; see Result.Rendered.
	Rendering string
	Render    cache.NewRenderer // makes that form; may be nil
	// Schema is what the client was told to expect, if anything.
	Schema *arrow.Schema
	// Paging says that the client may never read past the cap, so overflowing it is left to Result.Overflow.
	Paging bool
	// Export says that the rows go where no warning can follow them.
	Export bool
	// Typing says that nobody asked for this run, so it must cost nothing and change nothing.
	Typing bool
}

// Ready fails unless the statement may run now.
func (s *Session) Ready(statement *Statement) error {
	if err := s.checkUser(); err != nil {
		return err
	}
	if s.tx.failed && !statement.endsFailure {
		return sqlerr.New(sqlerr.FailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")
	}
	return nil
}

// Run runs a statement that is not a wire command. The caller closes the result, and calls Fail on any error.
func (s *Session) Run(ctx context.Context, statement *Statement, call *Call) (*Result, error) {
	if err := s.Ready(statement); err != nil {
		return nil, err
	}
	if len(call.Params) < statement.Params {
		return nil, sqlerr.New(sqlerr.UnknownParameter, "there is no parameter $%d", statement.Params)
	}
	if call.Typing && statement.place != inDuckDB && statement.place != inCatalog {
		return nil, sqlerr.New(sqlerr.ReadOnly, "this statement runs only when you ask for it")
	}
	var result *Result
	var err error
	switch statement.place {
	case inSession:
		result, err = statement.run(s, ctx, call.Params)
	case inWarehouse:
		result, err = s.runRemote(ctx, statement, call)
	case inDuckDB:
		result, err = s.runLocal(ctx, statement, call)
	case inCatalog:
		result, err = s.browse(ctx, statement, call)
	default:
		err = sqlerr.New(sqlerr.NotSupported, "%s works only from a Postgres client", statement.Tokens[0].Upper())
	}
	if err != nil {
		return nil, err
	}
	if call.Schema != nil && !sameColumns(call.Schema, result.Schema) {
		result.Close()
		return nil, ErrColumnsChanged
	}
	if result.cutAt == 0 {
		return result, nil
	}
	s.last.Cut = true
	switch {
	case s.settings.onLimit.Previews(s.settings.values["application_name"], call.Export):
		result.Notices = append(result.Notices, limits.CutWarning(result.cutAt))
	case call.Paging:
		result.Overflow = limits.CutError(result.cutAt, call.Export)
	default:
		result.Close()
		return nil, limits.CutError(result.cutAt, call.Export)
	}
	return result, nil
}

// ErrColumnsChanged has the words that make drivers prepare a statement again.
var ErrColumnsChanged = sqlerr.New(sqlerr.NotSupported, "cached plan must not change result type").
	WithHint("The statement's columns have changed since it was prepared. Run it again.")

// Describe returns the statement's columns, or nil if it gives no rows. It fetches nothing, unless the driver knows no other way.
func (s *Session) Describe(ctx context.Context, statement *Statement, params []param.Value) (*arrow.Schema, error) {
	if err := s.Ready(statement); err != nil {
		return nil, err
	}
	switch statement.place {
	case inWarehouse:
		schema, err := s.describeRemote(ctx, statement, params)
		if errors.Is(err, warehouse.ErrCannotDescribe) {
			return s.describeByRunning(ctx, statement, params)
		}
		return schema, err
	case inDuckDB, inCatalog:
		schema, _, err := s.describeLocal(ctx, statement, params)
		return schema, err
	}
	return statement.schema, nil
}

// describeByRunning is for a driver that cannot describe. The result is cached, so the run that follows is a hit.
func (s *Session) describeByRunning(ctx context.Context, statement *Statement, params []param.Value) (*arrow.Schema, error) {
	if slices.ContainsFunc(params, func(value param.Value) bool { return value.Null }) { // the real values could give other types
		return nil, sqlerr.New(sqlerr.NotSupported, "this ADBC driver cannot describe a statement before it has its parameters").
			WithHint("Have the client send them with the statement; for pgx, add default_query_exec_mode=exec to the URL.")
	}
	result, err := s.runRemote(ctx, statement, &Call{Params: params})
	if err != nil {
		return nil, err
	}
	defer result.Close()
	return result.Schema, nil
}

// InferTypes fills in, as far as it can, the parameter types that the client left unknown.
func (s *Session) InferTypes(ctx context.Context, statement *Statement, params []param.Value) ([]param.Type, error) {
	if err := s.Ready(statement); err != nil {
		return nil, err
	}
	switch types := typesOf(params); statement.place {
	case inWarehouse:
		return types, s.inferRemote(ctx, statement, types)
	case inDuckDB, inCatalog:
		_, inferred, err := s.describeLocal(ctx, statement, params)
		for i := range min(len(types), len(inferred)) {
			if types[i] == param.Unknown {
				types[i] = inferred[i]
			}
		}
		return types, err
	default:
		return types, nil
	}
}

func typesOf(params []param.Value) []param.Type {
	types := make([]param.Type, len(params))
	for i, value := range params {
		types[i] = value.Type
	}
	return types
}

// rows returns the client's row limits, which new grants may have lowered since it set its own.
func (s *Session) rows() limits.Rows {
	rows := s.user.Rows
	if s.settings.rowLimit != 0 {
		rows.Cap = limits.Fewer(s.settings.rowLimit, rows.Max)
	}
	return rows
}

func (s *Session) now() time.Time { return s.server.Cache.Now() }
