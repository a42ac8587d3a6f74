package main

import (
	"os"
	"testing"

	"github.com/snowducks/snowducks/sqltext"
)

// readBack checks what DuckDB finds in the files, as CSV.
func (sh *shell) readBack(columns, files, want string) {
	sh.Helper()
	sh.ok("query", "--local", "--format", "exact-csv", "SELECT "+columns+" FROM read_parquet("+sqltext.QuoteString(sh.path(files), sqltext.Postgres)+") ORDER BY ALL").prints(want)
}

func TestExportReplacesOnlyAnEarlierExport(t *testing.T) {
	bothWays(t, func(sh *shell) {
		sh.ok("export", people, "--to", "it's", "--partition-by", "name").says("miss: 3 rows")
		sh.ok("export", "SELECT * FROM people WHERE name <> 'a\\'b' AND id > 0", "--to", "it's", "--partition-by", "id")
		sh.fails("export", "SELECT * FROM big", "--to", "it's").says("54000", "more than 1000 rows", "--row-limit")
		sh.fails("export", people, "--to", "it's", "--partition-by", "nope").says("nope")
		sh.readBack("id, name", "it's/**/*.parquet", "ID,NAME\n1,ada\n")
		sh.write(sh.path("it's/ID=1/notes.txt"), "mine")
		sh.fails("export", people, "--to", "it's").says("ID=1/notes.txt")
		sh.wantFile("it's/ID=1/notes.txt", "mine")
		sh.wantNames("it's")
	})
}

func TestExportIsAsFreshAsAQuery(t *testing.T) {
	sh := newShell(t, "--recheck", "0s")
	sh.Restart()
	sh.ok("export", people, "--to", "out")
	sh.ok("export", people+" LIMIT 0", "--to", "out").says("0 rows")
	sh.ok("export", people, "--to", "out").says("hit")
	sh.must(sh.Sim.Exec("DELETE FROM people WHERE id <> 1"))
	sh.ok("export", people, "--to", "out").says("miss: 1 row", "has changed")
	sh.readBack("*", "out/*.parquet", "ID,NAME\n1,ada\n")
	sh.ok("export", people, "--to", "out", "--ttl", "0s").says("miss")
	sh.ok("export", people, "--to", "out", "--refresh").says("miss")
	const volatile = "SELECT random() AS r"
	if first := sh.ok("query", volatile, "--format", "parquet").out.String(); first == sh.ok("query", volatile, "--format", "parquet").out.String() {
		t.Error("a volatile statement gave the same file twice")
	}
	sh.fails("query", volatile, "--offline", "-o", "r.parquet")
	if got := sh.Sim.Count("execute"); got != 6 {
		t.Errorf("%d executes, want 6", got)
	}
	sh.ok("query", "USE SCHEMA tpch; SELECT id, id FROM people", "-o", "p.parquet")
	sh.readBack("count(*)", "p.parquet", "count_star()\n1\n")
	sh.wantNames("out p.parquet")
}

func TestPartitionValuesStayInsideAndReadBack(t *testing.T) {
	sh := newShell(t)
	sh.Restart()
	const values = `FROM (VALUES (1, '../../up'), (2, '..'), (3, NULL), (4, 'NULL'), (5, 'é☃'), (6, ''), (7, 'a%2F=b'), (8, '/')) v(n, k)`
	sh.ok("export", "--local", `SELECT 1 AS n, 2 AS "../k"`, "--to", "out", "--partition-by", "../k")
	sh.wantNames("out")
	sh.ok("export", "--local", values, "--to", "out", "--partition-by", "k")
	sh.readBack("*", "out/**/*.parquet", "n,k\n1,../../up\n2,..\n3,\n4,NULL\n5,é☃\n6,\"\"\n7,a%2F=b\n8,/\n")
	sh.ok("export", "--local", values+" WHERE n = 0", "--to", "out", "--partition-by", "k")
	sh.readBack("*", "out/**/*.parquet", "n,k\n")
	if info, err := os.Stat(sh.path("out/data_0.parquet")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
	sh.fails("export", people, "--to", sh.Home+"/out").says("may not write")
	sh.fails("export", people, "--to", ".").says("current")
	sh.wantNames("out")
}
