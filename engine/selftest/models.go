package selftest

import (
	"embed"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/warehouse"
)

// models is laid out as a connection's folder. In it, ${NAME} is a type or the given rows, and ${name} a name as the warehouse stores it.
//
//go:embed models
var models embed.FS

// given holds the literal rows that stand in for the two tables.
const given = `[{table: customers, rows: [{id: 1, name: Acme, credit: 100, vip: true}, {id: 2, name: ACME, credit: 200, vip: false}]},
  {table: orders, rows: [
    {id: 5000000001, customer_id: 1, due: 2025-06-23, placed: "2025-06-23 09:30:00.25", amount: 10.25, weight: 0.1, details: '{"b": [2], "a": 1.0}'},
    {id: 5000000002, customer_id: 1, due: 2025-06-30, placed: "2025-06-30 12:00:00", shipped: "2025-07-01 10:00:00+02:00", amount: 20},
    {id: 5000000003, customer_id: 2, due: 2025-07-05, placed: "2025-07-06 23:30:00", amount: 30}]}]`

var columnTypes = map[string]*warehouse.Type{
	"INTEGER": warehouse.IntegerType, "DECIMAL": {Class: warehouse.ClassDecimal, Size: 12, Scale: 2}, "FLOAT": warehouse.FloatType,
	"TEXT": warehouse.TextType, "BOOLEAN": warehouse.BooleanType, "JSON": warehouse.JSONType,
	"DATE": warehouse.DateType, "TIMESTAMP": warehouse.TimestampType, "INSTANT": warehouse.InstantType,
}

// load compiles the models for a connection's warehouse, in place of its own files.
func load(own *content.Connection) (*compile.Compiler, error) {
	conn, traits := *own, own.Traits()
	fill := func(name string) string {
		switch {
		case name == "GIVEN":
			return given
		case columnTypes[name] != nil:
			return traits.Types.Write(columnTypes[name])
		case name == "1":
			return "$1" // a parameter's value holds what looks like a placeholder
		}
		return traits.Fold(name)
	}
	texts := map[string]string{}
	err := fs.WalkDir(models, "models", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := models.ReadFile(path)
		texts[conn.Path(strings.TrimPrefix(path, "models/"))] = os.Expand(string(text), fill)
		return err
	})
	if err != nil {
		return nil, err
	}
	conn.Root = own.Root.WithFiles(texts)
	tree, err := new(content.Loader).Load(&conn)
	if err != nil {
		return nil, err
	}
	c := compile.New(graph.New(tree))
	return c, slices.Concat(append(c.CheckAll(), c.Graph.Faults)...).Err()
}
