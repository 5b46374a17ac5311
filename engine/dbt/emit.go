package dbt

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/disk"
	"github.com/kater/kater/engine/datasync"
	"github.com/kater/kater/engine/model/compile"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/warehouse"
)

// CodePreflight marks contracts that dbt would refuse, or that would change a model's numbers.
const CodePreflight = "CONTRACT_PREFLIGHT"

const emitHeader = "# kater dbt emit writes this file from the datasets. Edit those, not this.\n"

// Emitted is dbt's YAML for a connection.
type Emitted struct {
	Files     []string `json:"files"`
	Sources   int      `json:"sources"`
	Models    int      `json:"models"`
	Contracts int      `json:"contracts"`
	Warnings  []string `json:"warnings"`

	documents map[string]mapping
}

// nodeYAML is a node in the YAML. call is how other nodes name it, and columns are in the DB dataset's order.
type nodeYAML struct {
	call    string
	model   bool
	entry   mapping
	columns []mapping
}

type emitter struct {
	Emitted
	conn   *content.Connection
	index  datasync.DBTIndex
	groups map[string]mapping
	// firsts holds each table's first node, which is the one with its tests.
	firsts map[*graph.Node]nodeYAML
	// faults are those of the files, and unready those of the pre-flight.
	faults, unready diag.List
}

// Emit turns DB datasets into dbt's YAML. One that dbt does not declare becomes a source.
func Emit(c *compile.Compiler, nodes []*graph.Node) (*Emitted, error) {
	e := &emitter{Emitted: Emitted{documents: map[string]mapping{}}, conn: c.Graph.Connection(), groups: map[string]mapping{}, firsts: map[*graph.Node]nodeYAML{}}
	var err error
	if e.index, err = datasync.ReadDBTIndex(e.conn); err != nil {
		return nil, err
	}
	e.index.Syntax = cmp.Or(e.index.Syntax, syntaxArguments)
	for _, fault := range c.Graph.Faults {
		if strings.HasPrefix(fault.File, e.conn.Path("modeling")) {
			e.faults = append(e.faults, fault)
		}
	}
	for _, n := range nodes {
		if n.Kind != content.DBDataset {
			continue
		}
		// A fault in the Kater dataset could hide a @sensitivity.
		for _, part := range append([]*graph.Node{n}, n.Children...) {
			if part == n || part.Kind == content.KaterDataset && !part.CustomSQL {
				e.faults = append(e.faults, c.Model(part).Faults.Errors()...)
			}
		}
		table, declared := c.Describe(n), n.DBT
		if len(declared) == 0 {
			declared = []content.DBTNode{e.asSource(n)}
		}
		for i, d := range declared {
			e.node(table, d, i == 0)
		}
	}
	for _, n := range nodes {
		if w, found := e.firsts[n]; found {
			e.keys(c, n, w)
		}
	}
	switch e.Files = slices.Sorted(maps.Keys(e.documents)); {
	case len(e.faults) > 0:
		return nil, e.faults.Sorted()
	case len(e.unready) > 0:
		return nil, errors.Join(diag.Errorf(CodePreflight, "%s: a contract needs the type of every column, so nothing was written. Run dbt build and then kater dbt sync without --skip-warehouse, "+
			"or set data_type in dbt's YAML, or leave these models out with --exclude", CodePreflight), e.unready)
	case len(e.Files) == 0:
		return nil, diag.Errorf("no_tables", "there is no DB dataset to emit. Run kater dbt sync or kater sync first")
	}
	e.Warnings = slices.Compact(slices.Sorted(slices.Values(e.Warnings)))
	return &e.Emitted, nil
}

// asSource names a table that dbt does not declare. Its source is named for its schema.
func (e *emitter) asSource(n *graph.Node) content.DBTNode {
	own, group := newMapping(), newMapping()
	name := func(entry mapping, key, stored string) string {
		spelled, quote := e.spell(stored)
		if quote {
			entry.child("quoting").set(key, yes())
		}
		return spelled
	}
	group.setText("database", escape(name(group, "database", n.Database)))
	schema := name(group, "schema", n.Schema)
	group.setText("schema", escape(schema))
	table, source := name(own, "identifier", n.Table), strings.ReplaceAll(schema, ".", "_")
	if other, taken := e.groups["models/_sources.yml "+source]; taken && other.value("database") != group.value("database") {
		source = strings.ReplaceAll(n.Database, ".", "_") + "_" + source
	}
	return content.DBTNode{ID: "source.kater." + source + ".", Name: table, Properties: own.line(), Group: group.line()}
}

