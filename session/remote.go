package session

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/limits"
	"github.com/snowducks/snowducks/sqltext"
)

func (s *Session) request(query *sqltext.Query, params []param.Value) cache.Request {
	return cache.Request{
		Query: query, Params: params, Context: s.warehouseContext(), TTL: s.settings.ttl, Mode: s.settings.mode,
		Tag: s.tag(), Budget: s.user.Budget, Progress: &s.Progress,
	}
}

// readRequest is the way to the warehouse of every statement that must be a read.
func (s *Session) readRequest(ctx context.Context, query *sqltext.Query, params []param.Value) (req cache.Request, err error) {
	if err := s.user.CheckStatement(query); err != nil {
		return req, err
	}
	if query.Class > sqltext.Metadata {
		return req, sqlerr.New(sqlerr.ReadOnly, "only a read can stand here, and %s is not a known one", query.Cause)
	}
	if query, err = s.withLastID(ctx, query); err != nil {
		return req, err
	}
	req = s.request(query, params)
	req.Pinned, err = s.sessionForRead(ctx, query)
	return req, err
}

// requestFor is readRequest for SQL of the session's own making.
func (s *Session) requestFor(ctx context.Context, sql string) (req cache.Request, err error) {
	query, err := s.analyzeOne(sql, false)
	if err != nil {
		return req, err
	}
	return s.readRequest(ctx, query, nil)
}

// read is how a client's query becomes a request to the cache.
type read struct {
	request cache.Request
	plan    limits.Plan
	picked  []int // the request's columns that are wanted; nil for all
}

func (s *Session) planRead(ctx context.Context, statement *Statement, call *Call) (r read, err error) {
	if r.request, err = s.readRequest(ctx, statement.query, call.Params); err != nil {
		return r, err
	}
	limit, named, err := statement.query.Limit(call.Params)
	if err != nil {
		return r, err
	}
	r.request.Rendering, r.request.Render = call.Rendering, call.Render
	if w := statement.wrapper; w != nil && r.request.Pinned == nil && !statement.query.NamesLast() {
		inner := r.request
		inner.Query = w.Inner
		innerLimit, innerNamed, err := w.Inner.Limit(call.Params)
		if err != nil {
			return r, err
		}
		if picked, ok := s.pickColumns(ctx, inner, w.Columns); ok {
			named = named || innerNamed && (w.Generated || !limits.Exceeds(innerLimit, s.rows().Cap))
			limit = limits.Fewer(limit, innerLimit)
			if inner.Rendering != "" && picked != nil { // which is not of all the columns that are fetched
				inner.Rendering, inner.Render = inner.Rendering+"\x00"+strings.Join(w.Columns, "\x00"), nil
			}
			r.request, r.picked = inner, picked
		}
	}
	r.plan = s.rows().Plan(limit, named)
	r.request.Rows = r.plan.Rows
	return r, nil
}

// pickColumns finds the named columns in a wrapped query. If it cannot, the warehouse gets the statement as written.
func (s *Session) pickColumns(ctx context.Context, req cache.Request, names []string) ([]int, bool) {
	if names == nil {
		return nil, true
	}
	schema, err := s.server.Cache.Describe(ctx, req)
	if err != nil {
		return nil, false
	}
	return indicesOf(schema, names)
}

func indicesOf(schema *arrow.Schema, names []string) (picked []int, ok bool) {
	for _, name := range names {
		found := schema.FieldIndices(name)
		if len(found) != 1 {
			return nil, false
		}
		picked = append(picked, found[0])
	}
	return picked, true
}

func project(schema *arrow.Schema, picked []int) *arrow.Schema {
	if picked == nil {
		return schema
	}
	fields := make([]arrow.Field, len(picked))
	for i, from := range picked {
		fields[i] = schema.Field(from)
	}
	return arrow.NewSchema(fields, nil)
}

