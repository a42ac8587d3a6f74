package catalog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (l lake) queries(since time.Time) (queries []Query) {
	for q, err := range l.Queries(l.t.Context(), since) {
		ok(l.t, err)
		queries = append(queries, q)
	}
	return queries
}

func TestLogIsReadInOrderAndTrimmed(t *testing.T) {
	onBoth(t, func(t *testing.T, l lake) {
		ctx, noon := t.Context(), time.Date(2027, 1, 2, 12, 0, 0, 1, time.UTC).Local()
		log := make([]Query, 2*logPage+1)
		for i := range log {
			log[i] = Query{
				noon.Add(time.Duration(i/700) * time.Hour), "ann", "bi", "007", "R", "r", fmt.Sprint("SELECT '\x00\xff\\<", i), "ab",
				"miss", "expired", "01", `{"a": 1}`, "X-Small", 1, 2, 1 << 60, 4, 5, 6,
			}
		}
		ok(t, l.Log(ctx, log[700:]))
		ok(t, l.Log(ctx, log[:700]))
		equal(t, l.queries(time.Time{}), log)
		equal(t, l.queries(log[1400].At), log[1400:])
		for _, err := range l.Queries(ctx, noon) {
			ok(t, err)
			ok(t, l.AddUsage(ctx, "2027-01-01", "ann", 1, 2))
			break
		}
		ok(t, l.AddUsage(ctx, "2027-01-02", "bob", 3, 4))

		ok(t, l.Trim(ctx, log[700].At))
		equal(t, l.queries(time.Time{}), log[700:])
		equal(t, must(l.Usage(ctx, "2027-01-01")), map[string]Usage{})
		equal(t, must(l.Usage(ctx, "2027-01-02")), map[string]Usage{"bob": {3, 4}})
	})
}

func (l lake) recall(key string) string {
	value, found, err := l.Recall(l.t.Context(), key)
	ok(l.t, err)
	equal(l.t, found, value != "")
	return value
}

func TestTheLeastRecentlyWrittenValueGoes(t *testing.T) {
	onBoth(t, func(t *testing.T, l lake) {
		ctx, long := t.Context(), strings.Repeat("key\x00", 5000)
		ok(t, l.Remember(ctx, long, "first"))
		ok(t, l.Remember(ctx, "oldest", "value"))
		l.exec(fmt.Sprintf(`WITH RECURSIVE n(i) AS (SELECT 3 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
			INSERT INTO snowducks_remembered SELECT i, '', '', i FROM n`, maxRemembered))
		ok(t, l.Remember(ctx, long, "second"))
		equal(t, l.recall("oldest"), "value")
		ok(t, l.Remember(ctx, "one too many", "value"))
		equal(t, l.recall("oldest"), "")
		equal(t, l.recall(long), "second")
	})
}

func TestForgetLeavesNoTrace(t *testing.T) {
	const secret = "ann@example.com"
	holds := func(text string) bool { return strings.Contains(text, secret) }
	onBoth(t, func(t *testing.T, l lake) {
		ctx := t.Context()
		var log []Query
		for range 400 {
			log = append(log, Query{SQL: "SELECT 1"}, Query{SQL: secret}, Query{Error: "\xff" + secret})
		}
		ok(t, l.Log(ctx, log))
		ok(t, l.Remember(ctx, secret, "value"))
		ok(t, l.Remember(ctx, "key", secret))
		ok(t, l.Remember(ctx, "kept", "value"))
		ok(t, l.Drop(ctx, l.publish(entry(secret)).File.Path))

		equal(t, must(l.Forget(ctx, holds, true)), 800)
		equal(t, l.recall("key"), secret)
		equal(t, must(l.Forget(ctx, holds, false)), 800)
		equal(t, len(l.queries(time.Time{})), 400)
		l.expect("SELECT key FROM snowducks_remembered UNION ALL SELECT value FROM ducklake_tag", "kept")
		if !l.Shared() {
			for _, file := range must(os.ReadDir(l.home)) {
				if bytes.Contains(must(os.ReadFile(filepath.Join(l.home, file.Name()))), []byte(secret)) {
					t.Errorf("%s still holds the value", file.Name())
				}
			}
		}
		equal(t, must(l.Forget(ctx, holds, false)), 0)

		deletions := []Deletion{{time.Unix(9, 0), "bob", digest(secret), "EMAIL", 1, 800}, {At: time.Unix(10, 0)}}
		for _, d := range deletions {
			ok(t, l.RecordDeletion(ctx, d))
		}
		ok(t, l.Trim(ctx, time.Now()))
		equal(t, must(l.Deletions(ctx)), deletions)
	})
}
