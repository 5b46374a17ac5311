// Package compile gives meaning to a graph's SQL. Binding turns each block into
// a Model, whose names are resolved; generating turns a query's Model into one
// statement, with a WITH item for each model that it reads.
package compile

import (
	"strings"
	"sync"

	"github.com/kater/kater/engine/base/diag"
	"github.com/kater/kater/engine/base/numfmt"
	"github.com/kater/kater/engine/model/content"
	"github.com/kater/kater/engine/model/graph"
	"github.com/kater/kater/engine/model/katersql"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/warehouse/dialect"
)

// Compiler binds a graph's nodes when they are first needed. It is safe for use by several goroutines.
type Compiler struct {
	Graph   *graph.Graph
	dialect dialect.Dialect
	traits  *dialect.Traits
	slots   []slot
}

type slot struct {
	once  sync.Once
	model *Model
}

// New returns a compiler for a graph.
func New(g *graph.Graph) *Compiler {
	d := g.Connection().Provider.Dialect()
	return &Compiler{Graph: g, dialect: d, traits: d.Traits(), slots: make([]slot, len(g.Nodes))}
}

// Model returns a node with its names resolved.
func (c *Compiler) Model(n *graph.Node) *Model {
	s := &c.slots[n.Index]
	s.once.Do(func() { s.model = c.bind(n, n.Source(), false) })
	return s.model
}

// Role says at what level a field has a value.
type Role string

// The roles.
const (
	Dimension   Role = "dimension"   // a value for each row
	Measure     Role = "measure"     // a recipe, worked out at the grain of the query that reads it
	Calculation Role = "calculation" // a window over the query's rows
)

// Field is a field of a model, or a column of a DB dataset.
type Field struct {
	Name  string
	Label string
	Role  Role
	Notes
	// ValueType is the type of the field's values, or nil where kater cannot tell.
	ValueType *warehouse.Type
	// Type, as it is written, and NotNull are set for a DB dataset's columns.
	Type    string
	NotNull bool
	// Declared says that the field is named here, not passed through.
	Declared bool
	// NameSpan is where a declared field's name is written.
	NameSpan katersql.Span

	model  *Model
	at     int
	expr   *term
	across []*term // the fields across which a measure does not add up
	// date is a measure's own date. For a balance, only the rows of one such date in each period count.
	date    *term
	balance *balance
	// readsOwnDate says that a dimension is made from metric_time.
	readsOwnDate bool
	// summary marks a row-level value that an inner query worked out as a measure.
	summary bool
	twin    *Field // the next field whose name differs only by case
	pending *katersql.Expr
	binding bool
	// written is where a declared field is defined.
	written katersql.Span
	// repeats marks a field whose name another has.
	repeats bool
}

// Notes is what a field's `-- @word` lines say.
type Notes struct {
	Categorical, Continuous bool
	Unique, PrimaryKey      bool
	// DeclaredKey says that a column is in its table's primary key, and DeclaredReferences names the columns that its foreign keys lead to.
	DeclaredKey        bool
	DeclaredReferences []string
	// ForeignKey says that the note is there; References is its argument, if any.
	ForeignKey  bool
	References  string
	Description string
	Sensitivity string
	Tags        warehouse.Tags
	Format      numfmt.Format
	// DBT holds the notes that only dbt acts on: @doc, @test, @constraint and @dbt.
	DBT []katersql.Note
}

// Model returns the model that has the field.
func (f *Field) Model() *Model { return f.model }

// Offset is where the field is written in its file.
func (f *Field) Offset() int { return f.at }

// Passes returns the field of a source that f hands on unchanged, or nil.
func (f *Field) Passes() *Field {
	if f.expr != nil && f.expr.kind == termField {
		return f.expr.field
	}
	return nil
}

// Namesake returns the field from which f takes its name, or nil when f has a name of its own.
func (f *Field) Namesake() *Field {
	if f.Declared || f.expr == nil {
		return nil
	}
	t := f.expr
	for t.name == opPeriod {
		t = t.args[0]
	}
	return t.field
}

// Model is a block with its names resolved.
type Model struct {
	Node   *graph.Node
	Fields []*Field
	// Faults are those of this block alone.
	Faults diag.List
	// Blocked says that something the block reads has errors, so it has no SQL.
	Blocked bool
	// Uses lists each place where the SQL names a field.
	Uses []Use

	src     katersql.Source
	foreign bool // src is not the block's body, so its offsets mean nothing in the file
	named   map[string]*Field
	// open says that the fields are not all known, so a missing one is no further error.
	open       bool
	sources    []*source
	where      *term
	parameters []*parameter
	filters    []*filter
	query      *shape
	custom     *katersql.Select
	// native holds the tables that warehouse SQL reads: custom SQL, or a scratch statement.
	native   []nativeRead
	isNative bool
	// facts is set when the sources stand side by side, under UNION JOIN.
	facts *facts
	// These are set in a copy that a plan has made. ownDate is what metric_time stands for in it.
	copyOf    *Model
	ownDate   located
	semiJoins []semiJoin

	keysOnce sync.Once
	keyList  []key
}

// Use is a place where SQL names a field.
type Use struct {
	Span  katersql.Span
	Field *Field
}

// source is one entry of a FROM.
type source struct {
	alias katersql.Ident
	model *Model // nil when it could not be resolved
	join  string
	on    *term
	using []katersql.Ident
	// optional says that an outer join may leave the source's fields empty.
	optional bool
	// dropped says that a plan leaves its join out.
	dropped bool
}

// shape is what a query adds to a model.
type shape struct {
	distinct        bool
	grouped         bool
	groupBy         []*term
	having, qualify *term
	orderBy         []ordering
	limit, offset   *term
}

type ordering struct {
	by     *term
	suffix string
}

type nativeRead struct {
	katersql.Reference
	table *Model
}

// Failed reports whether the model, or anything that it reads, has an error.
func (m *Model) Failed() bool { return m.Blocked || m.Faults.Err() != nil }

// Field returns the field that a name means, or nil.
func (m *Model) Field(name katersql.Ident) *Field {
	first := m.named[strings.ToLower(name.Name)]
	for f := first; f != nil; f = f.twin {
		if f.Name == name.Name {
			return f
		}
	}
	blind := m.Node.Kind == content.DBDataset && m.Node.Graph.Connection().Traits().CaseBlind
	if first != nil && first.twin == nil && (!name.Quoted || blind) {
		return first
	}
	return nil
}

// Called returns the field that a name from YAML or the command line means, or nil.
func (m *Model) Called(name string) *Field {
	if f := m.Field(katersql.Ident{Name: name}); f != nil {
		return f
	}
	return m.Field(katersql.PathOf(name, m.src.Flavor).Last())
}

// FieldNames lists the fields' names.
func (m *Model) FieldNames() []string {
	names := make([]string, len(m.Fields))
	for i, f := range m.Fields {
		names[i] = f.Name
	}
	return names
}

// Sources returns the models in the FROM that could be resolved.
func (m *Model) Sources() []*Model {
	var models []*Model
	for _, s := range m.sources {
		if s.model != nil {
			models = append(models, s.model)
		}
	}
	return models
}

// fault places a diagnostic at an offset of the model's SQL.
func (m *Model) fault(at int, code, format string, args ...any) diag.Diagnostic {
	if m.foreign {
		at = m.Node.KeyAt("expect")
	}
	return m.Node.File.At(at, code, format, args...)
}

// leaf reports whether the model's rows are the "own rows" of the measures over it.
func (m *Model) leaf() bool { return m.Node.Kind == content.KaterDataset || m.query != nil }
