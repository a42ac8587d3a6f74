package cache

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// describeLife is how long a describe is reused. It spans a client's Describe and its Execute,
// and a spell of typing around one snowducks_query().
const describeLife = time.Minute

type description struct {
	schema *arrow.Schema
	at     time.Time
}

// Describe returns the columns that Get would give, and never runs the statement.
// Parameters count only by their types.
func (c *Cache) Describe(ctx context.Context, req Request) (*arrow.Schema, error) {
	login, err := c.Login(ctx, req.Context, req.Tag)
	if err != nil {
		return nil, err
	}
	key := login.key(req.Query, req.Query.KeyParams(req.Params))
	if req.bypassReason() == "" {
		req.Rows = 0 // an entry of any length has the columns
		if e, _, _ := c.fresh(ctx, &req, login, c.look(key)); e != nil {
			if schema, err := c.schemaOf(ctx, e); !errors.Is(err, errDamaged) {
				return schema, err
			}
		}
	}
	if req.Mode == Refresh || req.Mode == Bypass {
		c.mu.Lock()
		delete(c.described, shapeOf(&req, login))
		c.mu.Unlock()
	}
	query, err := req.render(key, sqltext.NoLimit)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.Cost.QueryTimeout, c.Cost.TimeoutError())
	defer cancel()
	schema, err := c.describe(ctx, &req, login, query)
	if IsUnreachable(err) {
		if e := c.sibling(&req); e != nil {
			return c.schemaOf(ctx, e)
		}
	}
	return schema, err
}

// IsUnreachable reports whether err means that the warehouse could not be asked.
func IsUnreachable(err error) bool {
	return sqlerr.Is(err, sqlerr.NotCached) || sqlerr.Is(err, sqlerr.ConnectionFailure)
}

// CachedTypes returns the parameter types that the statement was last fetched with, or nil.
func (c *Cache) CachedTypes(req Request) (types []param.Type) {
	var params []param.Value
	if e := c.sibling(&req); e != nil && json.Unmarshal([]byte(e.Params), &params) == nil {
		for _, value := range params {
			types = append(types, value.Type)
		}
	}
	return types
}

// sibling finds an entry of the same statement with any parameter values, so that a driver can
// prepare it while the warehouse is out of reach.
func (c *Cache) sibling(req *Request) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	for element := c.byUse.Front(); element != nil; element = element.Next() {
		if e := element.Value.(*entry); e.SQL == req.Query.Text && e.Context == string(req.Context) {
			return e
		}
	}
	return nil
}

func (c *Cache) describe(ctx context.Context, req *Request, login *Login, query warehouse.Query) (*arrow.Schema, error) {
	c.mu.Lock()
	known := c.described[shapeOf(req, login)]
	c.mu.Unlock()
	if within(c.Now(), known.at, describeLife) && req.Pinned == nil {
		return known.schema, nil
	}
	if c.Offline {
		return nil, errOffline("this statement is not cached")
	}
	schema, err := c.Warehouse.Describe(ctx, query)
	if err == nil {
		c.noteSchema(req, login, schema)
	}
	return schema, err
}

func (c *Cache) noteSchema(req *Request, login *Login, schema *arrow.Schema) {
	if req.Pinned == nil {
		shape, now := shapeOf(req, login), c.Now()
		c.mu.Lock()
		c.described[shape] = description{schema, now}
		c.mu.Unlock()
	}
}

// shapeOf is the key without the parameters' values.
func shapeOf(req *Request, login *Login) Key {
	params := slices.Clone(req.Query.KeyParams(req.Params))
	for i := range params {
		params[i] = param.Value{Type: params[i].Type}
	}
	return login.key(req.Query, params)
}
