package session

import (
	"maps"

	"github.com/snowducks/snowducks/internal/sqlerr"
	"github.com/snowducks/snowducks/limits"
)

// usedRights are those that a session has read by. A cursor or a temporary table may still hold the rows.
type usedRights struct {
	roles map[string]bool
	admin bool
}

// check fails unless the user, who may be nil, still has them all.
func (r usedRights) check(name string, user *limits.User) error {
	if user == nil {
		return sqlerr.New(sqlerr.InvalidAuthorization, "user %s is no longer in --grants", name)
	}
	if r.admin && !user.Admin {
		return sqlerr.New(sqlerr.InvalidAuthorization, "user %s is no longer an administrator", name).WithHint("Connect again.")
	}
	for role := range r.roles {
		if user.CheckRole(role) != nil {
			return sqlerr.New(sqlerr.InvalidAuthorization, "user %s may no longer use role %s", name, role).WithHint("Connect again.")
		}
	}
	return nil
}

// checkUser takes up a change of grants.
func (s *Session) checkUser() error {
	current := s.server.users.Load()
	if current == s.users {
		return nil
	}
	user := (*current)[s.name]
	if err := s.used.check(s.name, user); err != nil { // what it kept, and any locks that it holds, go too
		s.unpin()
		s.closeLocal()
		s.tx = transaction{}
		return err
	}
	s.users, s.user = current, user
	return nil
}

// Permit returns a check that the user may still see what the session has read, or is about to. Any goroutine may call it.
func (s *Session) Permit() func() error {
	used := usedRights{maps.Clone(s.used.roles), s.user.Admin}
	return func() error { return used.check(s.name, (*s.server.users.Load())[s.name]) }
}
