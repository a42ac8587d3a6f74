package snowflake

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/snowflakedb/gosnowflake/v2"
	"golang.org/x/net/http/httpproxy"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// ErrNotConfigured means that neither a connection file nor the environment names an account.
var ErrNotConfigured error = sqlerr.New(sqlerr.InvalidValue, "no Snowflake connection is configured").
	WithHint("Set SNOWFLAKE_ACCOUNT, SNOWFLAKE_USER and a credential, or name a connection of connections.toml with --connection. " +
		"To try snowducks without an account, run `snowducks demo`.")

const (
	defaultStallTimeout = 5 * time.Second
	defaultLoginTimeout = 15 * time.Second
	approvalTimeout     = 2 * time.Minute // a login that waits for a person's second factor
)

// Config is one connection's checked settings. However it is printed, it shows no secret.
type Config struct {
	driver                     *gosnowflake.Config
	source                     string
	proxy                      func(*url.URL) (*url.URL, error) // nil: as the environment says
	loginTimeout, stallTimeout time.Duration
}

// LoadConfig reads the named connection from Snowflake's own files. With no name, it reads the SNOWFLAKE_*
// variables if they name an account, and else the default connection. It sees the environment only through getenv.
func LoadConfig(connection string, getenv func(string) string) (Config, error) {
	found, source, err := findSettings(connection, getenv)
	if err != nil {
		return Config{}, err
	}
	r := &reader{settings: found, source: source, getenv: getenv}
	driver := &gosnowflake.Config{
		User: r.text("user"), Role: r.text("role"), Warehouse: r.text("warehouse"),
		Database: r.text("database"), Schema: r.text("schema"), Params: r.parameters(),
	}
	r.address(driver)
	r.credentials(driver)
	loginTimeout := defaultLoginTimeout
	if driver.Authenticator == gosnowflake.AuthTypeUsernamePasswordMFA {
		loginTimeout = approvalTimeout
	}
	config := Config{
		driver: driver, source: source, proxy: r.proxy(),
		loginTimeout: r.seconds("login_timeout", loginTimeout), stallTimeout: r.seconds("socket_timeout", defaultStallTimeout),
	}
	driver.JWTClientTimeout = config.loginTimeout //nolint:staticcheck // deprecated, but nothing else lifts its 10 s
	if r.err != nil {
		return Config{}, r.err
	}
	return config, nil
}

// Host returns the account's host, with its port if that is not 443.
func (c Config) Host() string {
	return strings.TrimSuffix(net.JoinHostPort(c.driver.Host, strconv.Itoa(c.driver.Port)), ":443")
}

// String gives the settings that decide who logs in, and to what.
func (c Config) String() string {
	d := c.driver
	if d == nil {
		return "no Snowflake connection"
	}
	text := fmt.Sprintf("host=%s account=%q user=%q authenticator=%s role=%q warehouse=%q database=%q schema=%q",
		c.Host(), d.Account, d.User, strings.ToLower(d.Authenticator.String()), d.Role, d.Warehouse, d.Database, d.Schema)
	for _, name := range slices.Sorted(maps.Keys(d.Params)) {
		text += fmt.Sprintf(" %s=%q", name, *d.Params[name])
	}
	if d.User == "" { // only the credential tells one user from another
		text += fmt.Sprintf(" credential=%.8x", sha256.Sum256([]byte(d.Token+d.TokenFilePath+d.OauthClientID)))
	}
	return text
}

func (c Config) proxyFor(request *http.Request) (*url.URL, error) {
	if c.proxy == nil {
		return http.ProxyFromEnvironment(request)
	}
	return c.proxy(request.URL)
}

// reader interprets settings, and keeps the first mistake.
type reader struct {
	settings settings
	source   string
	getenv   func(string) string
	err      *sqlerr.Error
}

// fail blames the place of the given key, or the whole connection if it is not set.
func (r *reader) fail(key, format string, args ...any) *sqlerr.Error {
	err := invalid(cmp.Or(r.settings[key].origin, r.source), format, args...)
	r.err = cmp.Or(r.err, err)
	return err
}

