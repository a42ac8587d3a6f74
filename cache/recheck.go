package cache

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

const (
	probeTimeout = 2 * time.Second  // longer than this, and the TTL decides
	probeBackoff = 10 * time.Second // so that a warehouse in trouble delays one hit, and not each
	unchanged    = "its tables are unchanged"
	unchecked    = "within the TTL; the warehouse did not answer the check for changes"
)

// tableKey is a table as one login names it, so one probe serves all that login's entries on it.
type tableKey struct {
	login Key
	table string
}

// version is a table's change token, which is only ever compared for equality.
type version struct {
	token string
	at    time.Time // just before it was asked for
}

func within(now, then time.Time, span time.Duration) bool {
	age := now.Sub(then)
	return age >= 0 && age < span
}

// versionsNow returns Entry.Tables for a fetch that is about to begin, or "" if they cannot be known.
func (c *Cache) versionsNow(ctx context.Context, req *Request, login *Login) (string, error) {
	if c.Recheck == Off || !req.Query.TablesKnown {
		return "", nil
	}
	versions, err := c.probe(ctx, req.Context, req.Tag, login, req.Query.Tables)
	if err != nil {
		return "", err
	}
	tokens := map[string]string{}
	for table, v := range versions {
		tokens[table] = v.token
	}
	return toJSON(tokens), nil
}

// recheck returns the entry unless one of its tables has changed or become unreadable.
// Such an entry is dropped, so that a later outage cannot bring it back under the TTL.
func (c *Cache) recheck(ctx context.Context, req *Request, login *Login, e *entry) (*entry, string, error) {
	var tokens map[string]string
	if err := json.Unmarshal([]byte(e.Tables), &tokens); err != nil {
		return nil, errDamaged.Error(), c.drop(ctx, e)
	}
	now, current := c.Now(), map[string]version{}
	var due []string
	c.mu.Lock()
	for _, table := range slices.Sorted(maps.Keys(tokens)) {
		if v := c.versions[tableKey{login.digest, table}]; within(now, v.at, c.Recheck) && !v.at.Before(e.FetchedAt) {
			current[table] = v
		} else {
			due = append(due, table)
		}
	}
	resting := within(now, c.probeFailedAt, min(probeBackoff, c.Recheck))
	c.mu.Unlock()

	var err error
	if len(due) > 0 && !resting {
		var probed map[string]version
		if probed, err = c.sharedProbe(ctx, req, login, due); err == nil && now.Sub(probed[due[0]].at) > c.Recheck {
			probed, err = c.sharedProbe(ctx, req, login, due) // the one that we joined was older than a short --recheck allows
		}
		maps.Copy(current, probed)
	}
	checkedAt := now
	for table, v := range current {
		if v.token != tokens[table] {
			return nil, "table " + table + " has changed", c.drop(ctx, e)
		}
		if v.at.Before(checkedAt) {
			checkedAt = v.at
		}
	}
	switch {
	case err != nil && ctx.Err() != nil, errors.Is(err, errAgain):
		return nil, "", err
	case err != nil && isRefusal(err):
		return nil, "a table is gone, or this role may no longer read it", c.drop(ctx, e)
	case len(current) < len(tokens):
		return e, unchecked, nil
	}
	c.mu.Lock()
	e.checkedAt = checkedAt
	c.mu.Unlock()
	return e, unchanged, nil
}

func (c *Cache) sharedProbe(ctx context.Context, req *Request, login *Login, tables []string) (map[string]version, error) {
	in, tag := req.Context, req.Tag
	probed, err := c.share(ctx, "probe "+login.digest.String()+toJSON(tables), func() (any, error) { return c.probe(c.life, in, tag, login, tables) })
	versions, _ := probed.(map[string]version)
	return versions, err
}

// isRefusal tells the warehouse's "no" from its silence.
func isRefusal(err error) bool {
	return slices.Contains([]string{"02", "42", "22", "3D", "3F"}, sqlerr.From(err).Code[:2])
}

// probe asks for the tables' versions, which wakes no warehouse.
func (c *Cache) probe(ctx context.Context, in warehouse.Context, tag warehouse.Tag, login *Login, tables []string) (map[string]version, error) {
	versions := make(map[string]version, len(tables))
	if len(tables) == 0 {
		return versions, nil
	}
	calls := make([]string, len(tables))
	for i, table := range tables {
		calls[i] = "SYSTEM$LAST_CHANGE_COMMIT_TIME(" + sqltext.QuoteString(table, sqltext.Snowflake) + ")"
	}
	brief, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	at := c.Now()
	row, identity, err := c.firstRow(brief, warehouse.Query{Context: in, Tag: tag, SQL: "SELECT " + strings.Join(calls, ", ")})
	if err == nil && c.learn(ctx, in, identity).digest != login.digest {
		return nil, errAgain
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		// An error about one table must not stop the checks on all the others.
		if silent := brief.Err() != nil || IsUnreachable(err); silent && ctx.Err() == nil {
			c.probeFailedAt = c.Now()
		}
		return nil, err
	}
	if len(row) != len(tables) || slices.Contains(row, "") {
		return nil, errors.New("the warehouse has no version for a table")
	}
	for i, table := range tables {
		versions[table] = version{token: row[i], at: at}
		if key := (tableKey{login.digest, table}); !at.Before(c.versions[key].at) {
			c.versions[key] = versions[table]
		}
	}
	return versions, nil
}
