package session

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// clientContext is what the client has changed by USE, ALTER SESSION and SET. It is replayed on a
// warehouse session of its own, so it never reaches another client. Empty means the connection's default.
type clientContext struct {
	role, secondaryRoles, warehouse, database, schema string
	assignments                                       map[string]string // "SET X" or "ALTER SESSION SET X" to a literal

	// The role that chose the database and schema, if the present one may not. They stay current, as in Snowflake.
	chosenBy *string

	// USE and search_path both choose the schema, and the later one wins.
	clock, schemaChosenAt int

	rendered    warehouse.Context
	renderedFor *Settings
}

// maxContextBytes bounds what is replayed at each login.
const maxContextBytes = 64 << 10

func (c *clientContext) tick() int {
	c.clock++
	return c.clock
}

func (c *clientContext) render(settings *Settings) warehouse.Context {
	if c.renderedFor == settings {
		return c.rendered
	}
	schema := c.schema
	if settings.pathSchema != "" && settings.pathChosenAt > c.schemaChosenAt {
		schema = settings.pathSchema
	}
	var statements []string
	use := func(kind, name string) {
		if name != "" {
			statements = append(statements, "USE "+kind+" "+sqltext.QuoteName(name))
		}
	}
	database := c.database
	if c.chosenBy != nil && c.role != "" {
		use("ROLE", *c.chosenBy)
		use("DATABASE", database)
		use("SCHEMA", schema)
		database, schema = "", ""
	}
	if use("ROLE", c.role); c.secondaryRoles != "" {
		statements = append(statements, "USE SECONDARY ROLES "+c.secondaryRoles)
	}
	use("WAREHOUSE", c.warehouse)
	use("DATABASE", database)
	use("SCHEMA", schema)
	for _, target := range slices.Sorted(maps.Keys(c.assignments)) {
		statements = append(statements, target+" = "+c.assignments[target])
	}
	c.rendered, c.renderedFor = warehouse.NewContext(statements...), settings
	return c.rendered
}

func (s *Session) warehouseContext() warehouse.Context {
	if !s.server.Cache.Warehouse.IsSnowflake() {
		return ""
	}
	if s.database == LocalDatabase { // where search_path is DuckDB's
		return s.context.render(&noSettings)
	}
	return s.context.render(s.settings)
}

var noSettings Settings

func (s *Session) resetContext() {
	s.context = clientContext{clock: s.context.clock, role: s.defaultRole()}
	s.used.roles[s.context.role] = true
	if !s.user.IsOwner() { // secondary roles would add the rights of every role that the shared login has
		s.context.secondaryRoles = "NONE"
	}
	if s.database != DefaultDatabase && s.database != LocalDatabase {
		s.context.database = warehouseName(s.database)
	}
}

func (s *Session) defaultRole() string {
	if s.role != "" || s.user.IsOwner() {
		return s.role
	}
	return s.user.Roles[0]
}

func (s *Session) tag() warehouse.Tag {
	return warehouse.Tag{Team: s.user.Team, User: s.name, Job: s.settings.tag}
}

func (s *Session) login(ctx context.Context) (*cache.Login, error) {
	return s.server.Cache.Login(ctx, s.warehouseContext(), s.tag())
}

// changeContext makes an action of a change, which holds only if the warehouse accepts the new context.
func changeContext(tag string, change func(s *Session, ctx context.Context, c *clientContext) error) action {
	return func(s *Session, ctx context.Context, _ []param.Value) (*Result, error) {
		if !s.server.Cache.Warehouse.IsSnowflake() {
			return nil, sqlerr.New(sqlerr.NotSupported, "a client cannot change its context with --adbc-driver").WithHint("Set it with --adbc-option.")
		}
		before, next := s.context, s.context
		next.assignments, next.renderedFor = map[string]string{}, nil
		maps.Copy(next.assignments, before.assignments)
		if err := change(s, ctx, &next); err != nil {
			return nil, err
		}
		s.context = next
		var err error
		if len(s.warehouseContext()) > maxContextBytes {
			err = sqlerr.New(sqlerr.LimitExceeded, "a connection's variables and parameters are limited to 64 KiB").WithHint("UNSET those that are not needed.")
		} else if _, err = s.login(ctx); err == nil {
			err = s.unsetOnPin(ctx, before.assignments)
		}
		if err != nil {
			s.context = before
			return nil, err
		}
		if next.role != before.role && !s.user.IsOwner() { // each role has a DuckDB of its own
			s.used.roles[next.role] = true
			s.closeLocal()
		}
		return &Result{Tag: tag}, nil
	}
}

