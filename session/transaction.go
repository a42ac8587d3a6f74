package session

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/snowducks/snowducks/engine"
	"github.com/snowducks/snowducks/internal/param"
	"github.com/snowducks/snowducks/internal/sqlerr"
)

// transaction is the client's transaction block. It costs nothing until something is written:
// only then does it begin in the warehouse or in DuckDB.
type transaction struct {
	open, failed  bool
	remote, local bool // it has begun there
	mayHaveEnded  bool // in the warehouse
	writes        int
	inRounds      bool      // the client calls EndRound
	several       bool      // no block is open, but the round has several statements
	atStart       *Settings // of the block, or else of the round
	atCommit      *Settings // the settings without those of SET LOCAL; nil if there are none
	roleAtStart   string
	savepoints    []savepoint
}

type savepoint struct {
	name, role         string
	writes             int
	settings, atCommit *Settings
}

const maxSavepoints = 10_000

// Status returns Postgres's letter for the transaction: I for none, T for open and E for failed.
func (s *Session) Status() byte {
	switch {
	case s.tx.failed:
		return 'E'
	case s.tx.open:
		return 'T'
	}
	return 'I'
}

// Savepoints returns how many savepoints the transaction has.
func (s *Session) Savepoints() int { return len(s.tx.savepoints) }

// EndRound is a Sync, or the end of a simple query. As in Postgres, a round outside a block
// is one transaction to the settings. Its writes commit one by one, as in Snowflake.
func (s *Session) EndRound() {
	if !s.tx.open {
		s.settings = cmp.Or(s.tx.atCommit, s.settings)
		s.tx = transaction{inRounds: true, atStart: s.settings}
	}
}

// ExpectSeveral says that the round has several statements, so SET LOCAL has a use in it.
func (s *Session) ExpectSeveral() { s.tx.several = true }

// Fail notes that the client was sent an error, which fails its transaction and undoes what that has set.
func (s *Session) Fail() {
	s.tx.failed = s.tx.open
	if n := len(s.tx.savepoints); n > 0 {
		s.settings = s.tx.savepoints[n-1].settings
	} else if s.tx.atStart != nil {
		s.settings, s.tx.atCommit = s.tx.atStart, nil
	}
}

func readTransaction(statement *Statement) (action, error) {
	ts := statement.Tokens
	name := ts[len(ts)-1].PostgresName()
	chain := ts.Match(len(ts)-2, "AND", "CHAIN")
	statement.endsFailure = ts[0].Is("COMMIT", "END", "ROLLBACK", "ABORT")
	var run func(s *Session, ctx context.Context) (tag string, err error)
	switch {
	case statement.BeginsTransaction():
		return begin(statement), nil
	case ts[0].Is("SAVEPOINT") && len(ts) == 2:
		run = func(s *Session, _ context.Context) (string, error) { return "SAVEPOINT", s.save(name) }
	case ts[0].Is("RELEASE") && len(ts) > 1:
		run = func(s *Session, _ context.Context) (string, error) { return "RELEASE", s.release(name) }
	case ts[0].Is("ROLLBACK") && ts.Find("TO") > 0:
		run = func(s *Session, ctx context.Context) (string, error) { return "ROLLBACK", s.rollbackTo(ctx, name) }
	case statement.endsFailure:
		return end(ts[0].Is("COMMIT", "END"), chain), nil
	default:
		return nil, nil
	}
	return func(s *Session, ctx context.Context, _ []param.Value) (*Result, error) {
		if !s.tx.open {
			return nil, sqlerr.New(sqlerr.NoTransaction, "savepoints can only be used in transaction blocks")
		}
		tag, err := run(s, ctx)
		return &Result{Tag: tag}, err
	}, nil
}

func begin(statement *Statement) action {
	tag := "BEGIN"
	if statement.Tokens[0].Is("START") {
		tag = "START TRANSACTION"
	}
	setModes := assign(tag, true, transactionModes(statement.Tokens, ""))
	return func(s *Session, ctx context.Context, _ []param.Value) (*Result, error) {
		if s.tx.open {
			return &Result{Tag: tag, Notices: []*sqlerr.Error{sqlerr.New("25001", "there is already a transaction in progress")}}, nil
		}
		s.openTransaction(s.settings, "default_")
		return setModes(s, ctx, nil)
	}
}

// transactionSettings last for one transaction, and each has a default_ of its own.
var transactionSettings = []string{"transaction_isolation", "transaction_read_only"}

