// Package snowflake is a thin ADBC driver over gosnowflake, and reads Snowflake's connection files and variables.
//
// A connection is one login, on which any number of statements may run at once. Results come in the types of
// package column, in order and counted: a short result is an error. Errors are *sqlerr.Error, or the context's
// cause, and hold no credential or presigned URL. The driver never touches local files on a statement's behalf.
package snowflake

import (
	"context"
	"database/sql/driver"
	"maps"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-adbc/go/adbc"
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/snowflakedb/gosnowflake/v2"

	"github.com/snowducks/snowducks/internal/textfile"
)

var errNotImplemented = adbc.Error{Code: adbc.StatusNotImplemented, Msg: "the built-in Snowflake driver only runs SQL"}

// silenceLog stops gosnowflake's log, which quotes URLs and replies.
var silenceLog = sync.OnceFunc(func() { _ = gosnowflake.GetLogger().SetLogLevel("OFF") })

type database struct {
	config    Config
	login     gosnowflake.Config
	transport *transport
}

// NewDatabase contacts nothing. Each of its logins has the given statement timeout, if positive.
func NewDatabase(config Config, timeout time.Duration) (adbc.Database, error) {
	if config.driver == nil {
		return nil, ErrNotConfigured
	}
	silenceLog()
	switchOff("SF_DISABLE_MINICORE")
	if config.driver.Authenticator != gosnowflake.AuthTypeWorkloadIdentityFederation {
		switchOff("SNOWFLAKE_DISABLE_PLATFORM_DETECTION")
	}
	db := &database{config: config, login: *config.driver, transport: newTransport(config)}
	db.login.Transporter = db.transport
	db.login.MaxRetryCount = -1 // the transport retries, because it knows what is safe to send twice
	db.login.Params = maps.Clone(db.login.Params)
	db.login.Params["rows_per_resultset"] = new("0")
	db.login.Params["autocommit"] = new("true")
	if timeout > 0 {
		db.login.Params["statement_timeout_in_seconds"] = new(strconv.Itoa(int(math.Ceil(timeout.Seconds()))))
	}
	return db, nil
}

// switchOff sets one of the variables that are gosnowflake's only switches for its side effects.
func switchOff(variable string) {
	if os.Getenv(variable) == "" {
		_ = os.Setenv(variable, "true")
	}
}

func (db *database) SetOptions(map[string]string) error { return errNotImplemented }

func (db *database) Close() error {
	db.transport.base.CloseIdleConnections()
	return nil
}

// Open logs in.
func (db *database) Open(ctx context.Context) (adbc.Connection, error) {
	login := db.login
	login.TokenAccessor = &tokens{}
	if login.TokenFilePath != "" { // gosnowflake would send the file's last newline too
		token, err := textfile.Read(login.TokenFilePath)
		if err != nil {
			return nil, db.config.loginError(ctx, err)
		}
		login.Token, login.TokenFilePath = strings.TrimSpace(token), ""
	}
	owner, err := connect(ctx, login)
	if err != nil {
		return nil, db.config.loginError(ctx, err)
	}
	joining := gosnowflake.Config{
		Account: login.Account, Protocol: login.Protocol, Host: login.Host, Port: login.Port,
		Transporter: login.Transporter, MaxRetryCount: login.MaxRetryCount,
		Authenticator: gosnowflake.AuthTypeTokenAccessor, TokenAccessor: login.TokenAccessor,
	}
	return &connection{owner: owner, joining: joining, idle: []lane{owner}}, nil
}

// lane is a gosnowflake connection. It writes its own fields with no lock, so it carries one statement at a time.
type lane interface {
	driver.Conn
	QueryArrowStream(context.Context, string, ...driver.NamedValue) (gosnowflake.ArrowStreamLoader, error)
}

func connect(ctx context.Context, config gosnowflake.Config) (lane, error) {
	config.ClientTimeout = -1 //nolint:staticcheck // none: the transport bounds each wait, and this would keep a goroutine for 15 minutes after a cancel
	conn, err := gosnowflake.NewConnector(gosnowflake.SnowflakeDriver{}, config).Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn.(lane), nil
}

type connection struct {
	owner   lane               // the lane that logged in; the others hold nothing that needs closing
	joining gosnowflake.Config // makes another lane on the same login, with no request

	mu   sync.Mutex
	idle []lane
}

func (c *connection) query(ctx context.Context, sql string, binds []driver.NamedValue) (gosnowflake.ArrowStreamLoader, error) {
	free, err := c.takeLane(ctx)
	if err != nil {
		return nil, err
	}
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.idle = append(c.idle, free)
	}()
	return free.QueryArrowStream(ctx, sql, binds...)
}

func (c *connection) takeLane(ctx context.Context) (lane, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.idle) == 0 {
		return connect(context.WithoutCancel(ctx), c.joining)
	}
	free := c.idle[len(c.idle)-1]
	c.idle = c.idle[:len(c.idle)-1]
	return free, nil
}

func (c *connection) NewStatement() (adbc.Statement, error) { return &statement{connection: c}, nil }

// Close logs out.
func (c *connection) Close() error { return c.owner.Close() }

func (c *connection) Commit(context.Context) error   { return errNotImplemented }
func (c *connection) Rollback(context.Context) error { return errNotImplemented }

func (c *connection) GetInfo(context.Context, []adbc.InfoCode) (array.RecordReader, error) {
	return nil, errNotImplemented
}

func (c *connection) GetObjects(context.Context, adbc.ObjectDepth, *string, *string, *string, *string, []string) (array.RecordReader, error) {
	return nil, errNotImplemented
}

func (c *connection) GetTableSchema(context.Context, *string, *string, string) (*arrow.Schema, error) {
	return nil, errNotImplemented
}

func (c *connection) GetTableTypes(context.Context) (array.RecordReader, error) {
	return nil, errNotImplemented
}

func (c *connection) ReadPartition(context.Context, []byte) (array.RecordReader, error) {
	return nil, errNotImplemented
}

// tokens is the login that a connection's lanes share. gosnowflake holds the outer lock while it renews them.
type tokens struct {
	renewal sync.Mutex

	mu              sync.Mutex
	session, master string
	id              int64
}

func (t *tokens) GetTokens() (session, master string, id int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.session, t.master, t.id
}

func (t *tokens) SetTokens(session, master string, id int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.session, t.master, t.id = session, master, id
}

func (t *tokens) Lock() error {
	t.renewal.Lock()
	return nil
}

func (t *tokens) Unlock() { t.renewal.Unlock() }
