package cache

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// Key identifies a result.
type Key [sha256.Size]byte

func (k Key) String() string { return hex.EncodeToString(k[:]) }

// NameLength is how many of a key's hex digits name its entry.
const NameLength = 16

// maxLogins bounds the contexts held in memory; the catalog remembers the rest.
const maxLogins = 4096

// Login is a context as the warehouse understood it.
type Login struct {
	*warehouse.Identity
	Scope  string // stands for its rights: equal scopes may see each other's results
	digest Key
}

// key is the only place where a key is made.
func (l *Login) key(query *sqltext.Query, params []param.Value) Key {
	var room [256]byte
	text := append(append(room[:0], l.digest[:]...), query.Digest[:]...)
	for _, value := range params {
		size := int64(len(value.Text))
		if value.Null {
			size = -1
		}
		text = append(binary.AppendVarint(append(append(text, value.Type...), 0), size), value.Text...)
	}
	return sha256.Sum256(text)
}

func newLogin(identity *warehouse.Identity, in warehouse.Context) *Login {
	// The identity holds what USE came to. Variables and parameters go in as they were set.
	settings := slices.DeleteFunc(in.Statements(), func(statement string) bool { return strings.HasPrefix(statement, "USE ") })
	rights := []any{identity.Host, identity.Account, identity.User, identity.Role, identity.SecondaryRoles}
	return &Login{
		Identity: identity,
		Scope:    "r_" + digestOf(rights).String()[:NameLength],
		digest:   digestOf([]any{rights, identity.Database, identity.Schema, identity.Parameters, strings.Join(settings, "\x00")}),
	}
}

func digestOf(value any) Key { return sha256.Sum256([]byte(toJSON(value))) }

// toJSON is for plain data, which always has a JSON form.
func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// datedUntil returns how long a fetch that begins now has the right CURRENT_DATE. Just after midnight
// the warehouse's clock may still say yesterday, and that answer must not last all day.
func (l *Login) datedUntil(now time.Time) time.Time {
	midnight := l.nextDate(now.Add(-clockSlack))
	if midnight.After(now) {
		return midnight
	}
	return midnight.Add(clockSlack)
}

// nextDate returns when the warehouse's date next changes.
func (l *Login) nextDate(now time.Time) time.Time {
	zone, err := time.LoadLocation(l.Parameters["TIMEZONE"])
	if err != nil || l.Parameters["TIMEZONE"] == "" {
		return now.Truncate(15 * time.Minute).Add(15 * time.Minute) // every zone's midnight falls on a quarter hour
	}
	year, month, day := now.In(zone).Date()
	return time.Date(year, month, day+1, 0, 0, 0, 0, zone)
}

// Folders returns the folders that hold the login's files, and no other role's.
func (c *Cache) Folders(login *Login) []string {
	return []string{filepath.Join(c.Folder, resultsFolder, login.Scope), filepath.Join(c.Folder, samplesFolder, login.Scope)}
}

// Login returns what the context came to when it last logged in, in this process or an earlier one.
// It contacts the warehouse only for a context that has never logged in.
func (c *Cache) Login(ctx context.Context, in warehouse.Context, tag warehouse.Tag) (*Login, error) {
	c.mu.Lock()
	login := c.logins[in]
	c.mu.Unlock()
	if login != nil {
		return login, nil
	}
	text, found, err := c.Catalog.Recall(ctx, c.rememberedAs(in))
	if err != nil {
		return nil, err
	}
	if identity := new(warehouse.Identity); found && json.Unmarshal([]byte(text), identity) == nil {
		login = newLogin(identity, in)
		c.setLogin(in, login)
		return login, nil
	}
	return c.logIn(ctx, in, tag)
}

// logIn asks the warehouse what the context comes to now.
func (c *Cache) logIn(ctx context.Context, in warehouse.Context, tag warehouse.Tag) (*Login, error) {
	if c.Offline {
		return nil, errOffline("nothing was ever cached in this context")
	}
	identity, err := c.Warehouse.Identify(ctx, in, tag)
	if err != nil {
		return nil, err
	}
	return c.learn(ctx, in, identity), nil
}

// learn takes note of the identity that a session reported, which an administrator may have changed.
func (c *Cache) learn(ctx context.Context, in warehouse.Context, identity *warehouse.Identity) *Login {
	c.mu.Lock()
	known := c.logins[in]
	c.mu.Unlock()
	if known != nil && known.Identity == identity {
		return known
	}
	login := newLogin(identity, in)
	c.setLogin(in, login)
	c.report("remember a login", c.Catalog.Remember(context.WithoutCancel(ctx), c.rememberedAs(in), toJSON(identity)))
	return login
}

func (c *Cache) setLogin(in warehouse.Context, login *Login) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.logins) >= maxLogins {
		clear(c.logins)
	}
	c.logins[in] = login
}

func (c *Cache) rememberedAs(in warehouse.Context) string {
	return "identity:" + digestOf([]string{c.Warehouse.Name(), string(in)}).String()
}

func errOffline(cause string) error {
	return sqlerr.New(sqlerr.NotCached, "snowducks is offline, and %s", cause).
		WithHint("Start it without --offline to reach the warehouse.")
}