func (s *Session) openTransaction(modes *Settings, prefix string) {
	s.tx = transaction{open: true, inRounds: s.tx.inRounds, atStart: cmp.Or(s.tx.atStart, s.settings), atCommit: s.tx.atCommit, roleAtStart: s.context.role}
	s.takeModes(modes, prefix)
}

// takeModes takes the transactionSettings from those in modes that have the prefix.
func (s *Session) takeModes(modes *Settings, prefix string) {
	for _, name := range transactionSettings {
		if value := modes.values[prefix+name]; value != s.settings.values[name] {
			_ = s.assign(name, value, true) // it was valid where it came from
		}
	}
}

func end(commit, chain bool) action {
	return func(s *Session, ctx context.Context, _ []param.Value) (*Result, error) {
		result := &Result{Tag: "ROLLBACK"}
		if commit && !s.tx.failed {
			result.Tag = "COMMIT"
		}
		if !s.tx.open {
			none := sqlerr.New(sqlerr.NoTransaction, "there is no transaction in progress")
			if result.Notices = []*sqlerr.Error{none}; chain {
				return nil, none
			}
		}
		err := s.finishWrites(ctx, result.Tag)
		if s.tx.open && (result.Tag == "ROLLBACK" || err != nil) {
			err = errors.Join(err, s.restoreRole(ctx, s.tx.roleAtStart))
		}
		ended, last := s.tx, s.settings
		if s.settings = cmp.Or(ended.atStart, last); result.Tag == "COMMIT" && err == nil {
			s.settings = cmp.Or(ended.atCommit, last)
		}
		if s.tx = (transaction{several: ended.several}); ended.inRounds {
			s.tx.inRounds, s.tx.atStart = true, s.settings
		}
		if chain && err == nil {
			s.openTransaction(last, "")
		}
		return result, err
	}
}

// finishWrites sends COMMIT or ROLLBACK wherever the transaction has begun.
func (s *Session) finishWrites(ctx context.Context, verb string) (err error) {
	if s.tx.remote {
		if err = s.endRemote(ctx, verb); err != nil {
			verb = "ROLLBACK"
		}
	}
	if s.tx.local {
		_, failure := s.local.Run(ctx, engine.Statement{SQL: verb})
		err = errors.Join(err, failure)
	}
	s.tx.remote, s.tx.local, s.tx.writes = false, false, 0
	return err
}

// checkWritable refuses a write in a read-only transaction.
func (s *Session) checkWritable() error {
	name := "default_transaction_read_only"
	if s.tx.open {
		name = "transaction_read_only"
	}
	if s.settings.values[name] == "on" {
		return sqlerr.New(sqlerr.ReadOnly, "cannot write in a read-only transaction")
	}
	return nil
}

func (s *Session) save(name string) error {
	if len(s.tx.savepoints) == maxSavepoints {
		return sqlerr.New(sqlerr.LimitExceeded, "a transaction is limited to %d savepoints", maxSavepoints).WithHint("RELEASE those that are not needed.")
	}
	s.tx.savepoints = append(s.tx.savepoints, savepoint{name, s.context.role, s.tx.writes, s.settings, s.tx.atCommit})
	return nil
}

func (s *Session) findSavepoint(name string) (int, error) {
	for i, point := range slices.Backward(s.tx.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.UnknownSavepoint, "savepoint %q does not exist", name)
}

func (s *Session) release(name string) error {
	i, err := s.findSavepoint(name)
	if err == nil {
		s.tx.savepoints = s.tx.savepoints[:i]
	}
	return err
}

// rollbackTo can undo all of a transaction's writes or none, because neither Snowflake nor DuckDB has savepoints.
func (s *Session) rollbackTo(ctx context.Context, name string) error {
	i, err := s.findSavepoint(name)
	if err != nil {
		return err
	}
	switch point := s.tx.savepoints[i]; {
	case point.writes == 0:
		err = s.finishWrites(ctx, "ROLLBACK")
	case point.writes < s.tx.writes, s.tx.local && s.tx.failed: // an error may have ended DuckDB's transaction
		err = sqlerr.New(sqlerr.NotSupported, "only a whole transaction's writes can be rolled back").WithHint("Use ROLLBACK.")
	}
	if err == nil {
		err = s.restoreRole(ctx, s.tx.savepoints[i].role)
	}
	if err == nil {
		point := s.tx.savepoints[i]
		s.settings, s.tx.atCommit, s.tx.savepoints, s.tx.failed = point.settings, point.atCommit, s.tx.savepoints[:i+1], false
	}
	return err
}
