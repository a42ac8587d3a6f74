package session

import (
	"context"

	"github.com/snowducks/snowducks/cache"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
)

// useRole is USE ROLE, and with another tag Postgres's SET ROLE, which a rollback undoes. "" is the user's default.
func useRole(role, tag string) action {
	return func(s *Session, ctx context.Context, _ []param.Value) (*Result, error) {
		if err := s.changeRole(ctx, role); err != nil {
			return nil, err
		}
		if tag == "USE" { // no rollback goes back beyond it
			s.tx.roleAtStart = s.context.role
			for i := range s.tx.savepoints {
				s.tx.savepoints[i].role = s.context.role
			}
		}
		return &Result{Tag: tag}, nil
	}
}

// restoreRole goes back to a role that the session had before.
func (s *Session) restoreRole(ctx context.Context, role string) error {
	if role == s.context.role {
		return nil
	}
	return s.changeRole(ctx, role)
}

func (s *Session) changeRole(ctx context.Context, role string) error {
	switch {
	case role == "" && s.context.role == s.defaultRole(): // pools send this, and it must not need the warehouse
		return nil
	case s.tx.local:
		return sqlerr.New("25001", "the role cannot change in a transaction that has written to DuckDB")
	case role == "":
		role = s.defaultRole()
	default:
		if err := s.user.CheckRole(role); err != nil {
			return err
		}
	}
	// Snowflake takes a role that may not use the current warehouse or database, so that the next USE can choose others.
	before := s.context
	hasWarehouse, hasDatabase := before.warehouse != "", before.chosenBy == nil && (before.database != "" || before.schema != "")
	var first error
	for _, without := range []struct{ warehouse, database bool }{{false, false}, {true, false}, {false, true}, {true, true}} {
		if without.warehouse && !hasWarehouse || without.database && !hasDatabase {
			continue
		}
		_, err := changeContext("", func(_ *Session, _ context.Context, c *clientContext) error {
			if c.role = role; without.warehouse {
				c.warehouse = ""
			}
			if without.database {
				c.chosenBy = &before.role
			}
			return nil
		})(s, ctx, nil)
		if err == nil || ctx.Err() != nil || cache.IsUnreachable(err) {
			return err
		}
		if first == nil {
			first = err
		}
	}
	return first
}
