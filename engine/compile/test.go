package compile

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kater/kater/engine/content"
	"github.com/kater/kater/engine/diag"
	"github.com/kater/kater/engine/graph"
	"github.com/kater/kater/engine/katersql"
	"github.com/kater/kater/engine/warehouse"
	"github.com/kater/kater/engine/yamlfile"
)

// Test is a test that is ready to run.
type Test struct {
	// Forms holds the test's SQL and its picker. Each must give the answer.
	Forms  []Form          `json:"forms,omitempty"`
	SameAs *Query          `json:"same_as,omitempty"`
	Expect *content.Expect `json:"expect"`
	// Warn says that a failure is only a warning.
	Warn bool `json:"warn,omitempty"`
	// Unmet says how a test that expects a refusal has failed.
	Unmet []string `json:"unmet,omitempty"`
}

// Form is one way in which a test asks its question.
type Form struct {
	Name  string `json:"name"`
	Query *Query `json:"query"`
}

// Test compiles a test. It is nil when the test, or something that it reads, has errors.
func (c *Compiler) Test(n *graph.Node, options Options) (*Test, diag.List) {
	b := c.binder(n, n.Source(), false)
	tested := b.checkTest()
	if b.m.Failed() {
		return nil, b.m.Faults
	}
	options.Inputs, options.Given, options.Checking = content.Inputs{}, b.given(), false
	if n.Inputs != nil {
		options.Inputs = *n.Inputs
	}
	if !n.AsOf.IsZero() {
		options.Now, options.Frozen = n.AsOf.Time, true
	}
	t := &Test{Expect: n.Expect, Warn: n.Severity == "warn"}
	var asked []*Model
	ask := func(name string, m *Model) {
		q, faults := c.Query(m, options)
		b.m.Blocked, asked = b.m.Blocked || m.Blocked, append(asked, m)
		if code := string(n.Expect.Refused); code == "" {
			b.m.Faults, t.Forms = append(b.m.Faults, faults...), append(t.Forms, Form{name, q})
		} else if q != nil {
			t.Unmet = append(t.Unmet, fmt.Sprintf("%s: expected the refusal %s, but the query compiles.", name, code))
		} else if !slices.ContainsFunc(faults, func(d diag.Diagnostic) bool { return d.Code == code }) {
			t.Unmet = append(t.Unmet, fmt.Sprintf("%s: expected the refusal %s, but got %v", name, code, faults))
		}
	}
	if !n.Source().Empty() {
		ask("sql", c.Model(n))
	}
	if n.Picker != nil {
		ask("picker", c.bind(n, katersql.Whole(b.pickerSQL(tested), n.File.Flavor), true))
	}
	if n.Expect.SameAs != nil {
		other := c.SameAs(n)
		var faults diag.List
		t.SameAs, faults = c.Query(other, options)
		b.m.Faults, b.m.Blocked, asked = append(b.m.Faults, faults...), b.m.Blocked || other.Blocked, append(asked, other)
	}
	if err := CheckInputs(options.Inputs, asked...); err != nil {
		b.keyErrorf("inputs", "invalid_parameter", "%v", err)
	}
	if b.m.Failed() {
		t = nil
	}
	return t, b.m.Faults.Sorted()
}

// SameAs binds the query that a test's own must agree with. Its offsets count from the start of that query.
func (c *Compiler) SameAs(n *graph.Node) *Model {
	same := n.Expect.SameAs
	src := katersql.Whole(strings.TrimRight(same.SQL+same.Native, "; \t\r\n"), n.File.Flavor)
	if same.SQL != "" {
		return c.bind(n, src, true)
	}
	b := c.binder(n, src, true)
	b.nativeSQL()
	return b.m
}

