package session

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that a zone's name means the same on every machine

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/internal/units"
	"github.com/snowducks/snowducks/limits"
)

// Settings are a client's Postgres and snowducks settings. SET makes a new one, so keeping
// the old pointer is all that a rollback needs.
type Settings struct {
	Zone             *time.Location
	StatementTimeout time.Duration // zero for none

	values          map[string]string // by lower-case name, as SHOW gives them
	standardStrings bool
	rowLimit        int64 // zero for the user's own
	onLimit         limits.OnLimit
	ttl             time.Duration
	mode            cache.Mode
	tag             string
	pathSchema      string // the warehouse schema that search_path chose
	pathChosenAt    int    // see clientContext.clock
}

// setting declares one name. parse checks a value, stores what it means, and returns how it is shown.
type setting struct {
	initial string
	parse   func(s *Session, into *Settings, value string) (string, error) // nil takes any value, to no effect
}

// Reported are the settings that Postgres announces to a client whenever they change.
var Reported = []string{
	"application_name", "client_encoding", "DateStyle", "default_transaction_read_only", "in_hot_standby", "integer_datetimes", "IntervalStyle",
	"is_superuser", "server_encoding", "server_version", "session_authorization", "standard_conforming_strings", "TimeZone",
}

var settings = map[string]setting{
	"snowducks.row_limit": {parse: func(s *Session, into *Settings, value string) (string, error) {
		rows, err := strconv.ParseInt(value, 10, 64)
		if err != nil {
			return "", invalid("snowducks.row_limit", value, "a number of rows")
		}
		_, err = s.user.Rows.WithCap(rows)
		into.rowLimit = rows
		return value, err
	}},
	"snowducks.on_limit": {"auto", choice("snowducks.on_limit", func(into *Settings, value string) { into.onLimit = limits.OnLimit(value) }, "auto", "preview", "error")},
	"snowducks.cache":    {"use", choice("snowducks.cache", func(into *Settings, value string) { into.mode = cache.Mode(value) }, "use", "refresh", "bypass", "only")},
	"snowducks.ttl": {parse: func(_ *Session, into *Settings, value string) (_ string, err error) {
		if into.ttl, err = units.ParseDuration(value); err != nil {
			return "", invalid("snowducks.ttl", value, "a length of time, such as '90s', '15m', '24h' or '7d'")
		}
		return value, nil
	}},
	"snowducks.tag": {parse: func(_ *Session, into *Settings, value string) (string, error) {
		into.tag = value
		return value, nil
	}},

	"timezone":          {"UTC", parseZone},
	"search_path":       {`"$user", public`, parseSearchPath},
	"statement_timeout": {"0", parseTimeout},
	"client_encoding": {"UTF8", func(_ *Session, _ *Settings, value string) (string, error) {
		switch strings.ToUpper(strings.NewReplacer("-", "", "'", "", "_", "").Replace(value)) {
		case "UTF8", "UNICODE":
			return "UTF8", nil
		case "SQLASCII": // which means no conversion
			return "SQL_ASCII", nil
		}
		return "", invalid("client_encoding", value, "UTF8")
	}},
	"datestyle": {"ISO, MDY", func(_ *Session, _ *Settings, value string) (string, error) {
		if !strings.Contains(strings.ToUpper(value), "ISO") {
			return "", invalid("DateStyle", value, "ISO")
		}
		return "ISO, MDY", nil
	}},
	"intervalstyle":                 {"postgres", func(*Session, *Settings, string) (string, error) { return "postgres", nil }},
	"bytea_output":                  {"hex", func(*Session, *Settings, string) (string, error) { return "hex", nil }},
	"standard_conforming_strings":   {"off", toggle(func(into *Settings, on bool) { into.standardStrings = on })},
	"default_transaction_read_only": {"off", toggle(func(*Settings, bool) {})},
	"transaction_read_only":         {"off", toggle(func(*Settings, bool) {})},

	"application_name": {}, "extra_float_digits": {initial: "1"}, "client_min_messages": {initial: "notice"},
	"transaction_isolation": {initial: "read committed"}, "default_transaction_isolation": {initial: "read committed"},
	"transaction_deferrable": {initial: "off"}, "default_transaction_deferrable": {initial: "off"},
	"lock_timeout": {initial: "0"}, "idle_in_transaction_session_timeout": {initial: "0"}, "idle_session_timeout": {initial: "0"},
	"transaction_timeout": {initial: "0"}, "work_mem": {initial: "4MB"}, "jit": {initial: "off"}, "row_security": {initial: "on"},
	"synchronous_commit": {initial: "on"}, "escape_string_warning": {initial: "off"}, "check_function_bodies": {initial: "on"},
	"enable_seqscan": {initial: "on"}, "xmloption": {initial: "content"}, "default_tablespace": {},
	"lc_monetary": {initial: "C"}, "lc_numeric": {initial: "C"}, "lc_time": {initial: "C"}, "lc_messages": {initial: "C"},

	"server_version": {"15.0", fixed}, "server_version_num": {"150000", fixed}, "server_encoding": {"UTF8", fixed},
	"integer_datetimes": {"on", fixed}, "is_superuser": {"off", fixed}, "in_hot_standby": {"off", fixed}, "session_authorization": {"", fixed},
	"max_identifier_length": {"255", fixed}, "max_index_keys": {"32", fixed}, "block_size": {"8192", fixed},
	"lc_collate": {"C", fixed}, "lc_ctype": {"C", fixed},
}

