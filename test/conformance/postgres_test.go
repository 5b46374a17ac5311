package conformance

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/kater/kater/test/harness"
)

func TestPostgresListsEveryKindOfRelationOnce(t *testing.T) {
	t.Parallel()
	p := harness.StartPostgres(t)
	p.SQL(`CREATE TYPE mood AS ENUM ('sad', 'glad');
		CREATE TABLE parts (day date, m mood, u uuid, j json, a integer[], p point, t timestamp(3) with time zone, n numeric) PARTITION BY RANGE (day);
		CREATE TABLE parts_2026 PARTITION OF parts FOR VALUES FROM ('2026-01-01') TO ('2027-01-01');
		INSERT INTO parts VALUES ('2026-05-01', 'glad', NULL, '{}', '{1}', '(1,2)', 'infinity', 'NaN');
		COMMENT ON COLUMN parts.m IS 'How it felt';
		CREATE MATERIALIZED VIEW stored AS SELECT day FROM parts;
		CREATE VIEW broken AS SELECT 1 / (random() * 0)::int AS bad, 2 AS good;
		CREATE TABLE twin (gone int, id int); ALTER TABLE twin DROP gone; CREATE TABLE "Twin" (id int);
		CREATE TABLE large AS SELECT i AS id, i % 250000 AS nearly FROM generate_series(1, 300000) AS i; ANALYZE large`)
	r := p.Root()
	contains(t, said(r.Run("sync")), "broken could not be profiled in full")
	contains(t, r.Run("debug").Out.String(), "6 tables")
	contains(t, file(r, "public/parts.sql"), "@description How it felt", "m public.mood", "a integer[]", "t timestamp(3) with time zone")
	contains(t, file(r, "public/large.sql"), "@unique\n  id integer,\n  -- @continuous\n  nearly")
	contains(t, fmt.Sprint(r.Files()), "public.twin (\n  id integer\n)", `public."Twin" (`)
	contains(t, file(r, "public/stored.sql"), "day date")
	r.Model("workspaces/w/workspace.sql", "workspace", "parameters: [{name: mood, type: text, default: glad}]\n", "SELECT * FROM kater_dataset.parts")
	r.Model("workspaces/w/query_contracts/q.sql", "query", "", "SELECT m, a, t, n FROM workspace.w WHERE m = :mood")
	contains(t, strings.Join(strings.Fields(r.Run("show", "w/q", "--json").Out.String()), ""), `["glad","{1}","infinity","NaN"]`)
}

func TestPostgresOnlyReadsAndSaysWhichGrantIsMissing(t *testing.T) {
	t.Parallel()
	p := harness.StartPostgres(t)
	p.SQL(`CREATE SEQUENCE numbers; CREATE TABLE orders AS SELECT 1 AS id; CREATE TABLE secrets AS SELECT 1 AS id;
		CREATE ROLE reader LOGIN PASSWORD '` + harness.PostgresPassword + `'`)
	r := p.Root()
	r.Write("users/you/brainstorm/write.sql", "SELECT nextval('numbers')")
	contains(t, fails(r, "query_failed", "show", "connections/shop/users/you/brainstorm/write.sql"), "read-only transaction")
	r.Env = []string{"SHOP_URL=" + p.URLOf("reader", "shop")}
	contains(t, fails(r, "no_tables", "debug"), "GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader")
	p.SQL("GRANT SELECT ON orders, secrets TO reader")
	r.Run("sync")
	p.SQL("REVOKE SELECT ON secrets FROM reader")
	contains(t, said(r.Start("sync", "--prune").Exits(1)), "secrets still exists")
	contains(t, file(r, "public/secrets.sql"), "id integer")
}

func TestPostgresStopsAStatementOnCancelAndWhenItsWorkerDies(t *testing.T) {
	t.Parallel()
	p := harness.StartPostgres(t)
	p.SQL("CREATE VIEW slow AS SELECT 1 AS n FROM pg_sleep(600)")
	r := p.Root()
	job := harness.JSON[jobAnswer](r.Run("sync", "--detach", "--json")).Job
	sleeping := func(n string) func() bool {
		return func() bool {
			return p.SQL("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND application_name = 'kater job "+job+"'") == n
		}
	}
	r.Eventually("the statement runs", sleeping("1"))
	r.Must(syscall.Kill(r.Worker().PID, syscall.SIGKILL))
	r.Eventually("the statement ends with its worker", sleeping("0"))
	r.Run("jobs", "list")
	r.Eventually("the retry runs it", sleeping("1"))
	r.Run("jobs", "cancel", job)
	r.Eventually("the cancel ends it", sleeping("0"))
}

func TestPostgresPasswordsStayOutOfEverything(t *testing.T) {
	t.Parallel()
	p := harness.StartPostgres(t)
	p.SQL("CREATE TABLE orders AS SELECT 1 AS id; CREATE ROLE odd LOGIN SUPERUSER PASSWORD 'a@b/c#%zz'")
	r := p.Root()
	printed := said(r.Run("init", "--url", p.URL(), "--connection", "other")) + said(r.Run("sync", "--scope", "shop", "--json"))
	contains(t, printed, "KATER_OTHER_PASSWORD")
	r.Write("connection.yaml", "type: postgres\nurl: "+strings.Replace(p.URLOf("odd", "shop"), harness.PostgresPassword, "${PW}", 1)+"\n")
	r.Env = []string{"PW=a@b/c#%zz"}
	r.Run("debug", "--scope", "shop")
	r.Env = []string{"PW=wrong-s3cret"}
	printed += fails(r, "sign_in_failed", "debug", "--scope", "shop")
	r.Write("connection.yaml", "type: postgres\nurl: ${URL}\n")
	r.Env = []string{"URL=postgres://kater:wrong-s3cret@127.0.0.1:port/shop"}
	leaksNothing(r, printed+fails(r, "invalid_connection", "sync", "--scope", "shop"), harness.PostgresPassword, "wrong-s3cret", "a@b/c#")
}
