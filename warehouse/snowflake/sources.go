package snowflake

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/internal/textfile"
)

// setting is a value and the place to name when it is wrong.
type setting struct{ value, origin string }

// settings are one connection's values, by the first spelling in keys.
type settings map[string]setting

// parameterPrefix starts the key of an entry of the session_parameters table.
const parameterPrefix = "session_parameters."

// keys lists the spellings that Snowflake's CLI, SnowSQL and connectors accept for each setting.
// Files may also vary case, dashes and underscores. Any other key is some other tool's.
var keys = [][]string{
	{"account", "accountname"}, {"user", "username"}, {"password"},
	{"role", "rolename"}, {"warehouse", "warehousename"}, {"database", "dbname"}, {"schema", "schemaname"},
	{"host"}, {"port"}, {"protocol"}, {"region"}, {"timezone"},
	{"authenticator"}, {"token"}, {"token_file_path"}, {"passcode", "mfa_passcode"}, {"passcode_in_password"},
	{"private_key_path", "private_key_file"}, {"private_key", "private_key_raw"},
	{"private_key_passphrase", "private_key_file_pwd", "private_key_pwd"},
	{"oauth_client_id"}, {"oauth_client_secret"}, {"oauth_authorization_url"}, {"oauth_token_request_url"},
	{"oauth_redirect_uri"}, {"oauth_scope"}, {"workload_identity_provider"}, {"workload_identity_entra_resource"},
	{"client_store_temporary_credential"}, {"client_request_mfa_token"}, {"client_session_keep_alive"},
	{"login_timeout"}, {"socket_timeout"},
	{"proxy_host"}, {"proxy_port"}, {"proxy_user"}, {"proxy_password"}, {"proxy_protocol"}, {"no_proxy"},
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func fold(key string) string { return separators.Replace(strings.ToLower(key)) }

func invalid(origin, format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidValue, "%s: %s", origin, fmt.Sprintf(format, args...))
}

// variables reads the environment variables that have the given prefix before a key.
func variables(prefix string, getenv func(string) string) settings {
	found := settings{}
	for _, spellings := range keys {
		for _, spelling := range slices.Backward(spellings) {
			if name := strings.ToUpper(prefix + spelling); getenv(name) != "" {
				found[spellings[0]] = setting{getenv(name), name}
			}
		}
	}
	return found
}

func homeFolder(getenv func(string) string) string {
	return cmp.Or(getenv("HOME"), getenv("USERPROFILE"))
}

func expandHome(path string, getenv func(string) string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		return filepath.Join(homeFolder(getenv), rest)
	}
	return path
}

// configFolder returns where Snowflake's own tools keep their files, or "" if there is no home.
func configFolder(getenv func(string) string) string {
	home := homeFolder(getenv)
	if folder := getenv("SNOWFLAKE_HOME"); folder != "" || home == "" {
		return expandHome(folder, getenv)
	}
	if _, err := os.Stat(filepath.Join(home, ".snowflake")); err == nil {
		return filepath.Join(home, ".snowflake")
	}
	switch runtime.GOOS {
	case "darwin":
		return filepath.Join(home, "Library", "Application Support", "snowflake")
	case "windows":
		return filepath.Join(home, "AppData", "Local", "snowflake")
	}
	return filepath.Join(cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "snowflake")
}

// table is a table of a TOML file. That of a missing file is empty.
type table struct {
	path    string
	meta    *toml.MetaData
	entries map[string]toml.Primitive
}

func readTable(folder, name string) (table, error) {
	file := table{path: filepath.Join(folder, name)}
	if folder == "" {
		return file, nil
	}
	text, err := textfile.Read(file.path)
	if errors.Is(err, fs.ErrNotExist) {
		return file, nil
	} else if err != nil {
		return file, sqlerr.New(sqlerr.IO, "cannot read Snowflake's connection file: %v", err)
	}
	meta, err := toml.Decode(text, &file.entries)
	if err != nil { // the parser's own words would quote the line, which may hold a password
		return file, invalid(file.lineOf(err), "this is not valid TOML").
			WithHint(`Write each setting once, as key = "value", in UTF-8. Put text with a backslash in 'single quotes'.`)
	}
	file.meta = &meta
	return file, nil
}

func (t table) lineOf(err error) string {
	parse, _ := errors.AsType[toml.ParseError](err)
	return fmt.Sprintf("%s line %d", t.path, parse.Position.Line)
}

// refuser makes the decoder report an entry's line, which it does only in an error.
type refuser struct{}

func (refuser) UnmarshalTOML(any) error { return errors.ErrUnsupported }