var initialValues = func() map[string]string {
	values := map[string]string{}
	for name, declared := range settings {
		values[name] = declared.initial
	}
	return values
}()

func (s *Session) defaultSettings() *Settings {
	defaults := &Settings{Zone: time.UTC, values: maps.Clone(initialValues), onLimit: limits.Auto, ttl: s.server.TTL, mode: cache.Use}
	defaults.values["snowducks.row_limit"] = strconv.FormatInt(s.user.Rows.Cap, 10)
	defaults.values["snowducks.ttl"] = units.Duration(s.server.TTL)
	defaults.values["session_authorization"] = s.name
	if s.database == LocalDatabase || !s.server.Cache.Warehouse.IsSnowflake() {
		defaults.standardStrings, defaults.values["standard_conforming_strings"] = true, "on"
	}
	return defaults
}

// Settings returns the client's settings. The pointer changes when any of them does.
func (s *Session) Settings() *Settings { return s.settings }

// Get returns a setting as SHOW gives it.
func (s *Settings) Get(name string) string { return s.values[strings.ToLower(name)] }

// maxSettingBytes bounds the names and values that a client makes up.
const maxSettingBytes = 64 << 10

func (s *Session) set(name, value string) (err error) {
	s.settings, err = s.with(s.settings, name, value)
	return err
}

// with returns from with one setting changed; with an error, it returns from itself.
func (s *Session) with(from *Settings, name, value string) (_ *Settings, err error) {
	name = strings.ToLower(name)
	declared, known := settings[name]
	if !known && strings.HasPrefix(name, "snowducks.") {
		return from, unknownSetting(name)
	}
	changed := *from
	if changed.values = maps.Clone(from.values); declared.parse != nil {
		if value, err = declared.parse(s, &changed, value); err != nil {
			return from, err
		}
	}
	changed.values[name] = value
	size := 0
	for name, value := range changed.values {
		size += len(name) + len(value)
	}
	if size > maxSettingBytes {
		return from, sqlerr.New(sqlerr.LimitExceeded, "a connection's settings are limited to 64 KiB").WithHint("RESET those that are not needed.")
	}
	return &changed, nil
}

func unknownSetting(name string) error {
	return sqlerr.New(sqlerr.UnknownObject, "unrecognized configuration parameter %q", name).
		WithHint("snowducks has snowducks.row_limit, snowducks.on_limit, snowducks.ttl, snowducks.tag and snowducks.cache; SHOW ALL lists the rest.")
}

