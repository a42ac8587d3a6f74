package warehouse

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/arrow-adbc/go/adbc"
	"golang.org/x/sync/errgroup"

	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/warehouse/internal/textcol"
)

// The pause after a refused login doubles from the first to the last.
const (
	firstBackOff = time.Second
	lastBackOff  = time.Minute
)

// gate keeps a wrong password from locking the user out: until one login has worked,
// they go one at a time, and a failure also answers those who waited behind it.
type gate struct {
	turn chan struct{}

	mu      sync.Mutex
	proven  bool
	failure error
	answers time.Time // the failure answers whoever came before this
	backOff time.Duration
}

func (g *gate) open(ctx context.Context, database adbc.Database) (adbc.Connection, error) {
	arrived := time.Now()
	g.turn <- struct{}{}
	leave := sync.OnceFunc(func() { <-g.turn })
	defer leave()
	g.mu.Lock()
	proven, failure, answers := g.proven, g.failure, g.answers
	g.mu.Unlock()
	if proven {
		leave()
	} else if arrived.Before(answers) {
		return nil, failure
	}
	connection, err := database.Open(ctx)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.proven, g.failure, g.answers = err == nil, err, time.Now()
	if err == nil {
		g.backOff = 0
	} else if translate(err).Code == sqlerr.InvalidAuthorization {
		g.backOff = min(max(2*g.backOff, firstBackOff), lastBackOff)
		g.answers = g.answers.Add(g.backOff)
	}
	return connection, err
}

// logIn connects, replays the context and learns what came of it.
func (w *Warehouse) logIn(ctx context.Context, in Context, tag Tag) (adbc.Connection, *Identity, error) {
	connection, err := w.gate.open(ctx, w.database)
	if err != nil {
		return nil, nil, err
	}
	ask := func(sql string) ([]row, error) { return w.ask(ctx, connection, Query{SQL: sql, Tag: tag}) }
	for _, statement := range in.Statements() {
		if _, err := ask(statement); err != nil {
			return connection, nil, err
		}
	}
	if !w.snowflake {
		return connection, w.driverIdentity(), nil
	}
	identity, err := identify(w.host, ask)
	return connection, identity, err
}

// driverIdentity stands for a login through another driver, of which only the options are known.
func (w *Warehouse) driverIdentity() *Identity {
	return &Identity{Host: w.host, Account: w.name, Parameters: map[string]string{}}
}

// row is a row of text by lower-case column name. NULL is "".
type row map[string]string

// ask runs a statement whose result is small.
func (w *Warehouse) ask(ctx context.Context, connection adbc.Connection, q Query) ([]row, error) {
	statement, err := w.prepare(ctx, connection, q)
	if err != nil {
		return nil, err
	}
	defer statement.Close()
	reader, _, err := statement.ExecuteQuery(ctx)
	if err != nil {
		return nil, err
	}
	defer reader.Release()
	var rows []row
	for reader.Next() {
		batch := reader.RecordBatch()
		for i := range int(batch.NumRows()) {
			cells := row{}
			for n, column := range batch.Columns() {
				if column.IsValid(i) {
					cells[strings.ToLower(batch.ColumnName(n))] = strings.Clone(textcol.Printer(column)(i))
				}
			}
			rows = append(rows, cells)
		}
	}
	return rows, reader.Err()
}

const currentContext = `SELECT CURRENT_ACCOUNT() AS "account", CURRENT_USER() AS "user", CURRENT_ROLE() AS "role", ` +
	`CURRENT_SECONDARY_ROLES() AS "secondary_roles", CURRENT_DATABASE() AS "database", CURRENT_SCHEMA() AS "schema", ` +
	`CURRENT_WAREHOUSE() AS "warehouse"`

// identify asks three things at once, none of which needs a running warehouse.
func identify(host string, ask func(sql string) ([]row, error)) (*Identity, error) {
	var current, parameters, warehouses []row
	var group errgroup.Group
	group.Go(func() (err error) { current, err = ask(currentContext); return err })
	group.Go(func() (err error) { parameters, err = ask("SHOW PARAMETERS"); return err })
	warehouses, _ = ask("SHOW WAREHOUSES") // the size only serves the cost estimate
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if len(current) != 1 {
		return nil, sqlerr.New(sqlerr.Internal, "Snowflake did not report the session's user and role")
	}
	is := current[0]
	identity := &Identity{
		Host: host, Account: is["account"], User: is["user"], Role: is["role"], SecondaryRoles: is["secondary_roles"],
		Database: is["database"], Schema: is["schema"], Warehouse: is["warehouse"], Parameters: map[string]string{},
	}
	for _, parameter := range parameters {
		if name := strings.ToUpper(parameter["key"]); changesResults(name) {
			identity.Parameters[name] = parameter["value"]
		}
	}
	for _, warehouse := range warehouses {
		if warehouse["name"] == identity.Warehouse {
			identity.WarehouseSize = warehouse["size"]
		}
	}
	return identity, nil
}

func changesResults(parameter string) bool {
	return strings.HasSuffix(parameter, "_INPUT_FORMAT") || strings.HasSuffix(parameter, "_OUTPUT_FORMAT") ||
		slices.Contains([]string{
			"TIMEZONE", "WEEK_START", "WEEK_OF_YEAR_POLICY", "TWO_DIGIT_CENTURY_START", "TIMESTAMP_TYPE_MAPPING",
			"TIMESTAMP_DAY_IS_ALWAYS_24H", "DEFAULT_NULL_ORDERING", "QUOTED_IDENTIFIERS_IGNORE_CASE", "SEARCH_PATH",
			"JSON_INDENT", "STRICT_JSON_OUTPUT", "ROWS_PER_RESULTSET", "SIMULATED_DATA_SHARING_CONSUMER",
		}, parameter)
}