func (r *reader) text(key string) string { return strings.TrimSpace(r.settings[key].value) }

func (r *reader) require(key, value string) {
	if strings.TrimSpace(value) == "" {
		r.fail(key, "%s is not set", key).Hint = fmt.Sprintf("Add %s to the connection, or set SNOWFLAKE_%s.", key, strings.ToUpper(key))
	}
}

func (r *reader) flag(key string, fallback bool) bool {
	switch strings.ToLower(r.text(key)) {
	case "":
	case "true", "yes", "on", "1":
		return true
	case "false", "no", "off", "0":
		return false
	default:
		_ = r.fail(key, "%s must be true or false", key)
	}
	return fallback
}

func (r *reader) port(key, fallback string) int {
	port, err := strconv.ParseUint(cmp.Or(r.text(key), fallback), 10, 16)
	if err != nil || port == 0 {
		_ = r.fail(key, "%s must be a number from 1 to 65535", key)
	}
	return int(port)
}

func (r *reader) seconds(key string, fallback time.Duration) time.Duration {
	duration, err := time.ParseDuration(cmp.Or(r.text(key), "0") + "s")
	if err != nil || duration < 0 {
		_ = r.fail(key, "%s must be a number of seconds", key)
	}
	return cmp.Or(duration, fallback)
}

func (r *reader) parameters() map[string]*string {
	parameters := map[string]*string{}
	for key, given := range r.settings {
		if name, ok := strings.CutPrefix(key, parameterPrefix); ok {
			parameters[name] = &given.value
		}
	}
	if zone := r.text("timezone"); zone != "" {
		parameters["timezone"] = &zone
	}
	if r.flag("client_session_keep_alive", false) {
		parameters["client_session_keep_alive"] = new("true")
	}
	return parameters
}

// place reads a host name that may have been pasted as a URL.
func (r *reader) place(key string) *url.URL {
	text := r.text(key)
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	place, err := url.Parse(text)
	if err != nil || place.User != nil || strings.Trim(place.Path, "/") != "" {
		_ = r.fail(key, "%s must be a plain name, with no space or path", key)
		return &url.URL{}
	}
	return place
}

func (r *reader) address(driver *gosnowflake.Config) {
	account, host := strings.ToLower(r.place("account").Hostname()), r.place("host")
	r.require("account", account)
	driver.Account, _, _ = strings.Cut(account, ".")
	if region := r.text("region"); region != "" && region != "us-west-2" && account == driver.Account {
		account += "." + region
	}
	switch account = strings.TrimSuffix(account, ".us-west-2"); { // the first region has no name in a host
	case strings.Contains(account, ".snowflakecomputing."):
	case strings.Contains(account, ".cn-"):
		account += ".snowflakecomputing.cn"
	default:
		account += ".snowflakecomputing.com"
	}
	driver.Host = cmp.Or(host.Hostname(), account)
	driver.Port = r.port("port", cmp.Or(host.Port(), "443"))
	driver.Protocol = strings.ToLower(cmp.Or(r.text("protocol"), host.Scheme, "https"))
	if driver.Protocol != "https" && driver.Protocol != "http" {
		_ = r.fail("protocol", "protocol must be https or http")
	}
}

func (r *reader) proxy() func(*url.URL) (*url.URL, error) {
	if r.text("proxy_host") == "" {
		return nil
	}
	proxy := r.place("proxy_host")
	proxy.Scheme = cmp.Or(r.text("proxy_protocol"), proxy.Scheme, "http")
	proxy.Host = net.JoinHostPort(proxy.Hostname(), strconv.Itoa(r.port("proxy_port", proxy.Port())))
	if user := r.text("proxy_user"); user != "" {
		proxy.User = url.UserPassword(user, r.settings["proxy_password"].value)
	}
	return (&httpproxy.Config{HTTPProxy: proxy.String(), HTTPSProxy: proxy.String(), NoProxy: r.text("no_proxy")}).ProxyFunc()
}