// checkTest checks a test's frontmatter, and returns the model that it tests.
func (b *binder) checkTest() *Model {
	n := b.m.Node
	if len(n.Faults) > 0 {
		return nil
	}
	if e := n.Expect; e == nil || e.Rows == nil && e.Columns == nil && e.SameAs == nil && e.Refused == "" {
		b.keyErrorf("expect", "missing_key", "a test needs expect, with rows, columns, same_as or refused")
	} else if e.SameAs != nil && (e.SameAs.SQL == "") == (e.SameAs.Native == "") {
		b.keyErrorf("expect", "invalid_value", "same_as takes either sql or native")
	} else if e.Refused != "" && (e.Rows != nil || e.SameAs != nil) {
		b.keyErrorf("expect", "invalid_value", "a test that expects a refusal has no answer to compare")
	}
	if n.Severity != "" && n.Severity != "warn" && n.Severity != "error" {
		b.keyErrorf("severity", "invalid_value", "severity is warn or error")
	}
	if n.Picker == nil && n.Source().Empty() {
		b.keyErrorf("name", "missing_key", "a test needs SQL or a picker")
	}
	if n.Model == "" {
		if tested := b.Graph.Tested(n); tested != nil {
			return b.Model(tested)
		} else if n.Picker != nil {
			b.keyErrorf("picker", "missing_key", "a picker needs model, such as model: semantic.sales")
		}
		return nil
	}
	tested, err := b.Graph.Resolve(n, graph.PathOf(n.Model, n.File.Flavor))
	if err != nil {
		b.keyErrorf("model", err.Code, "%s", err.Message)
		return nil
	}
	return b.Model(tested)
}

// pickerSQL writes a picker as Kater SQL. It returns any SQL for a picker whose faults it has reported.
func (b *binder) pickerSQL(tested *Model) string {
	picker := b.m.Node.Picker
	periods := map[string]yamlfile.Word{}
	pick := func(p content.Pick) string {
		name := graph.PathOf(p.Field, b.m.src.Flavor).Last()
		sql := "m." + b.traits.Word(name.Name)
		if f := tested.Field(name); f != nil {
			sql = "m." + quoted(f.Name)
		}
		if p.Period == "" {
			p.Period = periods[sql]
		} else {
			periods[sql] = p.Period
		}
		if p.Period != "" {
			return b.pickerCall(p.Period) + sql + ")"
		}
		return sql
	}
	var where, having []string
	for _, c := range picker.Conditions {
		args := []string{pick(content.Pick{Field: c.Field})}
		f := tested.Called(c.Field)
		for _, value := range c.Parameters {
			args = append(args, b.pickerValue(value, f, c.Operation))
		}
		if condition := b.pickerCall(c.Operation) + strings.Join(args, ", ") + ")"; f != nil && f.Role != Dimension && tested.query == nil {
			having = append(having, condition)
		} else {
			where = append(where, condition)
		}
	}
	var fields, groups, order []string
	measured := picker.Group != nil || len(having) > 0
	for _, p := range picker.Fields {
		f := tested.Called(p.Field)
		fields, measured = append(fields, pick(p)), measured || f != nil && f.Role == Measure && tested.query == nil
	}
	for _, p := range picker.Group {
		groups = append(groups, pick(p))
	}
	if len(groups) == 0 && measured {
		groups = []string{"ALL"}
	}
	for _, p := range picker.Order {
		direction, known := map[yamlfile.Word]string{"": "", "asc": "", "ascending": "", "desc": " DESC", "descending": " DESC"}[p.Direction]
		if !known {
			b.keyErrorf("picker", "invalid_value", "a direction is asc or desc")
		}
		order = append(order, pick(p)+direction)
	}
	clause := func(word string, parts []string, between string) string {
		if len(parts) == 0 {
			return ""
		}
		return word + strings.Join(parts, between)
	}
	sql := "SELECT " + strings.Join(fields, ", ") + " FROM " + string(tested.Node.Kind) + "." + quoted(tested.Node.Name) + " AS m" +
		clause(" WHERE ", where, " AND ") + clause(" GROUP BY ", groups, ", ") + clause(" HAVING ", having, " AND ") + clause(" ORDER BY ", order, ", ")
	if picker.Limit != nil {
		sql += fmt.Sprintf(" LIMIT %d", *picker.Limit)
	}
	return sql
}

