package session

import (
	"context"
	"time"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/catalog"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/internal/units"
	"github.com/snowducks/snowducks/sqltext"
)

// failed is the outcome of a statement that got no answer.
const failed cache.Outcome = "error"

// Last is how the last statement was answered; housekeeping leaves it alone.
// For local SQL, Hash and Age are those of its last snowducks_query().
type Last struct {
	Outcome      cache.Outcome
	Reason, Hash string
	Age          time.Duration
	Cut          bool
}

// Last returns what SHOW snowducks.last tells.
func (s *Session) Last() Last { return s.last }

var lastSchema = schemaOf("outcome text, reason text, hash text, age interval, cut bool")

func (s *Session) showLast(context.Context, []param.Value) (*Result, error) {
	var age any
	if s.last.Hash != "" {
		age = s.last.Age.Truncate(time.Millisecond)
	}
	return rowsResult(lastSchema, "SHOW", []any{orNull(string(s.last.Outcome)), orNull(s.last.Reason), orNull(s.last.Hash), age, s.last.Cut}), nil
}

func (s *Session) get(ctx context.Context, req cache.Request) (*cache.Result, error) {
	return s.logged(ctx, req, s.server.Cache.Get)
}

type askCache func(context.Context, cache.Request) (*cache.Result, error)

// logged asks the cache, and notes the outcome in the query log and for SHOW snowducks.last.
func (s *Session) logged(ctx context.Context, req cache.Request, ask askCache) (*cache.Result, error) {
	started := time.Now()
	s.Progress.Rows.Store(0)
	s.Progress.Total.Store(-1)
	result, err := ask(ctx, req)
	if result == nil && err == nil {
		return nil, nil
	}
	record := s.newRecord(req.Query.Text, started)
	if err != nil {
		s.noteFailure(&record, err)
		return nil, err
	}
	record.Outcome, record.Reason, record.Hash, record.Rows = string(result.Outcome), result.Reason, result.Hash, result.Rows
	record.Role, record.Scope, record.WarehouseSize, record.QueryID = result.Login.Role, result.Login.Scope, result.Login.WarehouseSize, result.QueryID
	switch {
	case req.Query.Class == sqltext.Metadata: // it needs no running warehouse
	case result.Paid:
		record.WarehouseTime, record.Bytes = result.WarehouseTime, result.Bytes
	default:
		record.AvoidedTime = result.WarehouseTime
	}
	s.log(&record)
	s.last = Last{Outcome: result.Outcome, Reason: result.Reason, Hash: result.Hash, Age: result.Age}
	return result, nil
}

func (s *Session) newRecord(sql string, started time.Time) catalog.Query {
	return catalog.Query{
		At: started, Elapsed: time.Since(started), SQL: sql,
		User: s.name, Team: s.user.Team, Tag: s.settings.tag, Role: s.context.role,
	}
}

func (s *Session) noteFailure(record *catalog.Query, err error) {
	record.Outcome, record.Error = string(failed), sqlerr.From(err).Message
	s.last = Last{Outcome: failed, Reason: record.Error}
	s.log(record)
}

const withheld = "(withheld: it was running during a forget)"

// log keeps no text of a statement that a forget could not search. The value itself is not kept to compare with.
func (s *Session) log(record *catalog.Query) {
	if s.server.Cache.ForgotSince(record.At) {
		record.SQL = withheld
		if record.Error != "" {
			record.Error = withheld
		}
	}
	s.server.Log.Record(record)
}

func (s *Session) noteRefusal(sql string, err error) {
	record := s.newRecord(sql, time.Now())
	s.noteFailure(&record, err)
}

func (s *Session) ageNotice(result *cache.Result, notices []*sqlerr.Error) []*sqlerr.Error {
	if !result.Expired() {
		return notices
	}
	age := units.Duration(result.Age.Round(time.Second))
	return append(notices, sqlerr.New("01000", "this result is %s old and has expired; it is served because snowducks is offline", age))
}