func (s *Session) runRemote(ctx context.Context, statement *Statement, call *Call) (*Result, error) {
	if statement.query.Class > sqltext.Metadata {
		return s.write(ctx, statement.query, call)
	}
	r, err := s.planRead(ctx, statement, call)
	if err != nil {
		s.noteRefusal(statement.Text, err)
		return nil, err
	}
	asked := statement.query
	if asked.NamesLast() {
		asked = r.request.Query
	}
	if r.plan.Rows == 0 && r.request.Query.Class == sqltext.Select { // LIMIT 0 needs no running warehouse
		schema, err := s.server.Cache.Describe(ctx, r.request)
		if err == nil {
			s.last = Last{Outcome: cache.Bypassed, Reason: "no rows were asked for, so it was only described"}
			s.noteRead(asked, &r.request, nil)
			return rowsResult(project(schema, r.picked), ""), nil
		}
	}
	result, err := s.serve(ctx, statement, &r)
	if err == nil && result.cached.Outcome == cache.Hit && call.Schema != nil && !sameColumns(call.Schema, result.Schema) && r.request.Mode == cache.Use {
		result.Close() // the warehouse has described other columns since this entry was fetched
		r.request.Mode = cache.Refresh
		result, err = s.serve(ctx, statement, &r)
	}
	if err == nil {
		s.noteRead(asked, &r.request, result.cached)
	}
	return result, err
}

func (s *Session) serve(ctx context.Context, statement *Statement, r *read) (*Result, error) {
	cached, err := s.get(ctx, r.request)
	if err != nil {
		return nil, err
	}
	result := &Result{Schema: cached.Schema, cached: cached}
	if r.picked != nil { // found again, because the columns may have moved since they were described
		var ok bool
		if result.picked, ok = indicesOf(cached.Schema, statement.wrapper.Columns); !ok {
			cached.Close()
			return nil, ErrColumnsChanged
		}
		result.Schema = project(cached.Schema, result.picked)
	}
	return result, s.judge(result, r.plan)
}

// judge applies the row limits to a result of the cache, and closes it if they refuse it.
func (s *Session) judge(result *Result, plan limits.Plan) error {
	cut, err := plan.Judge(result.cached.More)
	if err != nil {
		result.Close()
		return err
	}
	if cut {
		result.cutAt = result.cached.Rows
	}
	result.Notices = s.ageNotice(result.cached, result.Notices)
	return nil
}

func (s *Session) describeRemote(ctx context.Context, statement *Statement, params []param.Value) (*arrow.Schema, error) {
	if query := statement.query; query.Class > sqltext.Metadata {
		if err := s.checkWrite(query); err != nil || !returnsRows(query) {
			return nil, err
		}
		query, err := s.withLastID(ctx, query)
		if err != nil {
			return nil, err
		}
		req := s.request(query, params)
		req.Pinned = s.pin.session
		return s.server.Cache.Describe(ctx, req)
	}
	r, err := s.planRead(ctx, statement, &Call{Params: params})
	if err != nil {
		return nil, err
	}
	if r.request.Query.Class == sqltext.Metadata && !statement.Tokens[0].Is("EXPLAIN") { // SHOW's described and real columns can differ, and it is free
		result, err := s.server.Cache.Get(ctx, r.request)
		if err != nil {
			return nil, err
		}
		defer result.Close()
		return result.Schema, nil
	}
	schema, err := s.server.Cache.Describe(ctx, r.request)
	if err != nil {
		return nil, err
	}
	return project(schema, r.picked), nil
}

func (s *Session) inferRemote(ctx context.Context, statement *Statement, types []param.Type) error {
	if err := s.user.CheckStatement(statement.query); err != nil {
		return err
	}
	for _, probe := range statement.query.InferTypes(types) {
		schema, err := s.describeProbe(ctx, probe.SQL)
		switch {
		case errors.Is(err, context.Canceled):
			return err
		case cache.IsUnreachable(err):
			for i, cached := range s.server.Cache.CachedTypes(s.request(statement.query, nil)) {
				if i < len(types) && types[i] == param.Unknown {
					types[i] = cached
				}
			}
			return nil
		case err != nil || schema.NumFields() != len(probe.Ordinals): // a guess that failed; the statement's own errors come later
			continue
		}
		for i, ordinal := range probe.Ordinals {
			kind := kindOf(schema.Field(i))
			if kind == param.Int {
				kind = param.Numeric // so that a fraction can be compared with it
			}
			if types[ordinal-1] == param.Unknown && !slices.Contains([]param.Type{param.Text, param.JSON}, kind) {
				types[ordinal-1] = kind
			}
		}
	}
	return nil
}

func (s *Session) describeProbe(ctx context.Context, sql string) (*arrow.Schema, error) {
	req, err := s.requestFor(ctx, sql)
	if err != nil {
		return nil, err
	}
	return s.server.Cache.Describe(ctx, req)
}
