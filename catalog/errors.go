package catalog

import (
	"context"
	"errors"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/mattn/go-sqlite3"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

const (
	urlHint    = "Give --catalog as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with special characters percent-encoded."
	repairHint = "The cache can be rebuilt: start with a new --home, or with an empty --catalog and --data-path."
)

// causes returns the database's own code for err; the other database's is zero.
func causes(err error) (state string, code sqlite3.ErrNo) {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return refusal.Code, 0
	}
	failure, _ := errors.AsType[sqlite3.Error](err)
	return "", failure.Code
}

// lostRace reports whether another writer came first, so that a new attempt can succeed.
// SQLite says busy without waiting when two processes switch a new file to WAL at once.
func lostRace(err error) bool {
	const uniqueViolation, deadlock = "23505", "40P01"
	state, code := causes(err)
	return state == uniqueViolation || state == deadlock || code == sqlite3.ErrBusy
}

// explain turns a driver's error into one that tells the user the way on.
func (c *Catalog) explain(ctx context.Context, err error) error {
	if _, known := errors.AsType[*sqlerr.Error](err); err == nil || known || errors.Is(err, ErrStale) {
		return err
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	say := func(state, problem, hint string) error {
		cause := strings.Join(strings.Fields(err.Error()), " ")
		return sqlerr.New(state, "the catalog (%s) %s: %s", c.name, problem, cause).WithHint("%s", hint)
	}
	switch state, code := causes(err); {
	case state == sqlerr.DiskFull, code == sqlite3.ErrFull, errors.Is(err, syscall.ENOSPC):
		return say(sqlerr.DiskFull, "has no disk space left", "Free some space on the catalog's disk, or lower --max-disk.")
	case state == sqlerr.ReadOnly, code == sqlite3.ErrReadonly:
		return say(sqlerr.IO, "is read-only", "Make it writable, or point --catalog at one that is.")
	case code == sqlite3.ErrBusy:
		return say(sqlerr.IO, "is locked", "Close the program that holds it, and try again. DuckDB should attach it READ_ONLY.")
	case code == sqlite3.ErrCorrupt, code == sqlite3.ErrNotADB:
		return say(sqlerr.IO, "is damaged", repairHint)
	case !c.Shared():
		return say(sqlerr.IO, "cannot be used", "Check that its folder is writable and that the disk has free space.")
	case strings.HasPrefix(state, "28"), state == "3D000":
		return say(sqlerr.ConnectionFailure, "refused the login", "Check the user, password and database in --catalog.")
	case state == "", strings.HasPrefix(state, "08"), strings.HasPrefix(state, "53"), strings.HasPrefix(state, "57"):
		return say(sqlerr.ConnectionFailure, "is not available", "Check that the Postgres server in --catalog is running, and try again; snowducks reconnects by itself.")
	default:
		return say(sqlerr.IO, "refused a statement", "The user in --catalog must be able to create, read and write tables in its schema.")
	}
}