func (s *Session) readContextChange(statement *Statement) (action, error) {
	ts := statement.Tokens
	switch {
	case !statement.Dialect.IsSnowflake() && !ts.Match(0, "ALTER", "SESSION") && (!ts[0].Is("USE") || !ts.At(1).Is("ROLE", "SECONDARY", "WAREHOUSE") || len(ts) < 3):
		return nil, nil // DuckDB has a USE and a SET of its own
	case ts.Find("->>") >= 0:
		return nil, nil
	case ts[0].Is("USE"):
		return readUse(statement.Statement)
	case ts.Match(0, "ALTER", "SESSION"):
		return readAlterSession(ts[2:])
	case ts[0].Is("SET"):
		return readVariables(statement.Native())
	case ts[0].Is("UNSET") && len(ts) > 1:
		return changeContext("UNSET", func(_ *Session, _ context.Context, c *clientContext) error {
			for _, name := range ts[1:] {
				delete(c.assignments, setVariable+name.Upper())
			}
			return nil
		}), nil
	}
	return nil, nil
}

func readUse(statement sqltext.Statement) (action, error) {
	ts, kind := statement.Tokens[1:], ""
	if ts.Match(0, "SECONDARY", "ROLES") && len(ts) > 2 {
		return useSecondaryRoles(ts[2:])
	}
	if len(ts) > 1 && ts[0].Is("ROLE", "WAREHOUSE", "DATABASE", "SCHEMA") && !ts[1].Is(".") {
		kind, ts = ts[0].Upper(), ts[1:]
	}
	if len(ts) == 4 && ts.Match(0, "IDENTIFIER", "(") && ts[2].Kind == sqltext.String {
		ts, _ = sqltext.Lex(ts[2].Value(), sqltext.Snowflake)
	}
	parts, end := ts.Name(0)
	names := make([]string, len(parts))
	for i, part := range parts {
		if names[i] = part.Upper(); part.Kind == sqltext.QuotedName {
			names[i] = part.Value()
		}
	}
	if len(names) == 0 || end < len(ts) || len(names) > 2 || len(names) == 2 && kind != "" && kind != "SCHEMA" || slices.Contains(names, "") {
		return nil, sqlerr.New(sqlerr.Syntax, "USE needs a name").WithHint("Write USE ROLE r, USE WAREHOUSE w, USE DATABASE d or USE SCHEMA d.s.")
	}
	if kind == "ROLE" {
		return useRole(names[0], "USE"), nil
	}
	return changeContext("USE", func(_ *Session, _ context.Context, c *clientContext) error {
		switch {
		case kind == "WAREHOUSE":
			c.warehouse = names[0]
			return nil
		case len(names) == 2:
			c.database, c.schema = names[0], names[1]
		case kind == "SCHEMA":
			c.schema = names[0]
		default:
			c.database, c.schema = names[0], ""
		}
		c.schemaChosenAt, c.chosenBy = c.tick(), nil
		return nil
	}), nil
}

func useSecondaryRoles(ts sqltext.Tokens) (action, error) {
	var roles []string
	for _, role := range ts.Split(",") {
		switch {
		case len(role) != 1 || !role[0].IsName():
			return nil, sqlerr.New(sqlerr.Syntax, "USE SECONDARY ROLES needs ALL, NONE or a list of roles")
		case role[0].Kind == sqltext.Word:
			roles = append(roles, role[0].Upper())
		default:
			roles = append(roles, role[0].Text)
		}
	}
	return changeContext("USE", func(s *Session, _ context.Context, c *clientContext) error {
		if c.secondaryRoles = strings.Join(roles, ", "); c.secondaryRoles != "NONE" && !s.user.IsOwner() {
			return sqlerr.New(sqlerr.Denied, "user %s may not use secondary roles", s.name).WithHint("Change roles with USE ROLE.")
		}
		return nil
	}), nil
}
