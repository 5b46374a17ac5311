package dbt

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const snowflakeManifest = `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v7.json", "adapter_type": "snowflake"},
"nodes": {"model.p.orders": {"resource_type": "model", "package_name": "p", "name": "orders", "database": "shop", "schema": "marts",
  "columns": {"id": {"name": "id", "data_type": "number(10,2)"}, "Odd": {"name": "Odd", "quote": true}}}},
"sources": {"source.p.raw.events": {"resource_type": "source", "package_name": "p", "source_name": "raw", "name": "events", "identifier": "Events",
  "database": "shop", "schema": "raw", "relation_name": "shop.raw.\"Events\"", "config": {"enabled": "{{ var('on') }}"}}}}`

func importText(t testing.TB, manifest, catalog string) (*Imported, error) {
	dir := t.TempDir()
	for name, text := range map[string]string{"manifest.json": manifest, "catalog.json": catalog} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Import(dir, filepath.Join(dir, "manifest.json"))
}

func TestSnowflakeNamesAreFoldedUnlessDBTQuotesThem(t *testing.T) {
	t.Parallel()
	for catalog, want := range map[string]string{
		`{}`: "SHOP.MARTS.ORDERS ID number(10,2) Odd UNKNOWN SHOP.RAW.Events",
		`{"nodes": {"model.p.orders": {"columns": {"ID": {"name": "ID", "type": "NUMBER"}}}}}`: "SHOP.MARTS.ORDERS ID number(10,2) SHOP.RAW.Events",
	} {
		imported, err := importText(t, "\ufeff"+snowflakeManifest, catalog)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, table := range imported.Tables {
			got = append(got, table.String())
			for _, c := range table.Columns {
				got = append(got, c.Name, c.Type)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAContractNeverRounds(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{{"snowflake", "NUMBER", ""}, {"duckdb", "decimal", ""}, {"snowflake", "NUMBER(9)", "NUMBER(9,0)"}, {"postgres", "numeric", "numeric"}} {
		if got, problem := ContractType(c[0], c[1]); got != c[2] || (got == "") == (problem == "") {
			t.Errorf("%v gave %q, %q", c, got, problem)
		}
	}
}

func FuzzImport(f *testing.F) {
	f.Add(snowflakeManifest)
	f.Fuzz(func(t *testing.T, manifest string) {
		if imported, err := importText(t, manifest, "{}"); err == nil && len(imported.Tables) == 0 {
			t.Fatal("an import with no table and no error")
		}
	})
}

func FuzzMappingStaysOnOneLine(f *testing.F) {
	for _, seed := range []string{"a: &x [*x]", "b: &b {c: 'no'}\nd: {<<: *b, e: 1}", "a: |\n  one\n  two\n", "a: " + strings.Repeat("word ", 100)} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, _ := parseMapping(text)
		if again, ok := parseMapping(m.line()); !ok || again.line() != m.line() || strings.Contains(m.line(), "\n") {
			t.Fatalf("%q became %q", text, m.line())
		}
	})
}