// pickerCall opens the call of the Kater function that a picker names, such as is_between.
func (b *binder) pickerCall(operation yamlfile.Word) string {
	name := strings.TrimPrefix(strings.ToUpper(string(operation)), katerPrefix)
	if _, known := signatures[name]; !known {
		b.keyErrorf("picker", "unknown_function", "a picker has no %q.%s", operation, strings.ToLower(diag.Suggest(name, slices.Sorted(maps.Keys(signatures)))))
		name = "DAY"
	}
	return katerPrefix + name + "("
}

func (b *binder) pickerValue(value content.Literal, f *Field, operation yamlfile.Word) string {
	counts := strings.HasSuffix(string(operation), "within_last") || strings.HasSuffix(string(operation), "in_top")
	if value.Null {
		return "NULL"
	}
	if f != nil && f.Class == warehouse.ClassText && !counts {
		return b.traits.String(value.Text)
	}
	for _, typeName := range []yamlfile.Word{"number", "boolean"} {
		if parsed, err := parseValue(value.Text, typeName); err == nil {
			return parsed.String()
		}
	}
	if day, err := yamlfile.ParseTime(value.Text); err == nil && !strings.Contains(value.Text, ":") {
		return "DATE '" + warehouse.TimeValue(warehouse.Date, day).String() + "'"
	}
	return b.traits.String(value.Text)
}

// givenRow holds the values of one stand-in row. A column that it leaves out is NULL.
type givenRow map[*Field]warehouse.Value

// MaxGivenValues is the most values that one test may give.
const MaxGivenValues = 10_000

func (b *binder) given() map[*Model][]givenRow {
	n := b.m.Node
	if n.Given == nil {
		return nil
	}
	tables, values := map[*Model][]givenRow{}, 0
	for _, given := range n.Given {
		node := b.Graph.GivenTable(n, given.Table)
		if node == nil {
			message := "given rows stand in for tables, and " + given.Table + " is not one"
			if _, err := b.Graph.Resolve(n, graph.PathOf(given.Table, n.File.Flavor)); err != nil {
				message = err.Message
			}
			b.keyErrorf("given", "unknown_source", "%s", message)
			continue
		}
		table := b.Model(node)
		for _, cells := range given.Rows {
			tables[table], values = append(tables[table], b.givenRow(table, cells)), values+len(cells)
		}
	}
	if values > MaxGivenValues {
		b.keyErrorf("given", "limit", "a test may give at most %d values", MaxGivenValues)
	}
	return tables
}

func (b *binder) givenRow(table *Model, cells map[string]content.Literals) givenRow {
	row := givenRow{}
	for name, cell := range cells {
		switch f := table.Called(name); {
		case f == nil:
			b.keyErrorf("given", "unknown_field", "%s has no column %q.%s", table.Node.Table, name, diag.Suggest(name, table.FieldNames()))
		case len(cell) > 1:
			b.keyErrorf("given", "invalid_value", "%s takes one value. Write a list in quotes, as the warehouse reads one", name)
		case len(cell) == 1 && !cell[0].Null:
			row[f] = warehouse.TextValue(cell[0].Text)
			if day, err := parseValue(cell[0].Text, "date"); err == nil && f.Class == warehouse.ClassDate {
				row[f] = day
			}
		}
	}
	return row
}

// table returns the SQL that names a table, or the rows that stand in for it.
func (g *generator) table(m *Model) string {
	if g.Given == nil {
		return g.traits.Relation(m.Node.Relation())
	}
	if s := g.steps[m]; s != nil {
		return s.name
	}
	rows, tail := g.Given[m], ""
	if len(rows) == 0 {
		rows, tail = []givenRow{nil}, " WHERE 1 = 0"
	}
	selects := make([]string, len(rows))
	for i, row := range rows {
		cells := make([]string, len(m.Fields))
		for j, f := range m.Fields {
			cells[j] = g.traits.Bind(&g.args, row[f], f.Type) + " AS " + g.traits.Quote(f.Name)
		}
		selects[i] = "SELECT " + strings.Join(cells, ", ")
		g.spend(len(selects[i]))
	}
	s := g.newStage(nil, "given__"+m.Node.Name)
	s.head = strings.Join(selects, "\nUNION ALL ") + tail
	g.steps[m], g.order = s, append(g.order, s)
	return s.name
}