// spell returns a stored name as dbt users write it, and whether dbt has to quote it.
func (e *emitter) spell(stored string) (name string, quote bool) {
	traits := e.conn.Traits()
	if lower := strings.ToLower(stored); traits.Plain(stored) && traits.Fold(lower) == stored {
		return lower, false
	}
	return stored, traits.Quote(stored) != stored
}

func (e *emitter) parse(table compile.Described, at int, line string) mapping {
	m, ok := parseMapping(line)
	if !ok {
		e.faults = append(e.faults, table.File.At(at, "invalid_yaml", "expected keys and values between braces, not %s", line))
	}
	return m
}

// node writes one dbt node. Of those that share a table, only the first gets its tests.
func (e *emitter) node(table compile.Described, d content.DBTNode, first bool) {
	id, kind, at := strings.SplitN(d.ID, ".", 4), d.Kind(), table.KeyAt("dbt")
	file, known := map[string]string{"source": "models/_sources.yml", "model": "models/_schema.yml", "seed": "seeds/_seeds.yml", "snapshot": "snapshots/_snapshots.yml"}[kind]
	if !known || len(id) < 3 {
		e.faults = append(e.faults, table.File.At(at, "invalid_value", "%q is not the unique_id of a dbt source, model, seed or snapshot", d.ID))
		return
	}
	if d.Installed {
		file = path.Join("packages", content.FileName(id[1]), file)
	}
	if e.documents[file].Node == nil {
		e.documents[file], _ = parseMapping("{version: 2}")
	}
	entry, own, name := newMapping(), e.parse(table, at, d.Properties), cmp.Or(d.Name, id[len(id)-1])
	versioned := kind == "model" && own.get("v") != nil
	if versioned {
		entry.set("v", own.get("v"))
	} else {
		entry.setText("name", escape(name))
	}
	e.describe(entry, table, table.Description, table.Docs)
	entry.setAll(own)
	contract := kind == "model" && d.Uncontracted == ""
	if contract {
		e.Contracts++
		entry.child("config").child("contract").set("enforced", yes())
		if len(table.Columns) == 0 {
			e.unready = append(e.unready, table.File.At(table.Body.Start, CodePreflight, "%s: its columns are unknown", name))
		}
	} else if kind == "model" {
		e.Warnings = append(e.Warnings, fmt.Sprintf("%s has no contract, since dbt enforces none on a %s model", name, d.Uncontracted))
	}
	for _, tag := range table.Tags {
		if kind == "source" {
			holder(entry, e.index.Syntax).add("tags", text(escape(tag.String())))
		} else {
			entry.child("config").add("tags", text(escape(tag.String())))
		}
	}
	e.rules(entry, table, table.KeyAt("tests"), table.Tests, table.Constraints, first, kind == "model")
	w := nodeYAML{call: callOf(d), model: kind == "model", entry: entry}
	for _, c := range table.Columns {
		column := e.column(table, c, first, kind == "model")
		if _, problem := ContractType(e.conn.Provider.DBT(), c.ValueType); problem != "" && contract {
			e.unready = append(e.unready, table.File.At(c.Offset(), CodePreflight, "%s.%s: %s", name, c.Name, problem))
		}
		entry.add("columns", column.Node)
		w.columns = append(w.columns, column)
	}
	if first {
		e.firsts[table.Node] = w
	}
	switch {
	case kind == "source":
		e.group(file, "sources", id[2], e.parse(table, at, d.Group)).add("tables", entry.Node)
		e.Sources++
	case versioned:
		e.group(file, "models", name, e.parse(table, at, d.Group)).add("versions", entry.Node)
	default:
		e.documents[file].add(kind+"s", entry.Node)
	}
	if kind == "model" {
		e.Models++
	}
}

