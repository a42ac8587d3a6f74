package session

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
)

// readSetting reads SET, SHOW and RESET where they are Postgres's, and leaves Snowflake's and DuckDB's alone.
func (s *Session) readSetting(statement *Statement) (action, error) {
	ts := statement.Tokens
	switch {
	case ts[0].Is("SET"):
		return s.readSet(ts[1:])
	case ts[0].Is("SHOW"):
		return s.readShow(statement)
	case ts[0].Is("SELECT"):
		return readSetConfig(statement), nil
	case ts.Match(0, "RESET", "ALL"):
		return func(s *Session, _ context.Context, _ []param.Value) (*Result, error) {
			modes := s.settings
			if s.settings, s.tx.atCommit = s.startup, nil; s.tx.open {
				s.takeModes(modes, "")
			}
			return &Result{Tag: "RESET"}, nil
		}, nil
	case ts.Match(0, "RESET", "ROLE"):
		return useRole("", "RESET"), nil
	case ts[0].Is("RESET"):
		if name, rest := settingName(ts[1:]); len(rest) == 0 && s.isSetting(name, true) {
			return assign("RESET", false, map[string]*string{name: nil}), nil
		}
	}
	return nil, nil
}

// isSetting tells our names from Snowflake's variables and DuckDB's settings. onlyPostgres says that the syntax is not Snowflake's.
func (s *Session) isSetting(name string, onlyPostgres bool) bool {
	if _, known := settings[name]; known || s.database == LocalDatabase {
		return known || strings.HasPrefix(name, "snowducks.")
	}
	return name != "" && onlyPostgres || strings.Contains(name, ".")
}

func settingName(ts sqltext.Tokens) (name string, rest sqltext.Tokens) {
	switch {
	case ts.Match(0, "TIME", "ZONE"):
		return "timezone", ts[2:]
	case ts.Match(0, "TRANSACTION", "ISOLATION", "LEVEL"):
		return "transaction_isolation", ts[3:]
	case ts.Match(0, "SESSION", "AUTHORIZATION"):
		return "session_authorization", ts[2:]
	}
	parts, next := ts.Name(0)
	names := make([]string, len(parts))
	for i, part := range parts {
		names[i] = strings.ToLower(part.Value())
	}
	return strings.Join(names, "."), ts[next:]
}

func (s *Session) readSet(ts sqltext.Tokens) (action, error) {
	local := ts.At(0).Is("LOCAL")
	if ts.At(0).Is("LOCAL", "SESSION") && !ts.At(1).Is("=", "AUTHORIZATION") {
		ts = ts[1:]
	}
	switch {
	case ts.Match(0, "CHARACTERISTICS", "AS", "TRANSACTION"):
		return assign("SET", false, transactionModes(ts, "default_")), nil
	case ts.At(0).Is("TRANSACTION") && !ts.At(1).Is("="):
		return assign("SET", true, transactionModes(ts, "")), nil
	case ts.At(0).Is("CONSTRAINTS") && !ts.At(1).Is("="):
		return answer("SET CONSTRAINTS"), nil
	case ts.At(0).Is("ROLE") && (len(ts) == 2 || len(ts) == 3 && ts[1].Is("TO", "=")):
		if role := ts[len(ts)-1]; local {
			return nil, sqlerr.New(sqlerr.NotSupported, "SET LOCAL ROLE is not supported").WithHint("Write USE ROLE.")
		} else if !role.Is("NONE", "DEFAULT") {
			return useRole(warehouseName(role.PostgresName()), "SET"), nil
		}
		return useRole("", "SET"), nil
	}
	name, rest := settingName(ts)
	onlyPostgres := !rest.At(0).Is("=")
	if alias := map[string]string{"schema": "search_path", "names": "client_encoding"}[name]; alias != "" && onlyPostgres {
		name = alias
	}
	if !s.isSetting(name, onlyPostgres) {
		return nil, nil
	}
	if rest.At(0).Is("=", "TO") {
		rest = rest[1:]
	}
	switch {
	case len(rest) == 0:
		return nil, sqlerr.New(sqlerr.Syntax, "SET %s needs a value", name)
	case len(rest) == 1 && (rest[0].Is("DEFAULT") || name == "timezone" && rest[0].Is("LOCAL")):
		return assign("SET", local, map[string]*string{name: nil}), nil
	}
	var value strings.Builder
	for _, token := range rest {
		if value.WriteString(token.PostgresName()); token.Is(",") {
			value.WriteByte(' ')
		}
	}
	return assign("SET", local, map[string]*string{name: new(value.String())}), nil
}

