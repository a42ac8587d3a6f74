package catalog

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// A cache's tables grow and shrink faster than the planner's statistics follow, and it then reads whole
// tables to find one row. An array, with scans switched off, leaves it no plan but the index.
var postgresDialect = dialect{
	spelling: strings.NewReplacer("IN "+listedIDs, "= ANY(ARRAY"+listedIDs+")", "IN "+listedTexts, "= ANY(ARRAY"+listedTexts+")"),
	hasTable: "SELECT count(*) > 0 FROM pg_tables WHERE schemaname = current_schema() AND tablename = $1",
	// Two-number keys are a space of their own, apart from the one-number keys of fills.
	lock: "SET LOCAL enable_seqscan = off; SELECT pg_advisory_xact_lock(1936617335, 1)",
}

// With these the server frees the locks of a proxy that froze, or whose machine vanished.
const sessionSettings = `SET idle_in_transaction_session_timeout = '30s';
	SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3; SET jit = off`

const connectTimeout = 5 * time.Second

// postgres is what only a shared catalog has.
type postgres struct {
	config *pgx.ConnConfig
	schema string
	origin string // tells this Catalog's notifications from those of others
	locks  locks
}

func (c *Catalog) openPostgres(location string) error {
	// A parser's error may quote the password, and one that is not encoded spills into the URL's later parts.
	address, err := url.Parse(location)
	var config *pgx.ConnConfig
	if err == nil {
		config, err = pgx.ParseConfig(location)
	}
	if err != nil || strings.Contains(config.Host+config.Database+address.Fragment, "@") ||
		address.User == nil && address.Path == "" && strings.Contains(address.RawQuery, "@") {
		return sqlerr.New(sqlerr.InvalidValue, "the catalog's URL cannot be parsed, or names a file that cannot be read").WithHint(urlHint)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "snowducks"
	}
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		return conn.Exec(ctx, sessionSettings).Close()
	}
	c.dialect, c.name = &postgresDialect, "postgres:"+keywords(config, address.Query().Get("sslmode"))
	c.postgres = &postgres{config: config, origin: rand.Text(), locks: locks{config: config, held: map[int64]bool{}}}
	// A ping before each use replaces connections that died, so the first call after a restart works.
	c.db = stdlib.OpenDB(*config, stdlib.OptionShouldPing(func(context.Context, stdlib.ShouldPingParams) bool { return true }))
	c.db.SetMaxOpenConns(poolSize)
	c.db.SetMaxIdleConns(poolSize)
	return nil
}

// keywords returns the server's address in libpq's notation, without the password.
func keywords(config *pgx.ConnConfig, sslmode string) string {
	escaper := strings.NewReplacer(`\`, `\\`, `'`, `\'`, ` `, `\ `)
	var parts []string
	for _, part := range [][2]string{
		{"host", config.Host}, {"port", fmt.Sprint(config.Port)}, {"dbname", config.Database}, {"user", config.User}, {"sslmode", sslmode},
	} {
		if part[1] != "" {
			parts = append(parts, part[0]+"="+escaper.Replace(part[1]))
		}
	}
	return strings.Join(parts, " ")
}

// hangUp closes a connection without waiting long for a server that may be gone.
func hangUp(conn *pgx.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = conn.Close(ctx)
}