func invalid(name, value, want string) error {
	return sqlerr.New(sqlerr.InvalidValue, "invalid value for parameter %q: %q", name, value).WithHint("Use %s.", want)
}

func fixed(*Session, *Settings, string) (string, error) {
	return "", sqlerr.New("55P02", "this parameter cannot be changed")
}

func choice(name string, store func(*Settings, string), choices ...string) func(*Session, *Settings, string) (string, error) {
	return func(_ *Session, into *Settings, value string) (string, error) {
		if value = strings.ToLower(value); !slices.Contains(choices, value) {
			return "", invalid(name, value, "one of "+strings.Join(choices, ", "))
		}
		store(into, value)
		return value, nil
	}
}

func toggle(store func(*Settings, bool)) func(*Session, *Settings, string) (string, error) {
	return func(_ *Session, into *Settings, value string) (string, error) {
		switch strings.ToLower(value) {
		case "on", "true", "yes", "1":
			store(into, true)
			return "on", nil
		case "off", "false", "no", "0":
			store(into, false)
			return "off", nil
		}
		return "", sqlerr.New(sqlerr.InvalidValue, "%q is neither on nor off", value)
	}
}

func parseTimeout(_ *Session, into *Settings, value string) (_ string, err error) {
	text := strings.Replace(value, "min", "m", 1)
	if _, notNumber := strconv.Atoi(text); notNumber == nil {
		text += "ms"
	}
	if into.StatementTimeout, err = units.ParseDuration(text); err != nil {
		return "", invalid("statement_timeout", value, "milliseconds, or a length of time such as '30s'")
	}
	return value, nil
}

var zoneOffset = regexp.MustCompile(`^(?i:(GMT|UTC)?)([+-]?)(\d{1,2})(?::(\d\d))?$`)

func parseZone(_ *Session, into *Settings, value string) (string, error) {
	if match := zoneOffset.FindStringSubmatch(value); match != nil {
		hours, _ := strconv.Atoi(match[3])
		minutes, _ := strconv.Atoi(match[4])
		// Bare hours count east of Greenwich. Every other form is POSIX's, which counts west.
		seconds, posix := hours*3600+minutes*60, match[1] != "" || match[4] != ""
		if posix != (match[2] == "-") {
			seconds = -seconds
		}
		if hours <= 15 && minutes < 60 {
			into.Zone = time.FixedZone(value, seconds)
			return value, nil
		}
	}
	for _, name := range []string{value, strings.ToUpper(value), zoneWord.ReplaceAllStringFunc(value, capitalize)} {
		if zone, err := time.LoadLocation(name); err == nil && name != "" && name != "Local" {
			into.Zone = zone
			return name, nil
		}
	}
	return "", invalid("TimeZone", value, "a name such as 'Europe/Paris' or 'UTC'")
}

var zoneWord = regexp.MustCompile(`[A-Za-z]+`)

func capitalize(word string) string { return strings.ToUpper(word[:1]) + strings.ToLower(word[1:]) }

// parseSearchPath takes the first schema as the warehouse's current one, which is how clients choose a schema.
func parseSearchPath(s *Session, into *Settings, value string) (string, error) {
	into.pathSchema, into.pathChosenAt = "", s.context.tick()
	for name := range strings.SplitSeq(value, ",") {
		name = strings.Trim(name, `" `)
		if name == "$user" { // Postgres's default, which means ours
			break
		}
		if name != "" && !strings.HasPrefix(name, "pg_") {
			into.pathSchema = warehouseName(name)
			break
		}
	}
	return value, nil
}

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_$]*$`)

// warehouseName turns a name as a Postgres client writes it into Snowflake's: what needs no quotes in one needs none in the other.
func warehouseName(name string) string {
	if plainName.MatchString(name) {
		return strings.ToUpper(name)
	}
	return name
}