// transactionModes reads ISOLATION LEVEL and READ ONLY as the settings that show them.
func transactionModes(ts sqltext.Tokens, prefix string) map[string]*string {
	modes := map[string]*string{}
	for i := range ts {
		switch {
		case ts.Match(i, "LEVEL", "SERIALIZABLE"):
			modes[prefix+"transaction_isolation"] = new("serializable")
		case ts[i].Is("LEVEL"):
			modes[prefix+"transaction_isolation"] = new(ts.At(i+1).PostgresName() + " " + ts.At(i+2).PostgresName())
		case ts.Match(i, "READ", "ONLY"):
			modes[prefix+"transaction_read_only"] = new("on")
		case ts.Match(i, "READ", "WRITE"):
			modes[prefix+"transaction_read_only"] = new("off")
		}
	}
	return modes
}

// assign sets each name to its value, or for nil to what it was at startup. A local one lasts until the transaction ends.
func assign(tag string, local bool, values map[string]*string) action {
	return func(s *Session, _ context.Context, _ []param.Value) (_ *Result, err error) {
		if local && !s.tx.open && !s.tx.several {
			return &Result{Tag: tag, Notices: []*sqlerr.Error{sqlerr.New(sqlerr.NoTransaction, "this SET has no effect outside a transaction block")}}, nil
		}
		for name, given := range values {
			value := s.startup.values[name]
			if given != nil {
				value = *given
			} else if name == "session_authorization" {
				continue
			}
			if err := s.assign(name, value, local); err != nil {
				return nil, err
			}
		}
		return &Result{Tag: tag}, nil
	}
}

func (s *Session) assign(name, value string, local bool) error {
	before := s.settings
	if err := s.set(name, value); err != nil {
		return err
	}
	if local {
		s.tx.atCommit = cmp.Or(s.tx.atCommit, before)
	} else if s.tx.atCommit != nil {
		s.tx.atCommit, _ = s.with(s.tx.atCommit, name, value)
	}
	return nil
}

// readSetConfig reads SELECT set_config('name', 'value', is_local), which is SET by another name.
func readSetConfig(statement *Statement) action {
	ts := statement.Tokens[1:]
	if ts.Match(0, "pg_catalog", ".") {
		ts = ts[2:]
	}
	if len(ts) != 8 || !ts.Match(0, "set_config", "(") || ts[2].Kind != sqltext.String || ts[4].Kind != sqltext.String {
		return nil
	}
	name := strings.ToLower(ts[2].Value())
	if name == "role" { // the catalog refuses it, and points to SET
		return nil
	}
	set := assign("", ts[6].Is("TRUE"), map[string]*string{name: new(ts[4].Value())})
	statement.schema = textSchema("set_config")
	return func(s *Session, ctx context.Context, _ []param.Value) (*Result, error) {
		if _, err := set(s, ctx, nil); err != nil {
			return nil, err
		}
		return rowsResult(statement.schema, "", []any{s.settings.values[name]}), nil
	}
}

var showAllSchema = schemaOf("name text, setting text, description text")

func (s *Session) readShow(statement *Statement) (action, error) {
	name, rest := settingName(statement.Tokens[1:])
	switch {
	case len(rest) > 0:
		return nil, nil
	case name == "snowducks.last":
		statement.schema = lastSchema
		return (*Session).showLast, nil
	case name == "all":
		statement.schema = showAllSchema
		return func(s *Session, _ context.Context, _ []param.Value) (*Result, error) {
			var rows [][]any
			for _, name := range slices.Sorted(maps.Keys(s.settings.values)) {
				rows = append(rows, []any{name, s.settings.values[name], ""})
			}
			return rowsResult(showAllSchema, "SHOW", rows...), nil
		}, nil
	case !s.isSetting(name, strings.Contains(name, "_")): // what Snowflake shows has no underscore in its name
		return nil, nil
	}
	statement.schema = textSchema(name)
	if i := slices.IndexFunc(Reported, func(spelt string) bool { return strings.EqualFold(spelt, name) }); i >= 0 {
		statement.schema = textSchema(Reported[i])
	}
	return func(s *Session, _ context.Context, _ []param.Value) (*Result, error) {
		value, known := s.settings.values[name]
		if !known {
			return nil, unknownSetting(name)
		}
		if !s.tx.open && slices.Contains(transactionSettings, name) {
			value = s.settings.values["default_"+name]
		}
		return rowsResult(statement.schema, "SHOW", []any{value}), nil
	}, nil
}

func textSchema(name string) *arrow.Schema {
	return arrow.NewSchema([]arrow.Field{{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}}, nil)
}
