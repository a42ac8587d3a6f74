package catalog

import (
	"context"
	"math"
	"slices"
	"time"
)

// Deletion records that a value was forgotten, without the value.
type Deletion struct {
	At                      time.Time
	User, ValueHash, Column string
	Entries, LogRows        int64
}

const deletionColumns = "deleted_at, user_name, value_hash, column_name, entries, log_rows"

// fields matches deletionColumns.
func (d *Deletion) fields() []any {
	return []any{&d.At, &d.User, &d.ValueHash, &d.Column, &d.Entries, &d.LogRows}
}

// RefuseFills makes every fill under way stale, and takes the entries along into the new epoch.
func (c *Catalog) RefuseFills(ctx context.Context) error {
	return c.write(ctx, func(t *tx) {
		t.exec("UPDATE snowducks_state SET epoch = epoch + 1")
		t.exec("UPDATE snowducks_entry SET epoch = epoch + 1")
		c.notify(t)
	})
}

// AnnounceForgotten sends other processes the Forgotten event.
func (c *Catalog) AnnounceForgotten(ctx context.Context) error {
	return c.write(ctx, func(t *tx) { c.notify(t, forgottenNote) })
}

// Forget deletes the log rows and remembered values with any text for which holds is true, and returns
// the number of log rows. Entries are the caller's to Drop beforehand. Afterwards no row tells of a dropped
// entry's SQL, and nothing that was ever deleted remains in SQLite's file or WAL.
func (c *Catalog) Forget(ctx context.Context, holds func(text string) bool, dryRun bool) (int64, error) {
	var ids []int64
	err := c.walkLog(ctx, math.MinInt64, func(row logRow) bool {
		if slices.ContainsFunc(row.fields(), func(field any) bool { text, ok := field.(*string); return ok && holds(*text) }) {
			ids = append(ids, row.id)
		}
		return true
	})
	if err != nil || dryRun {
		return int64(len(ids)), err
	}
	err = c.write(ctx, func(t *tx) {
		var digests []string
		var digest, key, value string
		t.each([]any{&digest, &key, &value}, func() {
			if holds(key) || holds(value) {
				digests = append(digests, digest)
			}
		}, "SELECT digest, key, value FROM snowducks_remembered")
		t.exec("DELETE FROM snowducks_remembered WHERE digest IN "+listedTexts, list(digests))
		t.exec("DELETE FROM snowducks_query_log WHERE id IN "+listedIDs, list(ids))
	})
	if err == nil {
		err = c.Expire(ctx)
	}
	if err == nil && !c.Shared() {
		err = c.scrub(ctx)
	}
	return int64(len(ids)), err
}

// RecordDeletion appends to the deletion log, which is never trimmed.
func (c *Catalog) RecordDeletion(ctx context.Context, d Deletion) error {
	return c.write(ctx, func(t *tx) {
		t.exec("INSERT INTO snowducks_deletion_log ("+deletionColumns+") VALUES ($1, $2, $3, $4, $5, $6)", d.fields()...)
	})
}

// Deletions returns the deletion log, oldest first.
func (c *Catalog) Deletions(ctx context.Context) (deletions []Deletion, err error) {
	err = c.read(ctx, func(t *tx) {
		var d Deletion
		t.each(d.fields(), func() { deletions = append(deletions, d) }, "SELECT "+deletionColumns+" FROM snowducks_deletion_log ORDER BY id")
	})
	return deletions, err
}
