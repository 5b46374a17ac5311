package bench

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kater/kater/test/harness"
	"github.com/kater/kater/test/snowflaketest"
)

// describe syncs a root, and gives each column a description.
func describe(r *harness.Root) {
	r.Run("sync", "--no-profile")
	column := regexp.MustCompile(`(?m)^  (\w+) `)
	for path, text := range r.Files() {
		if strings.HasPrefix(path, "modeling/db_objects") {
			r.Write(path, column.ReplaceAllString(text, "  -- @description What $1 holds, in a sentence of the usual length\n$0"))
		}
	}
	warm(r)
}

func BenchmarkCatalog(b *testing.B) {
	for name, r := range map[string]*harness.Root{"DuckDB": harness.NewRoot(b, harness.Tables(1000, 30, 1)), "PostgreSQL": postgresTables(b).Root()} {
		describe(r)
		report("catalog plan, 30000 new descriptions, "+name, timed(r, 5, "catalog", "sync"), 0)
		report("catalog apply of those, "+name, r.Run("catalog", "sync", "--apply").Took, 0)
		report("catalog plan, nothing to change, "+name, timed(r, 5, "catalog", "sync", "--check"), 0)
	}
	s := snowflakeTables(b, 10)
	r := s.Root()
	describe(r)
	report("catalog plan, 30000 new descriptions, Snowflake", timed(r, 5, "catalog", "sync"), 0, trips(s, r, "catalog", "sync"))
	s.Change(func(b *snowflaketest.Behaviour) { b.Latency = 100 * time.Millisecond })
	report("the same, 100 ms away", timed(r, 5, "catalog", "sync"), 0)
}