// group returns the entry that holds a source's tables or a model's versions.
func (e *emitter) group(file, list, name string, properties mapping) mapping {
	key := file + " " + name
	if e.groups[key].Node == nil {
		e.groups[key] = newMapping()
		e.groups[key].setText("name", name)
		e.groups[key].setAll(properties)
		e.documents[file].add(list, e.groups[key].Node)
	}
	return e.groups[key]
}

func (e *emitter) describe(entry mapping, table compile.Described, description string, docs []string) {
	written, lost := reference(warehouse.CleanText(description), docs, e.index.Docs)
	entry.setText("description", written)
	for _, name := range lost {
		e.Warnings = append(e.Warnings, fmt.Sprintf("%s: no doc block is named %s, so its text was written in place of the reference. "+
			"Check that a .md file has {%% docs %[2]s %%}, then run dbt compile and kater dbt sync, or kater dbt docs reindex", table.File.Path, name))
	}
}

func (e *emitter) column(table compile.Described, c compile.Field, tested, model bool) mapping {
	entry := newMapping()
	name, quote := e.spell(c.Name)
	entry.setText("name", escape(name))
	e.describe(entry, table, c.Description, c.Said(datasync.Doc))
	stated, _ := ContractType(e.conn.Provider.DBT(), c.ValueType)
	if entry.setText("data_type", escape(stated)); quote {
		entry.set("quote", yes())
	}
	for _, line := range c.Said(datasync.Other) {
		entry.setAll(e.parse(table, c.Offset(), line))
	}
	for _, tag := range c.Tags {
		holder(entry, e.index.Syntax).add("tags", text(escape(tag.String())))
	}
	// dbt refuses a column with meta in both places.
	switch {
	case c.Sensitivity == "":
	case entry.get("meta") != nil:
		entry.child("meta").setText("sensitivity", escape(c.Sensitivity))
	default:
		holder(entry, e.index.Syntax).child("meta").setText("sensitivity", escape(c.Sensitivity))
	}
	e.rules(entry, table, c.Offset(), c.Said(datasync.Test), c.Said(datasync.Constraint), tested, model)
	return entry
}

// rules writes constraints, which only a model takes, and tests.
func (e *emitter) rules(entry mapping, table compile.Described, at int, tests, constraints []string, tested, model bool) {
	for _, written := range constraints {
		name, arguments, _ := strings.Cut(written, " ")
		constraint := newMapping()
		constraint.setText("type", name)
		if constraint.setAll(e.parse(table, at, arguments)); model {
			entry.add("constraints", constraint.Node)
		}
	}
	if !tested {
		return
	}
	key := "data_tests"
	if e.index.Syntax == syntaxOld {
		key = "tests"
	}
	for _, written := range tests {
		name, line, _ := strings.Cut(written, " ")
		if line == "" {
			entry.add(key, text(name))
			continue
		}
		test := newMapping()
		body := test.child(name)
		for argument, value := range e.parse(table, at, line).all() {
			if argument == "config" || argument == "name" || e.index.Syntax != syntaxArguments {
				body.set(argument, value)
			} else {
				body.child("arguments").set(argument, value)
			}
		}
		entry.add(key, test.Node)
	}
}

// Write writes the files below a folder. It replaces only files that it wrote before.
func (e *Emitted) Write(dir string) error {
	for _, file := range e.Files {
		old, err := os.ReadFile(filepath.Join(dir, file))
		if err == nil && !strings.Contains(string(old), strings.TrimSpace(emitHeader)) {
			return diag.Errorf("exists", "%s was not written by kater dbt emit, so nothing was written. Move it away, or give another --out-dir", filepath.Join(dir, file))
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, file := range e.Files {
		var out strings.Builder
		out.WriteString(emitHeader)
		encoder := yaml.NewEncoder(&out)
		encoder.SetIndent(2)
		if err := encoder.Encode(e.documents[file].Node); err != nil {
			return err
		}
		if err := disk.Replace(filepath.Join(dir, file), []byte(out.String()), 0o644, false); err != nil {
			return err
		}
	}
	return nil
}
