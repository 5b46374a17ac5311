// Package conformance asks the same questions of every warehouse, through the real programs, and tests what is each one's own.
package conformance

import (
	"context"
	"crypto/rand"
	"os"
	"strings"
	"testing"

	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/connect"
	"github.com/kater/kater/engine/warehouse/drivers"
	"github.com/kater/kater/test/harness"
	"github.com/kater/kater/test/snowflaketest"
)

// backend is a root and the warehouse behind it, which has the schema sales.
type backend struct {
	*harness.Root
	// run runs statements that are parted by a semicolon and a line break. In them, @ stands for the schema's full name.
	run    func(script string)
	schema string
	// zoned is the type of a timestamp with a zone.
	zoned string
	// kind is the connection's type, and another starts an empty warehouse of that kind.
	kind    string
	another func(*testing.T) backend
}

func (b backend) sql(script string) {
	b.Helper()
	b.run(strings.NewReplacer("@.", b.schema+".", "ZONED", b.zoned).Replace(script))
}

func duckBackend(t *testing.T) backend {
	r := harness.NewRoot(t, "CREATE SCHEMA sales")
	return backend{Root: r, run: r.SQL, schema: "shop.sales", zoned: "TIMESTAMPTZ", kind: "duckdb", another: duckBackend}
}

func postgresBackend(t *testing.T) backend {
	p := harness.StartPostgres(t)
	p.SQL("CREATE SCHEMA sales")
	run := func(script string) { p.SQL(script) }
	return backend{Root: p.Root(), run: run, schema: "shop.sales", zoned: "TIMESTAMPTZ", kind: "postgres", another: postgresBackend}
}

func snowflakeBackend(t *testing.T) backend {
	s := snowflaketest.Start(t)
	s.SQL("CREATE SCHEMA shop.sales")
	return backend{Root: s.Root(), run: s.SQL, schema: "shop.sales", zoned: "TIMESTAMP_TZ", kind: "snowflake", another: snowflakeBackend}
}

// liveBackend makes a database of its own in the account that KATER_TEST_SNOWFLAKE names, an entry of connections.toml.
func liveBackend(t *testing.T) backend {
	database, home := "KATER_TEST_"+rand.Text()[:8], os.Getenv("HOME")
	settings := "type: snowflake\nconnection_name: " + os.Getenv("KATER_TEST_SNOWFLAKE") + "\nselect: [" + database + ".*.*]\n"
	r := harness.RootWith(t, settings)
	r.Env = []string{"HOME=" + home, "SNOWFLAKE_HOME=" + os.Getenv("SNOWFLAKE_HOME"), "PRIVATE_KEY_PASSPHRASE=" + os.Getenv("PRIVATE_KEY_PASSPHRASE")}
	conn, err := (&content.Root{}).ParseConnection("live", settings)
	r.Must(err)
	destination, err := conn.Resolve(connect.Read)
	r.Must(err)
	w, err := drivers.Host{}.Open(context.Background(), destination)
	r.Must(err)
	run := func(script string) {
		for statement := range strings.SplitSeq(script, ";\n") {
			r.Must(w.(warehouse.Shower).Show(context.Background(), statement, func(warehouse.Row) {}))
		}
	}
	run("CREATE DATABASE " + database + ";\nCREATE SCHEMA " + database + ".sales")
	t.Cleanup(func() { run("DROP DATABASE " + database); _ = w.Close() })
	return backend{Root: r, run: run, schema: database + ".sales", zoned: "TIMESTAMP_TZ", kind: "snowflake"}
}

func everywhere(t *testing.T, test func(*testing.T, backend)) {
	t.Parallel()
	backends := map[string]func(*testing.T) backend{"duckdb": duckBackend, "postgres": postgresBackend, "snowflake": snowflakeBackend}
	if os.Getenv("KATER_TEST_SNOWFLAKE") != "" {
		backends["live"] = liveBackend
	}
	for name, start := range backends {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, start(t))
		})
	}
}

func contains(t testing.TB, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%.4000s", want, text)
		}
	}
}

func file(r *harness.Root, suffix string) string {
	for path, text := range r.Files() {
		if strings.HasSuffix(strings.ToLower(path), suffix) {
			return text
		}
	}
	return ""
}

type jobAnswer struct {
	Job, State, Status string
	Error              struct{ Code, Message string }
}

// fails runs a command that must fail with a code, and returns the message.
func fails(r *harness.Root, code string, args ...string) string {
	r.Helper()
	got := harness.JSON[jobAnswer](r.Start(append(args, "--json")...).Exits(1)).Error
	if got.Code != code {
		r.Errorf("kater %v failed with %+v, want %s", args, got, code)
	}
	return got.Message
}

// syncedPostgres starts a parallel test with a server that has run a script, and a root that has been synced with it.
func syncedPostgres(t *testing.T, script string) (*harness.Postgres, *harness.Root) {
	t.Parallel()
	p := harness.StartPostgres(t)
	p.SQL(script)
	r := p.Root()
	r.Run("sync")
	return p, r
}
