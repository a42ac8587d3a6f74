package catalog

import (
	"context"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/snowducks/snowducks/internal/sqlerr"
)

// Publish commits the entry in one snapshot, in place of any that has its table's name.
// It returns ErrStale, and stores nothing, unless the entry's epoch is the current one.
func (c *Catalog) Publish(ctx context.Context, e Entry) error {
	if err := e.validate(); err != nil {
		return sqlerr.New(sqlerr.Internal, "the result cannot be stored: %v", err)
	}
	return c.write(ctx, func(t *tx) {
		if epoch(t) != e.Epoch {
			t.fail(ErrStale)
		}
		// Cleaning up after the earlier use of a path would delete the new file.
		if one[bool](t, "SELECT EXISTS (SELECT 1 FROM snowducks_entry WHERE file = $1 UNION ALL SELECT 1 FROM snowducks_dropped WHERE file = $1)", e.File.Path) {
			t.fail(sqlerr.New(sqlerr.Internal, "the result cannot be stored: %s was published before", e.File.Path))
		}
		s := nextSnapshot(t)
		changed := s.drop("table_name = $1", tableName(e.Hash))
		s.create(&e)
		s.commit()
		if len(changed) == 0 || changed[0] != e.Hash {
			changed = append(changed, e.Hash)
		}
		c.notify(t, changed...)
	})
}

// Drop removes, in one snapshot, the entries that have the given files. Naming the file and not
// the hash means that a newer fill is never dropped by mistake.
func (c *Catalog) Drop(ctx context.Context, files ...string) error {
	if len(files) == 0 {
		return nil
	}
	return c.write(ctx, func(t *tx) {
		s := nextSnapshot(t)
		hashes := s.drop("file IN "+listedTexts, list(files))
		s.commit()
		if len(hashes) > 0 {
			c.notify(t, hashes...)
		}
	})
}

// Epoch rises with each write to the warehouse that the catalog is told of, and with each RefuseFills.
func (c *Catalog) Epoch(ctx context.Context) (current int64, err error) {
	err = c.read(ctx, func(t *tx) { current = epoch(t) })
	return current, err
}

// AdvanceEpoch records a write to the warehouse: it drops every entry, and makes every fill under way stale.
func (c *Catalog) AdvanceEpoch(ctx context.Context) (current int64, err error) {
	err = c.write(ctx, func(t *tx) {
		current = one[int64](t, "UPDATE snowducks_state SET epoch = epoch + 1 RETURNING epoch")
		s := nextSnapshot(t)
		s.drop("TRUE")
		s.commit()
		c.notify(t)
	})
	return current, err
}

func epoch(t *tx) int64 { return one[int64](t, "SELECT epoch FROM snowducks_state") }

var (
	hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)
	lakeType    = regexp.MustCompile(`^(boolean|u?int(8|16|32|64)|float(32|64)|decimal\(([1-9]|[12]\d|3[0-8]),(\d|[12]\d|3[0-8])\)|` +
		`date|time(tz)?|timestamp(tz|_s|_ms|_ns)?|interval|varchar|blob|json|uuid)$`)
)

// validate keeps out what DuckDB would choke on: one bad table makes the whole lake unreadable.
func (e *Entry) validate() error {
	switch path := e.File.Path; {
	case !hashPattern.MatchString(e.Hash):
		return fmt.Errorf("%q is not a hash", e.Hash)
	case !fs.ValidPath(path) || escape(path) != path || !strings.HasPrefix(path, e.folder()):
		return fmt.Errorf("%q is not a file in %q", path, e.folder())
	case len(e.Columns) == 0:
		return fmt.Errorf("%s has no columns", path)
	case e.Rows < 0 || e.File.Size < 0 || e.File.FooterSize < 0:
		return fmt.Errorf("%s has a negative size", path)
	}
	taken := make(map[string]bool, len(e.Columns))
	for _, column := range e.Columns {
		folded := strings.ToLower(column.StoredName)
		if folded == "" || taken[folded] {
			return fmt.Errorf("the column name %q is empty or repeated", column.StoredName)
		}
		if !lakeType.MatchString(column.Type) {
			return fmt.Errorf("%q is not a DuckLake type", column.Type)
		}
		taken[folded] = true
	}
	return nil
}