// child returns the table under key, and whether there is one.
func (t table) child(key string) (table, bool) {
	entry, ok := t.entries[key]
	child := table{path: t.path, meta: t.meta}
	return child, ok && t.meta.PrimitiveDecode(entry, &child.entries) == nil && child.entries != nil
}

// setting returns the value under key as text, whether or not it was quoted.
func (t table) setting(key string) (setting, error) {
	entry, ok := t.entries[key]
	if !ok {
		return setting{}, nil
	}
	var value any
	_ = t.meta.PrimitiveDecode(entry, &value) // anything fits
	origin := t.lineOf(t.meta.PrimitiveDecode(entry, &refuser{}))
	switch value.(type) {
	case string, int64, bool:
		return setting{fmt.Sprint(value), origin}, nil
	case float64:
		if strings.HasSuffix(fold(key), "timeout") { // elsewhere 1.10 would turn into 1.1
			return setting{fmt.Sprint(value), origin}, nil
		}
	}
	return setting{}, invalid(origin, "%s must be text in quotes, a whole number, true or false", key)
}

// connection reads the table as one connection.
func (t table) connection() (settings, error) {
	found := settings{}
	for _, key := range slices.Sorted(maps.Keys(t.entries)) {
		if parameters, ok := t.child(key); ok && slices.Contains([]string{"sessionparameters", "params"}, fold(key)) {
			for name := range parameters.entries {
				if err := found.add(parameterPrefix+strings.ToLower(name), parameters, name); err != nil {
					return nil, err
				}
			}
		}
		for _, spellings := range keys {
			if slices.ContainsFunc(spellings, func(spelling string) bool { return fold(spelling) == fold(key) }) {
				if err := found.add(spellings[0], t, key); err != nil {
					return nil, err
				}
			}
		}
	}
	return found, nil
}

func (s settings) add(name string, from table, key string) error {
	given, err := from.setting(key)
	if earlier, ok := s[name]; ok && err == nil && earlier.value != given.value {
		return invalid(given.origin, "%s has another value at %s", name, earlier.origin)
	}
	if given.value != "" {
		s[name] = given
	}
	return err
}

// findSettings returns a connection's settings and a phrase that says where they are.
func findSettings(name string, getenv func(string) string) (settings, string, error) {
	general := variables("SNOWFLAKE_", getenv)
	if name == "" && general["account"].value != "" {
		return general, "the SNOWFLAKE_* variables", nil
	}
	folder := configFolder(getenv)
	config, err := readTable(folder, "config.toml")
	if err != nil {
		return nil, "", err
	}
	connections, err := readTable(folder, "connections.toml")
	if err != nil {
		return nil, "", err
	}
	if connections.meta == nil {
		connections, _ = config.child("connections")
	} else if nested, ok := connections.child("connections"); ok { // pasted from config.toml
		maps.Copy(connections.entries, nested.entries)
		delete(connections.entries, "connections")
	}
	preferred, err := config.setting("default_connection_name")
	if err != nil {
		return nil, "", err
	}
	chosen := cmp.Or(name, getenv("SNOWFLAKE_DEFAULT_CONNECTION_NAME"), preferred.value)
	name = cmp.Or(chosen, "default")
	section, listed := connections.child(name)
	found, err := section.connection()
	if err != nil {
		return nil, "", err
	}
	maps.Copy(found, variables("SNOWFLAKE_CONNECTIONS_"+name+"_", getenv))
	if !listed && len(found) == 0 {
		return nil, "", missingConnection(chosen, folder, connections)
	}
	// The general variables fill gaps, unless they are some other account's.
	if account := general["account"].value; account == "" || strings.EqualFold(account, cmp.Or(found["account"].value, account)) {
		maps.Copy(general, found)
		found = general
	}
	return found, fmt.Sprintf("connection %q of %s", name, connections.path), nil
}

func missingConnection(chosen, folder string, connections table) error {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(connections.entries)), func(name string) bool {
		_, isTable := connections.child(name)
		return !isTable
	})
	stray, _ := connections.setting("account")
	switch {
	case stray.value != "":
		return invalid(stray.origin, "settings must be under a [name] of their own").WithHint("Put a line with [default] above them.")
	case len(names) > 0:
		return invalid(connections.path, "there is no connection %q", cmp.Or(chosen, "default")).
			WithHint("Choose one with --connection: %s.", strings.Join(names, ", "))
	case chosen != "":
		return sqlerr.New(sqlerr.InvalidValue, "there is no Snowflake connection %q", chosen).
			WithHint("Add a [%s] section to %s.", chosen, filepath.Join(cmp.Or(folder, "~/.snowflake"), "connections.toml"))
	}
	return ErrNotConfigured
}
