package session

import (
	"context"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// previous is the client's last warehouse statement. LAST_QUERY_ID() must name it, although
// the cache or a shared session answered it.
type previous struct {
	query   *sqltext.Query
	params  []param.Value
	context warehouse.Context
	id      string // of a run that gave exactly its rows, if there was one
}

// noteRead remembers a read, which the request answered. The request may have asked for other rows than the statement did.
func (s *Session) noteRead(query *sqltext.Query, req *cache.Request, result *cache.Result) {
	s.previous = previous{query: query, params: req.Params, context: req.Context}
	if result != nil && req.Query == query && result.Outcome != cache.Hit && !result.More {
		s.previous.id = result.QueryID
	}
}

// withLastID returns the query with the previous statement's id written in. If that statement's
// result is not in the warehouse as the client asked for it, it is run again.
func (s *Session) withLastID(ctx context.Context, query *sqltext.Query) (*sqltext.Query, error) {
	if !query.NamesLast() {
		return query, nil
	}
	err := query.CheckNamesLast()
	if err != nil {
		return nil, err
	}
	if last := &s.previous; last.query != nil && last.id == "" {
		again := s.request(last.query, last.params)
		again.Context, again.Mode, again.AsWritten = last.context, cache.Bypass, true
		if again.Pinned, err = s.sessionForRead(ctx, last.query); err != nil {
			return nil, err
		}
		result, err := s.get(ctx, again)
		if err != nil {
			return nil, err
		}
		last.id = result.QueryID
		result.Close()
	}
	if query, err = s.analyzeOne(query.WithLastID(s.previous.id), query.Params > 0); err == nil {
		query.Volatile = true // nobody will ask for this text again
	}
	return query, err
}
