package session

import (
	"context"
	"strings"

	"github.com/snowducks/snowducks/sqltext"
	"github.com/snowducks/snowducks/warehouse"
)

// pin is the warehouse session that a client has to itself, while something depends on one.
type pin struct {
	session *warehouse.Session
	context warehouse.Context // that it was last put in
	drifted bool              // a statement may have changed its context since
	lasting bool              // it holds temporary objects, and so outlives a transaction
}

// pinned returns the client's own session, in the client's present context.
func (s *Session) pinned(ctx context.Context) (*warehouse.Session, error) {
	in := s.warehouseContext()
	if s.pinLostIdle() {
		s.unpin()
	}
	if s.pin.session == nil {
		session, err := s.server.Cache.Pin(ctx, in, s.tag())
		if err != nil {
			return nil, err
		}
		s.pin = pin{session: session, context: in}
	}
	if s.pin.context == in && !s.pin.drifted {
		return s.pin.session, nil
	}
	login, err := s.login(ctx)
	if err != nil {
		return nil, err
	}
	// What the context leaves to the connection's default has to be said here, to undo what came before.
	statements := []string{"USE ROLE " + sqltext.QuoteName(login.Role)}
	if login.Database != "" && login.Schema != "" {
		statements = append(statements, "USE SCHEMA "+sqltext.QuoteName(login.Database, login.Schema))
	}
	s.pin.drifted = true
	for _, statement := range append(statements, in.Statements()...) {
		if err := s.onPin(ctx, statement); err != nil {
			return nil, err
		}
	}
	s.pin.context, s.pin.drifted = in, false
	return s.pin.session, nil
}

// pinLostIdle reports whether the pinned session was lost while it held nothing, so that another will do.
func (s *Session) pinLostIdle() bool {
	return s.pin.session != nil && s.pin.session.Closed() && !s.pin.lasting && !s.tx.remote
}

// onPin runs a statement of ours on the pinned session.
func (s *Session) onPin(ctx context.Context, sql string) error {
	rows, err := s.server.Cache.Ask(ctx, warehouse.Query{Pinned: s.pin.session, SQL: sql, Tag: s.tag()})
	if err == nil {
		rows.Release()
	}
	return err
}

// unsetOnPin undoes on the pinned session those of the earlier assignments that the context no longer has.
func (s *Session) unsetOnPin(ctx context.Context, earlier map[string]string) error {
	for target := range earlier {
		if _, kept := s.context.assignments[target]; !kept && s.pin.session != nil {
			if err := s.onPin(ctx, strings.Replace(target, "SET ", "UNSET ", 1)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Session) unpin() {
	if s.pin.session != nil {
		s.pin.session.Close()
	}
	s.pin = pin{}
}

// sessionForRead returns the session that a read has to run on, or nil if any will do and the cache may answer.
func (s *Session) sessionForRead(ctx context.Context, query *sqltext.Query) (*warehouse.Session, error) {
	if !query.NeedsSession && !s.pin.lasting && !s.tx.remote {
		return nil, nil
	}
	return s.pinned(ctx)
}
